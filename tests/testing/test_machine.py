"""The state machine as a user meets it."""

import json
from itertools import count
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.stateful import invariant

import hoofprint
from hoofprint.domain import events as ev
from hoofprint.projections.state import evolve
from hoofprint.testing import ClusterMachine
from tests.running import output, run

CONFIG = """
partitions:
  - name: default
    queues:
      - name: root
        queues:
          - {name: web, submitacl: "wanda", resources: {max: {memory: 64Gi}}}
"""
GIB = 2**30


class WithinMaximum(ClusterMachine):
    config = CONFIG

    def check(self, state):
        assert state.partitions["default"].queues["root.web"].allocated.get("memory", 0) <= 64 * GIB


def saved(machine, tmp_path, error=AssertionError, match=None):
    path = tmp_path / "failure.jsonl"
    with pytest.raises(error, match=match) as failure:
        machine.run(save_to=path)
    assert f"hoofprint debug {path}" in failure.value.__notes__[0]
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_failure_shrinks_to_a_file_that_apply_replays(tmp_path):
    commands = saved(WithinMaximum, tmp_path)
    assert {command["at"] for command in commands} <= set(range(len(commands)))
    assert "ask" in output("debug", tmp_path / "failure.jsonl", input="back\n")
    assert run("apply", tmp_path / "failure.jsonl", "--db", tmp_path / "log.db").exit_code == 0
    with hoofprint.open_log(tmp_path / "log.db") as log, pytest.raises(AssertionError):
        WithinMaximum().check(log.state())
    for needed in range(1, len(commands)):
        with hoofprint.open_log() as log:
            log.apply(commands[:needed] + commands[needed + 1 :])
            WithinMaximum().check(log.state())


def test_an_invariant_that_holds_for_the_allowed_commands_leaves_no_file(tmp_path):
    class Checked(WithinMaximum):
        peak = 0

        def allows(self, command, state):
            known = state.partitions["default"].asks
            return command["op"] != "ask" or not ("node" in command or command["key"] in known)

        def check(self, state):
            super().check(state)
            used = state.partitions["default"].queues["root.web"].allocated.get("memory", 0)
            Checked.peak = max(Checked.peak, used)

    Checked.run(histories=8, save_to=tmp_path / "failure.jsonl")
    assert Checked.peak == 64 * GIB  # the histories are scaled to reach the file's bounds
    assert list(tmp_path.iterdir()) == []


def test_a_failure_at_a_deadline_ends_with_a_tick_at_that_time(tmp_path):
    class NeverCompleted(ClusterMachine):
        config = ""

        def check(self, state):
            assert all(
                app.state != "Completed" for app in state.partitions["default"].apps.values()
            )

    *_, last_command, tick = saved(NeverCompleted, tmp_path)
    assert tick == {"at": pytest.approx(last_command["at"] + 30), "op": "tick"}


def test_shrinking_does_not_slip_into_another_failure(tmp_path):
    class Careless(ClusterMachine):
        config = CONFIG

        def check(self, state):
            nodes = state.partitions["default"].nodes
            if len(nodes) == 0:
                raise AssertionError("no node")
            assert len(nodes) < 2

        def allows(self, command, state):
            return command["op"] in ("add_node", "tick")

        def teardown(self):
            pass

    assert [c["op"] for c in saved(Careless, tmp_path)] == ["configure", "add_node", "add_node"]


def test_a_failure_that_does_not_happen_again_is_saved_whole(tmp_path):
    calls = count()

    class Flaky(ClusterMachine):
        def check(self, state):
            assert next(calls) != 1

    assert len(saved(Flaky, tmp_path)) > 2


def test_an_invalid_configuration_is_named_and_leaves_no_file(tmp_path):
    class Invalid(ClusterMachine):
        config = CONFIG.replace("64Gi", "lots")

    with pytest.raises(hoofprint.HoofprintError, match="line 7"):
        Invalid.run(save_to=tmp_path / "failure.jsonl")
    assert list(tmp_path.iterdir()) == []


def test_run_refuses_an_invariant_that_it_would_not_call():
    class Decorated(ClusterMachine):
        @invariant()
        def holds(self):
            pass

    with pytest.raises(TypeError, match="`run` calls `check`"):
        Decorated.run()


def test_a_fault_in_hoofprint_itself_is_found_and_named(tmp_path):
    def forgetful(state, event):
        if isinstance(event, ev.ForeignReleased):
            event = event.model_copy(update={"resources": {}})
        return evolve(state, event)

    class Plain(ClusterMachine):
        config = ""

    with patch("hoofprint.projections.invariants.inspector.evolve", forgetful):
        commands = saved(Plain, tmp_path, match="hoofprint broke its promise")
    assert [command["op"] for command in commands[:3]] == ["configure", "add_node", "foreign"]


class TestDrivenByHypothesis(ClusterMachine.TestCase):
    settings = settings(
        max_examples=5,
        stateful_step_count=15,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


class OwnCluster(ClusterMachine):
    config = CONFIG
    reloads = (CONFIG.replace("64Gi", "32Gi"),)
    nodes = (
        {"node": "big", "resources": {"vcore": 16, "memory": "64Gi"}, "attributes": {"rack": "a"}},
        {"node": "small", "resources": {"vcore": 4, "memory": "16Gi"}},
    )

    def check_events(self, events, before, after):
        assert hoofprint.fold(events, before) == after
        cluster = after.partitions["default"]
        sizes = {(name, node.capacity["vcore"]) for name, node in cluster.nodes.items()}
        assert sizes <= {("big", 16000), ("small", 4000)}
        assert cluster.queues["root.web"].max["memory"] in (64 * GIB, 32 * GIB)


def test_a_pass_on_my_own_nodes_and_reloads_says_what_it_exercised(capsys):
    counts = OwnCluster.run(histories=4)
    assert counts["allocations"] and counts["reloads"] and not counts["quota timers"]
    exercised, never = capsys.readouterr().out.splitlines()
    assert f"allocations {counts['allocations']}" in exercised and "quota timers" in never


class NobodyIsPreempted(ClusterMachine):
    def check_events(self, events, before, after):
        assert not any(event.type == "victim_marked" for event in events)


class NothingIsPreempting(ClusterMachine):
    def check(self, state):
        assert not state.partitions["default"].queues["root"].preempting


@pytest.mark.parametrize("machine", [NobodyIsPreempted, NothingIsPreempting])
def test_a_recorded_log_fails_at_its_first_bad_event_and_in_my_code(machine, db):
    output("demo", "--db", db)
    with hoofprint.open_log(db) as log:
        first = next(event.seq for event in log.events() if event.type == "victim_marked")
    with pytest.raises(AssertionError) as failure:
        machine.check_log(db)
    assert f"with event {first}," in failure.value.__notes__[0]
    assert [entry.name for entry in failure.traceback[1:-1]] == ["check_log"]
    assert ClusterMachine.check_log(db)["preemptions for a guarantee"]
