"""Each option, on a log so small that the right figures can be worked out on paper."""

import json
import random
from pathlib import Path

import pytest

from hoofprint.domain.config import load_config
from hoofprint.testing.choices import Choices
from hoofprint.testing.configs import random_config
from hoofprint.whatif.settings import with_settings
from tests import observed
from tests.running import apply, documents, output, run
from tests.simulator.simulating import Lab, csv, nodes
from tests.whatif.test_whatif import OPEN, app, ask, live, longest_waits, release, sides

CORE_HOUR = 3_600_000  # in millicore-seconds


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def commands_of(name):
    path = Path(__file__).parent / "logs" / f"{name}.jsonl"
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def whatif(lab, *options):
    (comparison,) = documents("whatif", *options, "--db", lab.db)
    return comparison


def two_in_a_row(lab):
    """On one node of 8 cores, x runs from 0 to 100 and y, which came at 10, from 100 to 150."""
    x = app(0, "x", "ana"), ask(0, "x", "k", 8)
    y = app(10, "y", "bo"), ask(10, "y", "l", 8)
    live(lab, *x, *y, release(100, "x"), release(150, "y"))


def test_a_setting_for_a_type_that_no_node_has_is_pointed_out(lab):
    two_in_a_row(lab)

    mistyped = whatif(lab, "--set", "root.ana:max.cpu=4")["assumptions"]

    assert "cpu is meant as spelt, though no node has it. Nodes have vcore" in mistyped[0]
    assert mistyped[1:] == whatif(lab, "--set", "root.ana:max.vcore=8")["assumptions"]


def test_a_gang_waits_from_its_submission_and_its_members_follow_its_placeholders(lab):
    apply(lab.db, *commands_of("gang"))

    comparison = whatif(lab, "--set", "root.a:max.vcore=16", "--app", "gang")

    assert sides(comparison["app"], "wait_s") == (40 * 60 + 7, 7)
    assert longest_waits(comparison["users"]["bo"]) == (40 * 60 + 7, 7)
    assert sides(comparison["users"]["bo"], "usage") == ({"vcore": 8 * CORE_HOUR},) * 2
    assert comparison["paid_by"] == []


@pytest.mark.parametrize(
    ("retry", "core_hours"),
    [({}, 4), ({"retry_of": "e1", "priority": 1}, 4), ({"priority": 1}, 4 * 131 / 60 + 4)],
    ids=["inferred", "named", "another ask"],
)
def test_a_retry_whose_cause_did_not_happen_is_not_sent(lab, retry, core_hours):
    apply(lab.db, *(c | retry if c.get("key") == "e2" else c for c in commands_of("retry")))

    comparison = whatif(lab, "--set", "preemption.enabled=false", "--app", "etl")

    used = comparison["queues"]["root.batch"]["whatif"]["usage"]["vcore"]
    assert used == pytest.approx(core_hours * CORE_HOUR)
    (payer,) = comparison["paid_by"]
    assert payer["name"] == "web"
    assert core_hours != 4 or sides(payer, "wait_s") == (60, 50 * 60)


def test_a_setting_is_changed_in_every_configuration(lab):
    reload = {"op": "configure", "at": 20, "config": OPEN + "# again\n"}
    y = app(30, "y", "ana"), ask(30, "y", "l", 4)
    live(lab, app(0, "x", "ana"), ask(0, "x", "k", 4), reload, *y, release(100, "x"))

    comparison = whatif(lab, "--set", "root.ana:max.vcore=4", "--app", "y")

    assert sides(comparison["app"], "wait_s") == (0, 70)


def test_an_empty_value_removes_a_setting(lab):
    apply(lab.db, *commands_of("gang"))

    assert (
        whatif(lab, "--set", "root.a:max.vcore=", "--app", "gang")["app"]["whatif"]["wait_s"] == 7
    )


def test_editing_a_configuration_keeps_all_its_other_settings():
    for seed in range(6):
        text = random_config(Choices(random.Random(seed).randrange))
        edited = with_settings(text, "default", [], ())
        assert load_config(edited).partitions == load_config(text).partitions


