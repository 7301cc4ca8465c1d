import pytest

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import DAY, HOUR, MINUTE, SECOND, parse_instant
from hoofprint.traces import Job, Skip, open_trace

MIB, GIB = 2**20, 2**30


@pytest.fixture
def jobs(saved):
    return lambda text: list(open_trace(saved(text)).jobs())


def test_swf(sample, saved):
    trace = open_trace(saved(sample("small.swf")))
    assert (trace.format, trace.machine, trace.runnable) == ("swf", {"vcore": 16_000}, 3)
    assert trace.skipped == {Skip.NO_RUN_TIME: 1, Skip.NO_RESOURCES: 1, Skip.NO_SUBMIT_TIME: 1}
    first, wide, requested = trace.jobs()
    assert first == Job(
        name="1",
        submit=1_700_000_000 * SECOND,
        recorded_start=1_700_000_005 * SECOND,
        run_time=100 * SECOND,
        resources={"vcore": 4000},
        user="4",
        group="2",
        queue="1",
        time_limit=200 * SECOND,
    )
    assert (wide.resources, wide.user) == ({"vcore": 32_000}, "unknown")
    assert (requested.resources, requested.group, requested.queue) == ({"vcore": 8000}, None, None)


def test_swf_without_a_size_gets_its_recorded_peak(sample, saved):
    text = sample("small.swf").replace("MaxProcs: 16", "MaxProcs: -1")
    assert open_trace(saved(text)).machine == {"vcore": 44_000}


def test_sacct(sample, saved):
    trace = open_trace(saved(sample("sacct.txt")))
    assert (trace.format, trace.skipped) == ("sacct", {Skip.STEP: 1, Skip.NO_RUN_TIME: 1})
    assert trace.machine == {"gpu": 2, "memory": 68_000 * MIB, "vcore": 12_000}
    long, array, running = trace.jobs()
    assert array == Job(
        name="12_1",
        submit=parse_instant("2026-03-02T10:00:00"),
        recorded_start=parse_instant("2026-03-02T10:05:00"),
        run_time=HOUR,
        resources={"gpu": 2, "memory": 64_000 * MIB, "vcore": 8000},
        user="bo",
        group="bio",
        queue="gpu",
    )
    assert long.run_time == 13 * DAY + 30 * SECOND
    assert (running.run_time, running.resources) == (17 * SECOND, {"vcore": 1000})


def test_sacct_without_a_header(sample, jobs):
    assert [(j.name, j.user, j.run_time, j.resources) for j in jobs(sample("xdmod.txt"))] == [
        ("20", "ana", 26 * HOUR, {"memory": 2 * GIB, "vcore": 16_000}),
        ("21", "bo", MINUTE, {"memory": 6000 * MIB, "vcore": 2000}),
    ]


def test_sacct_with_few_columns_and_scaled_counts(jobs):
    (job,) = jobs("End|AllocCPUS|JobID|Start|\n2026-03-01T10:00:00|1.50K|7|2026-03-01T09:00:00|\n")
    assert (job.run_time, job.resources) == (HOUR, {"vcore": 1_536_000})


def test_sacct_adds_typed_gres_that_have_no_total(sample, jobs):
    text = sample("sacct.txt").replace("gres/gpu=2", "gres/gpu:t4=1")
    assert jobs(text)[1].resources["gpu"] == 3


@pytest.mark.parametrize(("file", "name"), [("sacct.txt", "mesh"), ("xdmod.txt", "align")])
@pytest.mark.parametrize("odd", [b"a|b|c", b'"open', b"caf\xe9"])
def test_a_slurm_job_name_may_hold_anything(sample, jobs, file, name, odd):
    assert jobs(sample(file).encode().replace(name.encode(), odd)) == jobs(sample(file))


def test_openb(sample, saved):
    trace = open_trace(saved(sample("openb_pods.csv")))
    assert (trace.format, trace.skipped) == ("openb", {Skip.NEVER_STARTED: 1})
    train, serve = trace.jobs()
    assert train == Job(
        name="train",
        submit=0,
        recorded_start=10 * SECOND,
        run_time=1_249_990 * SECOND,
        resources={"gpu-milli": 2000, "memory": 16 * GIB, "vcore": 12_000},
        user="LS",
        node_selector={"model": ["V100", "A10"]},
        may_span_nodes=False,
    )
    assert (serve.resources, serve.node_selector) == ({"gpu-milli": 250, "vcore": 500}, None)


def test_plain_csv(sample, saved):
    trace = open_trace(saved(sample("jobs.csv")))
    assert (trace.format, trace.skipped) == ("csv", {Skip.NO_RUN_TIME: 1})
    _, lint, train = trace.jobs()
    assert (lint.run_time, lint.resources) == (12_500_000, {"memory": 512 * MIB, "vcore": 500})
    assert (train.user, train.group, train.queue, train.priority) == ("bo", "bio", "gpu", 10)
    assert train.node_selector == {"model": ["V100", "A10"]}


