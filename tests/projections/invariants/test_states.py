"""`check_state` is silent on true states, and speaks when any figure is wrong."""

import pytest
from immutables import Map
from msgspec.structs import replace

from hoofprint.projections.invariants import check_state, check_totals
from hoofprint.projections.state import evolve, fold
from hoofprint.projections.trackers import Level
from hoofprint.projections.workload import Reservation, Timer
from tests.audit.forging import COMMANDS
from tests.projections.invariants.samples import decided, steps

WRONG = {"vcore": 1}
NOBODY = Map({"nobody": None})


def test_true_states_pass():
    for before, event in steps():
        assert (check_state if event.last else check_totals)(evolve(before, event)) == []


@pytest.fixture(scope="module")
def state():
    return fold(decided(*COMMANDS))


def put(record, path, value):
    """A copy with `value` at the end of the path; `...` deletes what is there."""
    step, *rest = path
    if isinstance(record, Map | dict):
        entries = dict(record.items())
        entries[step] = put(record[step], rest, value) if rest else value
        return type(record)({key: entry for key, entry in entries.items() if entry is not ...})
    return replace(record, **{step: put(getattr(record, step), rest, value) if rest else value})


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("partition capacity", WRONG, "totals: capacity"),
        ("partition allocated", WRONG, "totals: allocated"),
        ("partition allocations", 9, "totals: allocations"),
        ("partition placeholders", 1, "totals: placeholders"),
        ("partition reservations", 1, "totals: reservations"),
        ("queues root allocated", WRONG, "queue root: allocated"),
        ("queues root max", WRONG, "queue root: max"),
        ("queues root slots", 9, "queue root: slots"),
        ("queues root children", NOBODY, "queue root: children"),
        ("queues root.lab pending", {"vcore": 0}, "queue root.lab: pending"),
        ("queues root.lab preempting", WRONG, "queue root.lab: preempting"),
        ("queues root.lab apps two", ..., "queue root.lab: apps"),
        ("queues root.lab apps two", False, "Running, but holds no slot"),
        ("queues root.lab state", "Draining", "is configured, but dynamic or Draining"),
        ("queues root.lab", ..., "queue root.lab is in use, but does not exist"),
        ("nodes n1 allocated", WRONG, "node n1: allocated"),
        ("nodes n1 available", WRONG, "node n1: available"),
        ("nodes n1 occupied", WRONG, "node n1: occupied"),
        ("nodes n1 asks", NOBODY, "node n1: asks"),
        ("nodes n1 reservations", ("two-1",), "node n1: reservations"),
        ("nodes n2", ..., "node n2 is in use"),
        ("workload apps two pending", WRONG, "application two: pending"),
        ("workload apps one allocated", WRONG, "application one: allocated"),
        ("workload apps two in_placeholders", WRONG, "application two: in_placeholders"),
        ("workload apps two peak", WRONG, "above its peak"),
        ("workload apps two state", "Completed", "Completed, but has asks"),
        ("workload apps two state_timer", Timer(1, 1), "has a deadline"),
        ("workload apps one state_timer", None, "has no deadline"),
        ("workload apps two placeholder_timer", Timer(1, 1), "holds no placeholder"),
        ("workload apps two group", "dev", "group dev in root: not tracked"),
        ("workload apps two", ..., "there is no application two"),
        ("workload asks two-1 resources", {"vcore": -1}, "not a positive amount"),
        ("workload asks two-1 releasing", "TIMEOUT", "releases: unconfirmed"),
        ("workload asks two-1 partner", "three-1", "its other end does not know"),
        ("workload asks two-1 reservation", Reservation(1, 1, "n1"), "node n1: reservations"),
        ("trackers users bo root usage", WRONG, "user bo in root: usage"),
        ("trackers users bo root applications", NOBODY, "user bo in root: applications"),
        ("trackers users bo root limited", True, "user bo in root: limited"),
        ("trackers users bo", ..., "user bo in root: not tracked"),
        ("trackers users eve", Map(), "an empty tracker is left behind"),
        ("trackers groups dev", Map({"root": Level({})}), "tracked without usage"),
    ],
)
def test_a_planted_fault_is_named(state, path, value, words):
    assert check_state(state) == []
    problems = check_state(put(state, ["partitions", "default", *path.split()], value))
    assert any(words in problem for problem in problems), problems


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *((total, WRONG) for total in ("allocated", "pending", "preempting", "max")),
        ("slots", 1),
        ("apps", Map({"nobody": False})),
        ("children", NOBODY),
    ],
)
def test_a_queue_without_applications_is_recounted_too(field, value):
    idle = fold(decided(COMMANDS[0]))
    problems = check_totals(
        put(idle, ["partitions", "default", "queues", "root.lab", field], value)
    )
    assert any(f"queue root.lab: {field}" in problem for problem in problems), problems