@pytest.mark.parametrize("nodes_added", ["1", "1:n1", "more.csv"])
def test_an_added_node_takes_the_job_that_waited(lab, nodes_added, monkeypatch):
    two_in_a_row(lab)
    lab.file("more.csv", "name,cpu\nn2,8\n")
    monkeypatch.chdir(lab.folder)

    total = whatif(lab, "--add-nodes", nodes_added)["total"]

    assert longest_waits(total) == (90, 0)
    assert sides(total, "utilisation") == ({"vcore": 1}, {"vcore": 0.5})


@pytest.mark.parametrize(("start", "core_seconds"), [(0, 1600), (40, 1280)])
def test_what_ran_on_a_removed_node_runs_elsewhere(lab, start, core_seconds):
    """From 40, one job has 60 seconds left, and the other starts its 100 again."""
    lab.simulate(csv("a,ana,0,100,8", "b,bo,0,100,8"), nodes=nodes(8, 8))

    comparison = whatif(lab, "--remove-nodes", "*2", "--from", f"1970-01-01T00:00:{start:02}")

    assert comparison["to"]["whatif"] == "1970-01-01T00:03:20Z"
    assert comparison["total"]["whatif"]["usage"] == {"vcore": 1000 * core_seconds}


def test_a_gang_that_loses_a_node_is_submitted_again(lab):
    lab.simulate(csv("a,ana,0,100,16"), nodes=nodes(8, 8, 8))

    total = whatif(lab, "--remove-nodes", "n1", "--from", "1970-01-01T00:00:40")["total"]

    assert sides(total, "usage") == ({"vcore": 16_000 * 60}, {"vcore": 16_000 * 100})


def test_to_cuts_both_sides_and_run_times_come_from_the_whole_log(lab):
    two_in_a_row(lab)

    comparison = whatif(lab, "--add-nodes", 1, "--to", "1970-01-01T00:01:20", "--app", "y")

    assert set(comparison["to"].values()) == {"1970-01-01T00:01:20Z"}
    assert sides(comparison["users"]["bo"], "usage") == ({}, {"vcore": 8000 * 50})
    assert sides(comparison["app"], "wait_s") == (70, 0)


@pytest.mark.parametrize("options", [(), ("--from", "1970-01-01T00:00:05")])
def test_a_saved_replay_is_a_log_that_says_it_is_a_simulation(lab, options):
    two_in_a_row(lab)
    saved = lab.folder / "new.db"

    whatif(lab, "--add-nodes", 1, "--save", saved, *options)

    output("audit", "--redecide", "--db", saved)
    jobs = {job["app"]: (job["wait_s"], job["run_s"]) for job in documents("jobs", "--db", saved)}
    assert jobs == {"x": (0, 100), "y": (0, 50)}
    (again,) = documents("whatif", "--db", saved)
    assert (again["provenance"]["history"], again["differs"]) == ("simulated", False)


def test_the_resource_types_that_changed_are_shown(lab):
    node = {"op": "add_node", "at": 0, "node": "g", "resources": {"gpu": 2}}
    asks = ({**ask(0, "x", key, 0), "resources": {"gpu": 1}} for key in "kl")
    live(lab, node, app(0, "x", "ana"), *asks, {"op": "tick", "at": 100})

    text = output("whatif", "--set", "root.ana:max.gpu=1", "--db", lab.db)

    assert "GPU USE" in text and "100.0% -> 50.0%" in text
    assert "VCORE USE" not in text


def test_an_allocation_that_was_unbound_did_not_start(lab):
    unbind = {"op": "unbind", "at": 5, "key": "k"}
    live(lab, app(0, "x", "ana"), ask(0, "x", "k", 4), unbind, release(8, "x"))

    assert longest_waits(whatif(lab)["total"]) == (6, 6)  # it is tried again after a second