def test_titles_may_carry_units(saved):
    trace = open_trace(
        saved(
            "Arrival (h),Duration [min],cpu_milli,RAM GiB,nvidia.com/gpu,resource:fpga,"
            "may_span_nodes,Notes\n2,90,250,1.5,1,3,No,x\n"
        )
    )
    (job,) = trace.jobs()
    assert (job.name, job.submit, job.run_time) == ("job-1", 2 * HOUR, 90 * MINUTE)
    assert job.resources == {"fpga": 3, "memory": 1536 * MIB, "nvidia.com/gpu": 1, "vcore": 250}
    assert not job.may_span_nodes
    assert trace.ignored_columns == ("Notes",)


@pytest.mark.parametrize("text", ["5400", "5 400", "1:30:00", "0-01:30:00", "1h30m", "1,5 Hours"])
def test_durations(jobs, text):
    assert jobs(f"submit;runtime;cpus\n0;{text};1")[0].run_time == 90 * MINUTE


def test_ties_keep_their_order_and_repeated_names_become_unique(saved):
    trace = open_trace(saved("id,submit,runtime,cpus\nb,5,1,1\nb#4,5,1,1\nb,5,1,1\na,0,1,1"))
    for _ in range(2):
        assert [job.name for job in trace.jobs()] == ["a", "b", "b#4", "b#4#4"]


def test_jobs_back_to_back_do_not_add_to_the_peak(saved):
    text = "submit,start,end,cpus,gpus\n0,10,20,4,\n0,0,10,3,1\n0,15,16,1,"
    assert open_trace(saved(text)).machine == {"gpu": 1, "vcore": 5000}


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("small.swf", "1500", "15x0", "line 6: '15x0' is not a number"),
        ("small.swf", "1    0  5", "1 5", "line 5: expected 18 fields"),
        ("small.swf", "1500", "9" * 12, "line 6: the run time is longer than 300 years"),
        ("small.swf", "1500", "9" * 5000, "line 6: .* is not a number"),
        ("small.swf", "2   30", "2 999999999999", "line 6: .* after the year 8999"),
        ("small.swf", " 32 ", f" {2**60} ", "line 8: vcore is too large"),
        ("small.swf", "16", str(2**60), "the machine's vcore is too large"),
        ("sacct.txt", "mem=4000M", "mem=lots", "line 4: 'AllocTRES': 'lots' is not a number"),
        ("sacct.txt", "2026-03-01T09:30:15", "46083.4", "line 4: .* neither a date nor"),
        ("xdmod.txt", "21|21|", "n/a|21|", "line 1: 'JobID'"),
        ("xdmod.txt", "|oak|", "|", "without a header, sacct needs"),
        ("openb_pods.csv", "500,0", "-500,0", "line 3: 'cpu_milli': '-500' is negative"),
        ("openb_pods.csv", "stuck", "Total", "line 4: .* row of totals"),
        ("openb_pods.csv", "200,300,", "200", "line 4: expected 11 cells, found 9"),
        ("jobs.csv", "runtime", "runtim", "line 1: .* no column for the run time"),
        ("jobs.csv", "gpus", "cores", "line 1: .* name the same resource"),
        ("jobs.csv", "group", "User", "line 1: two columns are named"),
        ("jobs.csv", "5400", '"5,400"', "line 2: .* ambiguous"),
        ("jobs.csv", "5400", "1:30", "line 2: .* ambiguous"),
        ("jobs.csv", "512Mi", "512m", "line 4: .* ambiguous"),
        ("jobs.csv", "etl", '"etl', "line 2: a stray quote"),
        ("jobs.csv", "etl", "\x1b[2J", "line 2: .* control character"),
        ("jobs.csv", "etl", "x" * 961, "line 2: .* limit of 960 characters"),
        ("jobs.csv", ",10,", f",{2**31},", "line 3: .* 32 bits"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_found_on_opening(sample, saved, file, old, new, message):
    path = saved(sample(file).replace(old, new))
    with pytest.raises(InputError, match=message) as raised:
        open_trace(path)
    assert str(raised.value).startswith(str(path))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a trace"),
        ("submit,runtime,cpus\n", "no rows"),
        ("JobID|Submit|Elapsed|NCPUS\n21.0|2026-03-01|00:01:00|1", "only job steps"),
        ("JobID      JobName  Partition\n------ ------ ------\n", "add --parsable2"),
    ],
)
def test_a_file_without_jobs(saved, text, message):
    with pytest.raises(InputError, match=message):
        open_trace(saved(text))
