"""Forms in which people really save traces, each with the totals worked out from its rows."""

import unicodedata

import pytest

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import HOUR, SECOND
from hoofprint.traces import Skip, open_trace, read_nodes

NINE, TEN = "2026-03-02T09:00:00", "2026-03-02T10:00:00"


@pytest.fixture
def read(saved):
    return lambda *lines: open_trace(saved("\n".join(lines) + "\n"))


@pytest.fixture
def form(sample):
    return lambda name: sample(f"forms/{name}")


def totals(trace):
    """Jobs, core-seconds and GPU-seconds."""
    jobs = list(trace.jobs())
    assert len(jobs) == trace.runnable
    cores, gpus = (
        sum(job.resources.get(kind, 0) * job.run_time for job in jobs) // SECOND
        for kind in ("vcore", "gpu")
    )
    return len(jobs), cores // 1000, gpus


@pytest.mark.parametrize(
    ("name", "right", "skipped"),
    [
        ("two-months-joined.sacct", (3, 126_000, 0), {Skip.REPEATED: 1}),
        ("gpus-in-allocgres.sacct", (2, 86_400, 14_400), {}),
        ("walltime-is-the-limit.csv", (2, 18_000, 0), {}),
        ("steps-under-renamed-titles.csv", (1, 14_400, 0), {Skip.STEP: 2}),
        ("clocks-went-back.sacct", (1, 7200, 0), {Skip.ENDS_BEFORE_START: 1}),
        ("aligned-columns.sacct", (2, 187_200, 0), {Skip.STEP: 1}),
        ("long-node-list-no-header.sacct", (1, 108_000, 0), {}),
        ("bar-in-constraints.sacct", (2, 18_000, 0), {}),
        ("submit-line-of-two-lines.sacct", (2, 18_000, 0), {}),
        ("only-reqtres.sacct", (2, 9600, 3600), {}),
        ("gpu-num-cpu-num.csv", (2, 31_200, 7200), {}),
        ("plain-csv-taken-for-sacct.csv", (1, 14_400, 0), {}),
        ("na-for-missing.csv", (1, 14_400, 0), {Skip.NO_RUN_TIME: 1}),
        ("sacct-comma-delimiter.csv", (1, 14_400, 7200), {}),
        ("sacct-cut-array.txt", (1, 14_400, 0), {Skip.NO_RUN_TIME: 1}),
        ("swf-partial-runs.swf", (1, 1200, 0), {Skip.PARTIAL_RUN: 2}),
    ],
)
def test_totals(read, form, name, right, skipped):
    trace = read(form(name))
    assert (totals(trace), trace.skipped) == (right, skipped)


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("clocks-went-back.sacct", "line 2: the job ends before it starts, as when clocks change"),
        ("sacct-heterogeneous.txt", "run apart"),
        ("only-maxnodes.swf", "no MaxProcs"),
    ],
)
def test_what_is_assumed_is_said(read, form, name, warning):
    (given,) = read(form(name)).warnings
    assert warning in given


@pytest.mark.parametrize("delimiter", ["^", "@@", "|~|", "||", "\t", ";", ",", "§", "\x1f"])
@pytest.mark.parametrize(
    "name", ["bar-in-constraints.sacct", "only-reqtres.sacct", "long-node-list-no-header.sacct"]
)
def test_any_delimiter(read, form, name, delimiter):
    assert list(read(form(name).replace("|", delimiter)).jobs()) == list(read(form(name)).jobs())


@pytest.mark.parametrize(
    "header", ["JobID|Submit|Start|Elapsed|NCPUS", "job_id|submit|start|runtime|cores"]
)
def test_a_job_in_two_exports_counts_once_and_a_requeued_job_twice(read, header):
    running, ended = (f"7|{NINE}|{NINE}|00:{minutes}:00|1" for minutes in (10, 30))
    again = f"7|{TEN}|{TEN}|00:01:00|1"
    for rows in ([running, again, "\ufeff" + header, ended, again], [again, ended, running]):
        assert totals(read(header, *rows)) == (2, 1860, 0)