def test_an_observed_log_is_decided_beside_a_control(lab):
    """etl is eligible at 15, and runs 90 s. With 2 cores it never fits. web has no queue."""
    apply(lab.db, *observed.COMMANDS)
    saved = lab.folder / "new.db"

    comparison = whatif(lab, "--set", "root.lab:max.vcore=4", "--app", "etl", "--save", saved)

    etl = comparison["app"]
    assert sides(etl, "wait_s") == (60, 5)
    assert etl["control"]["started"] is None
    assert sides(comparison["users"]["ana"], "usage") == ({"vcore": 4000 * 90},) * 2
    assert sides(comparison["total"], "preemptions") == (1, 0)
    assert sides(comparison["total"], "rejected") == (0, 1)
    output("audit", "--redecide", "--db", saved)
    text = output("whatif", "--set", "root.lab:max.vcore=4", "--db", lab.db)
    assert "recorded -> control" in text and "History is missing" in text


@pytest.mark.parametrize(("source", "waits"), [("kubernetes", (0, 0)), ("sacct", (0, 90))])
def test_only_a_pod_that_was_created_on_a_node_keeps_it(lab, source, waits):
    apply(lab.db, {"op": "mode", "at": 0, "mode": "observe", "source": source})
    x = app(0, "x", "ana"), ask(0, "x", "k", 8) | {"node": "n1"}
    y = app(10, "y", "bo"), ask(10, "y", "l", 8) | {"node": "n1"}
    live(lab, *x, *y, release(60, "y"), release(100, "x"))

    assert longest_waits(whatif(lab)["total"]) == waits


def test_an_observed_job_that_never_started_keeps_its_cancellation(lab):
    apply(lab.db, {"op": "mode", "at": 0, "mode": "observe", "source": "sacct"})
    held = app(0, "x", "ana"), ask(0, "x", "k", 1) | {"held_s": 20}
    still_held = app(0, "y", "bo"), ask(0, "y", "l", 1) | {"held_s": 70}
    live(lab, *held, *still_held, release(50, "x"), release(50, "y"), {"op": "tick", "at": 99})

    total = whatif(lab)["total"]

    assert sides(total, "started") == (0, 1)
    assert sides(total, "usage") == ({}, {"vcore": 1000 * 30})


def test_an_observed_job_that_ran_for_no_time_starts_and_ends(lab):
    apply(lab.db, {"op": "mode", "at": 0, "mode": "observe", "source": "sacct"})
    brief = app(0, "x", "ana"), ask(0, "x", "k", 1) | {"node": "n1"}, release(0, "x")
    live(lab, *brief, {"op": "tick", "at": 99})

    total = whatif(lab)["total"]

    assert sides(total, "started") == (1, 1)
    assert sides(total, "usage") == ({}, {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--set", "root.anna:max.vcore=1"), "did you mean root.ana"),
        (("--set", "root.ana:max.vcore=lots"), "the settings make the configuration invalid"),
        (("--set", "root.ana:maxaplications=1"), "maxapplications"),
        (("--set", "root.ana"), "cannot read the setting"),
        (("--remove-nodes", "n9"), "there is no node n9"),
        (("--app", "z"), "there is no application z"),
        (("--save", "log.db"), "exists already"),
        (("--save", "new.db", "--app", "z"), "there is no application z"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(lab, options, message, monkeypatch):
    two_in_a_row(lab)
    monkeypatch.chdir(lab.folder)

    result = run("whatif", *options, "--db", lab.db)

    assert (result.exit_code, (lab.folder / "new.db").exists()) == (2, False)
    assert message in result.stderr


def test_nothing_starts_before_the_period_of_an_observed_log(lab):
    """The source left y waiting beside a free node until 100. From 50 on, it starts at 50."""
    apply(lab.db, {"op": "mode", "at": 0, "mode": "observe", "source": "sacct"})
    y = ask(10, "y", "l", 8)
    live(lab, app(10, "y", "bo"), y, y | {"at": 100, "node": "n1"}, release(160, "y"))

    assert longest_waits(whatif(lab, "--from", "1970-01-01T00:00:50Z")["total"]) == (90, 40)


def test_a_hold_is_no_part_of_an_asks_wait_on_either_side(lab):
    apply(lab.db, {"op": "mode", "at": 0, "mode": "observe", "source": "sacct"})
    y = ask(10, "y", "l", 8) | {"held_s": 90}
    live(lab, app(10, "y", "bo"), y, y | {"at": 100, "node": "n1"}, release(160, "y"))

    assert [waits["max"] for waits in sides(whatif(lab)["total"], "ask_wait_s")] == [0, 0]
