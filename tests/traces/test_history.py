import json
from zoneinfo import ZoneInfo

import pytest

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import HOUR, MINUTE, SECOND, format_instant
from hoofprint.traces import Skip, open_trace
from hoofprint.traces.history import read_history
from hoofprint.traces.lines import open_lines
from hoofprint.traces.ranges import node_names


def open_history(path, **options):
    with open_lines(path) as lines:
        return read_history(lines, **options)


def runs(path, **options):
    return {entry.run.job.name: entry.run for entry in open_history(path, **options).entries()}


@pytest.mark.parametrize("name", ["sacct-21.08.json", "sacct-24.05.json"])
def test_sacct_json(sample, saved, name):
    found = runs(saved(sample(name)))
    assert [(name, run.phase) for name, run in found.items()] == [
        ("12_0", "ended"),
        ("12_1", "waiting"),
        ("12_2", "waiting"),
    ]
    run, job = found["12_0"], found["12_0"].job
    assert (job.recorded_start - job.submit, job.held, job.run_time) == (5 * MINUTE, MINUTE, HOUR)
    assert (run.result, run.suspended, job.time_limit) == ("timeout", 100 * SECOND, HOUR)
    assert (run.account, run.node_list, job.user, job.queue) == ("lab", "g[01-02]", "bo", "gpu")
    assert job.resources == {"gpu": 2, "memory": 4000 * 2**20, "vcore": 8000}
    assert list(open_trace(saved(sample(name))).jobs()) == [job]


def test_sacct_json_on_one_long_line_and_joined(sample, saved):
    document = json.loads(sample("sacct-24.05.json"))
    document["jobs"][0]["script"] = "é" * 2**20
    history = open_history(saved(json.dumps(document, ensure_ascii=False) * 2))
    assert (history.count(), history.skipped) == (3, {Skip.REPEATED: 3})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"jobs": [\n{"job_id": 1,', "line 2: the JSON is damaged or cut short"),
        ('{"jobs": [{"job_id": 1, "job_state": "RUNNING"}]}', "not a job of sacct --json"),
        ('{"nodes": []}', "it has no list `jobs`"),
        ("JobID|Submit|Start|Elapsed|NCPUS|State\n1_[1-9999999]|2026-01-01||0|1|PD", "the limit"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(InputError, match=message):
        open_history(saved(text))


def test_jobs_that_have_not_ended(sample, saved):
    found = runs(saved(sample("sacct.txt")))
    assert {name: (run.phase, run.started, run.result) for name, run in found.items()} == {
        "11": ("ended", True, "cancelled"),
        "12_1": ("ended", True, "succeeded"),
        "13": ("waiting", False, None),
        "14": ("running", True, None),
    }


def test_a_plain_csv_tells_by_its_empty_cells(saved):
    found = runs(saved("name,submit,start,end,cpus\na,1,2,3,1\nb,1,2,,1\nc,1,,,1\nd,1,,9,1\n"))
    assert [(run.phase, run.started, run.last_seen // SECOND) for run in found.values()] == [
        ("ended", True, 3),
        ("running", True, 2),
        ("waiting", False, 1),
        ("ended", False, 9),
    ]


def test_a_trace_without_submit_times_does_not_know_the_waits(saved):
    assert open_history(saved("start,end,cpus\n1,2,1\n")).unknown_waits == 1


def test_the_hour_that_came_twice(saved):
    text = (
        "JobID|Submit|Start|End|Elapsed|NCPUS\n"
        "1|2026-10-25T01:00:00|2026-10-25T02:30:00|2026-10-25T02:10:00|00:40:00|1\n"
        "2|2026-10-25T01:00:00|2026-10-25T02:30:00|2026-10-25T03:30:00|01:00:00|1\n"
        "3|2026-10-25T01:00:00Z|25 Oct 2026 02:30 UTC|2026-10-25T04:30:00|01:00:00|1\n"
    )
    found = runs(saved(text), zone=ZoneInfo("Europe/Berlin")).values()
    starts = [(format_instant(run.job.recorded_start)[11:16], run.suspended) for run in found]
    assert starts == [("00:30", 0), ("01:30", 0), ("02:30", 0)]


@pytest.mark.parametrize(
    ("title", "text", "limit"),
    [
        ("Timelimit", "1-00:00:00", 24 * HOUR),
        ("Timelimit", "30:00", 30 * MINUTE),
        ("TimelimitRaw", "90", 90 * MINUTE),
        ("Timelimit", "Partition_Limit", None),
        ("Timelimit", "UNLIMITED", None),
        ("Timelimit", "soon", None),
    ],
)
def test_time_limits(saved, title, text, limit):
    trace = open_trace(saved(f"JobID|Submit|Elapsed|NCPUS|{title}\n1|2026-01-01|00:01|1|{text}"))
    assert [job.time_limit for job in trace.jobs()] == [limit]
    assert bool(trace.warnings) == (text == "soon")


def test_node_lists():
    assert set(node_names("r[1-2]n[08-09],gpu7")) == {"gpu7", "r1n08", "r1n09", "r2n08", "r2n09"}
    for text in ("n[1-", "@all", "n[1-9]!n3", "n[5-1]", "n[1-999]x[1-999]"):
        with pytest.raises(InputError):
            node_names(text)