@pytest.mark.parametrize("titles", ["name,note", "job_id,task_id"])
def test_like_rows_that_may_be_several_jobs_all_run(read, titles):
    trace = read(f"{titles},submit,runtime,cpus", "a,1,0,10,1", "a,2,0,10,1")
    assert totals(trace) == (2, 20, 0)
    assert trace.warnings[0].startswith("line 3 repeats")


@pytest.mark.parametrize(
    ("titles", "cells", "gpus"),
    [
        ("AllocGRES", "gpu:a100:2(IDX:0,1),gpu:t4:1", 3),
        ("AllocGRES", "gpu:1080", 1080),
        ("AllocGRES", "7696487:2", 2),
        ("AllocGRES|ReqGRES|NNodes", "gpu:4|gpu:2|2", 4),
        ("ReqGRES|NNodes", "gpu:k80:2|3", 6),
        ("ReqGRES|NNodes", "PER_JOB:gpu:2|3", 2),
        ("ReqGRES", "gpu:k80", 1),
        ("AllocTRES|AllocGRES", "cpu=1,node=1|gpu:2", 2),
        ("AllocTRES|AllocGRES", "cpu=1,gres/gpu=2|gpu:2", 2),
        ("AllocTRES|ReqTRES", "|cpu=1,gres/gpu=2", 2),
        ("AllocGRES", "(null)", 0),
        ("GPUs", "2", 2),
    ],
)
@pytest.mark.parametrize("header", ["JobID|Submit|Elapsed|NCPUS", "id|submit|runtime|cpus"])
def test_gpus_in_any_column(read, header, titles, cells, gpus):
    assert totals(read(f"{header}|{titles}", f"1|{NINE}|00:00:01|1|{cells}")) == (1, 1, gpus)


@pytest.mark.parametrize(
    ("title", "ids", "jobs"),
    [
        ("Nr", "8 8.batch 8.0", 1),
        ("id", "8_1.0 8_1", 1),
        ("id", "8.0 8.1 9.0", 3),
        ("id", "8.server 9.server", 2),
    ],
)
def test_steps_are_known_by_their_ids(read, title, ids, jobs):
    rows = (f"{name},0,1,1" for name in ids.split())
    assert read(f"{title},submit,runtime,cpus", *rows).runnable == jobs


@pytest.mark.parametrize("separator", ";\t")
def test_a_list_of_resources_that_a_spreadsheet_split(read, form, separator):
    trace = read(form("sacct-comma-delimiter.csv").replace(",", separator))
    assert totals(trace) == (1, 14_400, 7200)
    assert trace.machine["memory"] == 16 * 2**30


def test_a_repeated_header_may_be_spelled_otherwise(read):
    assert read("submit,run_time,cpus", "0,1,1", "Submit,Run time,CPUs", "1,1,1").runnable == 2


def test_walltime_alone_is_the_run_time(read):
    assert totals(read("submit,walltime,cpus", "0,60,2")) == (1, 120, 0)


def test_a_walltime_that_the_end_rules_out_is_not_taken_for_the_run_time(read):
    header = "submit,end,walltime,cpus"
    assert totals(read(header, f"{NINE},{TEN},00:30:00,2")) == (1, 3600, 0)
    with pytest.raises(InputError, match=r"line 2: 'walltime' is longer.*add a column start"):
        read(header, f"{NINE},{TEN},24:00:00,2")


def test_gpus_are_read_from_tres_per_node(read):
    header = "JobID|Submit|Elapsed|NCPUS|NNodes|TresPerNode"
    assert totals(read(header, f"1|{NINE}|01:00:00|4|2|gres/gpu:3")) == (1, 14_400, 21_600)


def test_what_was_allocated_beats_what_was_requested(read):
    assert totals(read("submit,runtime,req_cpus,cpus_alloc", "0,60,1,2")) == (1, 120, 0)


