from pathlib import Path

import pytest

from hoofprint.domain.events import AppSubmitted, AskAllocated, NodeAdded
from hoofprint.domain.time import HOUR
from tests.running import apply, output, run

SAMPLES = Path(__file__).parents[1] / "traces" / "samples"


def test_sacct_gives_real_times_nodes_results_and_limits(log):
    (done,) = log.ask("record", SAMPLES / "xdmod.txt")
    assert (done["jobs"], done["skipped"], done["running"], done["waiting"]) == (3, 0, 0, 0)
    waits = {job["app"]: (job["wait_s"], job["run_s"]) for job in log.ask("jobs")}
    assert waits == {"21": (10, 60), "20": (433 * 3600, 26 * 3600), "22": (1800, 0)}
    assert log.results() == {"21": "succeeded", "20": "timeout", "22": "cancelled"}
    assert log.details()["20/1"].expected == 26 * HOUR
    placed = {e.key: (e.node, e.resources["vcore"]) for e in log.events(AskAllocated)}
    assert placed == {"21/1": ("n1", 2000), "20/1": ("n2", 8000), "20/2": ("n3", 8000)}
    first = log.events(AppSubmitted)[0]
    assert (first.groups, first.tags["account"]) == (("eng", "lab"), "lab")
    log.audit()


def test_swf_goes_to_one_pool(log):
    said = run("record", SAMPLES / "small.swf", "--db", log.db)
    assert "4 jobs from swf" in said.stdout
    assert "1 no resources, 1 no submit time" in said.stdout
    assert "does not say how long 1 of its jobs waited" in said.stderr
    assert log.core_seconds() == {"user4": 400, "user7": 12_000, "unknown": 1920}
    assert log.results() == {"1": "succeeded", "2": "failed", "3": "cancelled", "4": "succeeded"}
    assert [(e.node, e.resources) for e in log.events(NodeAdded)] == [("pool", {"vcore": 16_000})]


def test_listed_nodes_form_one_pool_where_the_trace_names_none(log):
    nodes = SAMPLES / "openb_nodes.csv"
    (done,) = log.ask("record", SAMPLES / "openb_pods.csv", "--nodes", nodes)
    assert done["warnings"] == [
        "the trace does not say where its jobs ran, so the listed nodes form one pool"
    ]
    waits = {job["app"]: (job["wait_s"], job["allocations"]) for job in log.ask("jobs")}
    assert waits == {"train": (10, 1), "serve": (0, 1), "stuck": (100, 0)}
    assert [e.node for e in log.events(NodeAdded)] == ["pool"]


def test_a_named_node_has_its_listed_size_or_else_its_peak(log, row, tmp_path):
    (nodes := tmp_path / "nodes.csv").write_text("name,cpu\nn1,64\n")
    rows = (
        row(1, "COMPLETED", 0, 0, 50, cpus=5, nodes="n[1-2]"),
        row(2, "FAILED", 9, 9, 20, nodes="n2"),
    )
    log.record(*rows, options=("--nodes", nodes))
    sizes = {e.node: e.resources["vcore"] for e in log.events(NodeAdded)}
    assert sizes == {"n1": 64_000, "n2": 4000}
    assert log.core_seconds() == {"ana": 5 * 50 + 2 * 11}


def test_suspension_is_not_use_and_a_hold_is_kept(log, row):
    log.record(row(1, "COMPLETED", 0, 100, 1000, ran=300, eligible=60))
    assert log.jobs() == [("1", 0, 100, 1000, 300)]
    assert log.ask("jobs")[0]["held_s"] == 60
    assert log.core_seconds() == {"ana": 600}
    log.audit()


def test_an_id_in_use_twice_at_once_gets_a_suffix(log, row):
    log.record(
        row(1, "COMPLETED", 0, 0, 100),
        row(1, "FAILED", 10, 20, 30),
        row(1, "FAILED", 100, 100, 101),
    )
    assert [job[0] for job in log.jobs()] == ["1", "1", "1#2"]


def test_local_times_and_until_follow_tz(log):
    log.file.write_text("name,submit,runtime,cpus\na,2026-07-01 12:00,2h,1\n")
    (done,) = log.ask("record", log.file, "--tz", "Europe/Berlin", "--until", "2026-07-01T13:00")
    assert (done["time"], done["running"]) == ("2026-07-01T11:00:00Z", 1)
    assert log.core_seconds() == {"unknown": 3600}


def test_a_configuration_places_jobs_and_is_logged_once(log, row, tmp_path):
    (config := tmp_path / "queues.yaml").write_text(
        "partitions: [{name: hpc, placementrules: [{name: fixed, value: root.all}],"
        " queues: [{name: root, submitacl: '*', queues: [{name: all}]}]}]"
    )
    job = row(1, "COMPLETED", 0, 0, 10)
    log.record(job, options=("--config", config))
    assert log.record(job, options=("--config", config))["events"] == 0
    log.record(row(2, "COMPLETED", 20, 20, 30))
    assert [job["queue"] for job in log.ask("jobs")] == ["root.all"] * 2


def test_a_log_that_decides_is_refused(log, row):
    apply(log.db, {"op": "tick", "at": 0})
    refused = run("record", log.write(row(1, "COMPLETED", 0, 0, 10)), "--db", log.db)
    assert refused.exit_code == 2
    assert "a log that decides cannot observe" in refused.stderr


def test_another_cluster_is_refused(log):
    output("record", SAMPLES / "xdmod.txt", "--db", log.db)
    log.file.write_text((SAMPLES / "xdmod.txt").read_text().replace("|oak|", "|elm|"))
    assert (
        "cluster oak, and the file is about elm" in run("record", log.file, "--db", log.db).stderr
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [((), "line 3: 2926-01-01T00:00:00Z is over a year past"), (("--until", "2026"), "a year or")],
)
def test_a_mistyped_year_is_refused_before_the_log_exists(log, options, message):
    log.file.write_text("submit,runtime,cpus\n2026-01-01,5,1\n2926-01-01,5,1\n")
    refused = run("record", log.file, "--db", log.db, *options)
    assert (refused.exit_code, log.db.exists()) == (2, False)
    assert message in refused.stderr
    assert log.ask("record", log.file, "--allow-time-jump")[0]["jobs"] == 2


def test_a_waiting_job_is_split_over_the_nodes_that_it_asks_for(log):
    log.file.write_text(
        "JobID|User|State|Submit|Start|End|AllocTRES|ReqTRES|NodeList\n"
        "1|ana|COMPLETED|1772323200|1772323200|1772323260|cpu=4,node=2|cpu=4,node=2|n[1-2]\n"
        "2|ana|PENDING|1772323210|Unknown|Unknown||cpu=4,node=2|None assigned\n"
    )
    log.ask("record", log.file)
    asks = log.ask("state")[0]["asks"].values()
    assert [ask["resources"] for ask in asks] == [{"vcore": 2000}] * 2
