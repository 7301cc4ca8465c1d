"""Observing another scheduler, and pausing our own."""

import pytest
from msgspec.structs import replace

import hoofprint
from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import SECOND
from hoofprint.projections.invariants import check_event
from hoofprint.projections.state import INITIAL, fold
from hoofprint.scheduler.effects import effects_of
from hoofprint.scheduler.scheduler import Scheduler
from tests import observed
from tests.running import apply, output
from tests.scheduler.driving import run


def events_of(*commands):
    return run(Scheduler(INITIAL), map(parse_command, commands))


def times(events, kind):
    return [event.at // SECOND for event in events if event.type == kind]


def test_an_observed_log_decides_nothing_and_refuses_nothing(db):
    events = events_of(*observed.COMMANDS)
    assert times(events, "ask_allocated") == [70, 161]  # the first is over its queue's maximum
    assert [e.queue for e in events if e.type == "app_placed"] == ["root.lab", "root.@recovery@"]
    (mark,) = (event for event in events if event.type == "victim_marked")
    assert (mark.kind, mark.key, mark.preemptor.key) == ("observed", "etl-1", "web-1")
    assert not any(effect.action == "start" or effect.confirm for effect in effects_of(events))
    assert apply(db, *observed.COMMANDS).exit_code == 0
    output("audit", "--redecide", "--db", db)


def test_a_decision_in_an_observed_log_is_illegal():
    events = events_of(*observed.COMMANDS)
    start = [event for event in events if event.type == "ask_allocated"][-1]
    forged = replace(start, recovered=False)
    assert "mode is observe" in check_event(fold(events[: start.seq - 1]), forged)


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({"mode": "observe"}, {"mode": "decide"}, "observes another"),
        ({"mode": "pause"}, {"mode": "observe"}, "this log decides"),
        ({"mode": "pause", "cluster": "a"}, {"mode": "decide", "cluster": "b"}, "another cluster"),
    ],
)
def test_a_log_keeps_its_kind_and_its_cluster(first, second, words):
    with hoofprint.open_log() as log:
        outcomes = log.apply({"op": "mode", **fields} for fields in (first, second)).outcomes
    assert outcomes[0].accepted and words in outcomes[1].rejection


def test_a_pause_holds_back_decisions_and_timers(db):
    commands = [
        *observed.COMMANDS[1:4],
        observed.ask(10, "etl", 1),
        {"at": 20, "op": "release", "app": "etl"},
        {"at": 21, "op": "mode", "mode": "pause"},
        {"at": 22, "op": "add_app", "app": "web", "user": "bo", "queue": "root.lab"},
        observed.ask(22, "web", 1),
        {"at": 99, "op": "mode", "mode": "decide"},
        {"at": 200, "op": "tick"},
    ]
    events = events_of(*commands)
    assert times(events, "ask_allocated") == [10, 99]
    assert [e.at // SECOND for e in events if vars(e).get("state") == "Completed"] == [99]
    apply(db, *commands)
    output("audit", "--redecide", "--db", db)
