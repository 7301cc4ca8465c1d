"""What only the other events of a batch can show to be wrong."""

import pytest

from tests.projections.invariants.samples import (
    SCENARIOS,
    changed,
    decided,
    events_of,
    first_problem,
)


def log_with(kind):
    """A copy of a log, and the index of its first event of that type."""
    for events in map(events_of, SCENARIOS):
        for index, event in enumerate(events):
            if event.type == kind:
                return list(events), index
    raise LookupError(kind)


@pytest.mark.parametrize("name", SCENARIOS)
def test_true_logs_pass(name):
    assert first_problem(events_of(name)) is None


@pytest.mark.parametrize(
    ("kind", "fields", "problem"),
    [
        ("app_submitted", {"user": "eve"}, "app_placed: no command calls for it"),
        ("ask_allocated", {"recovered": True}, "ask_allocated: no command calls for it"),
        ("allocation_released", {"reason": "TIMEOUT"}, "allocation_released: no command"),
        ("swap_completed", {"group": "stranger"}, "swap_completed: it "),
        ("app_placed", {"rules": 1}, "app_placed: its time or rules version"),
        ("app_submitted", {"last": True}, "has no outcome"),
        ("ask_added", {"last": True}, "is New, but has asks"),
    ],
)
def test_a_changed_event(kind, fields, problem):
    events, index = log_with(kind)
    events[index] = changed(events[index], **fields)
    assert problem in first_problem(events)


@pytest.mark.parametrize(
    ("kind", "problem"),
    [
        ("release_received", "no command calls for it"),
        ("app_removal_requested", "no command calls for it"),
        ("node_removal_requested", "no command calls for it"),
        ("node_removed", "has no outcome"),
        ("swap_completed", "is in a swap that its other end does not know"),
        ("queue_draining", "does not have the settings of the configuration in force"),
        ("quota_timer_fired", None),  # a timer that is late is for deciding again to find
    ],
)
def test_a_dropped_event(kind, problem):
    events, index = log_with(kind)
    end = next(event.seq for event in events[index:] if event.last)
    del events[end:], events[index]
    events[-1] = changed(events[-1], last=True)
    found = first_problem(events)
    assert problem in found if problem else found is None


def test_a_confirmation_releases_only_what_it_names():
    events, index = log_with("swap_completed")
    events[index - 2] = changed(events[index - 2], key="stranger")
    assert first_problem(events) == "allocation_released: no command calls for it"


@pytest.mark.parametrize("side", ["claimant", "donor"])
def test_the_evidence_against_a_victim_must_be_true(side):
    events, index = log_with("victim_marked")
    figures = changed(getattr(events[index], side), allocated={"vcore": 1})
    events[index] = changed(events[index], **{side: figures})
    assert "victim_marked: its figures" in first_problem(events)


def test_a_partition_goes_exactly_when_it_is_left_out():
    def configure(*names):
        partitions = ", ".join(f"{{name: {name}, queues: [{{name: root}}]}}" for name in names)
        return {"op": "configure", "config": f"partitions: [{partitions}]"}

    both, one, removal = decided(configure("a", "b"), configure("a"))
    assert first_problem([both, one, removal]) is None
    assert "no command calls" in first_problem([both, removal])
    assert "partition b is not configured" in first_problem([both, changed(one, last=True)])