def test_a_job_arrives_when_it_is_eligible(read, form):
    first, second = read(form("sacct-eligible.txt")).jobs()
    assert (first.held, second.submit, second.arrival) == (
        0,
        first.submit,
        first.submit + 13 * HOUR,
    )


def test_max_nodes_is_the_size_unless_a_job_is_wider(read, form):
    text = form("only-maxnodes.swf")
    assert read(text).machine == {"vcore": 16_000}
    assert read(text.replace("MaxNodes: 16", "MaxNodes: 8")).machine == {"vcore": 24_000}
    assert read("; MaxProcs: 64", text).machine == {"vcore": 64_000}


def test_partial_runs_add_up_where_no_row_has_the_whole_job(read, form):
    *header, whole, first, last = form("swf-partial-runs.swf").splitlines()
    assert totals(read(*header, first, last)) == (1, 1200, 0)
    assert totals(read(*header, first, last, whole)) == (1, 1200, 0)
    with pytest.raises(InputError, match=r"line 4: .* differ in size"):
        read(*header, first, last.replace("200 4", "200 2"))


def test_composed_and_decomposed_names_are_one(read):
    rows = (f"{unicodedata.normalize(way, 'José')},0,1,1" for way in ("NFC", "NFD"))
    assert {job.user for job in read("user,submit,runtime,cpus", *rows).jobs()} == {"José"}


@pytest.mark.parametrize("word", ["NA", "NULL", "null", "\\N", "nan", "None", "#N/A"])
def test_words_for_an_empty_cell(read, saved, word):
    (job,) = read("user,submit,start,runtime,cpus,gpus", f"nan,0,{word},1,1,{word}").jobs()
    assert (job.user, job.resources) == ("nan", {"vcore": 1000})
    nodes = read_nodes(saved(f"name,cpu,fpga,region\na,1,{word},NA\nb,1,2,EU"))
    assert (nodes[0].resources, nodes[0].attributes) == ({"vcore": 1000}, {"region": "NA"})


@pytest.mark.parametrize("text", ["a|b", "a\nb", 'a | b\n\n"c|d\ne', "a|b|c|d|e|f|g|h\ni"])
@pytest.mark.parametrize("end", ["", "|"])
@pytest.mark.parametrize("place", [1, 3, 5])
def test_free_text_in_any_place(read, text, place, end):
    def line(cells, free):
        return "|".join([*cells[:place], free, *cells[place:]]) + end

    header = line(["JobID", "User", "Submit", "Elapsed", "NCPUS"], "SubmitLine")
    rows = [line([n, "ana", NINE, "00:00:10", "4"], text) for n in "12"]
    trace = read(header, *rows)
    assert (totals(trace), {job.user for job in trace.jobs()}) == ((2, 80, 0), {"ana"})


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("aligned-columns.sacct", "      ana", "annabell+", "line 3: 'User': sacct has cut"),
        ("aligned-columns.sacct", "30000102    ", "30000102_10+", "line 5: 'JobID': sacct has cut"),
        ("aligned-columns.sacct", "  fit", "fit", "line 5: the cells are not under the rule"),
        ("aligned-columns.sacct", "Submit", "   QOS", "submit time.*--format=JobID"),
        ("submit-line-of-two-lines.sacct", "|00:30:00|2|sbatch fit.sh", "", "line 4: expected 6"),
        ("gpus-in-allocgres.sacct", "gpu:2", "2", "line 2: .* names no resource"),
        ("two-months-joined.sacct", "D\nJobID|User", "D\nUser|JobID", "line 4: a second header"),
    ],
)
def test_refusals_name_the_cause(read, form, name, old, new, message):
    with pytest.raises(InputError, match=message):
        read(form(name).replace(old, new))


def test_a_bar_that_could_be_in_either_of_two_cells_is_refused(read):
    with pytest.raises(InputError, match=r"line 2: .* unclear which; .* --delimiter"):
        read("JobID|JobName|User|Comment|Submit|Elapsed|NCPUS", f"1|a|b|c|d|{NINE}|00:00:10|1")
