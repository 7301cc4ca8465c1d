"""Forged preemptions, and a forged use of held quota, which are legal in every other way."""

import pytest
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.commands import parse_command
from hoofprint.projections.invariants import Inspector, check_event
from hoofprint.projections.state import INITIAL, fold
from hoofprint.scheduler.scheduler import Scheduler
from tests import scenarios
from tests.scheduler.driving import run

COMMANDS, _ = scenarios.load(
    scenarios.FOLDER / "rules-2/freed-quota-is-held-for-the-preemptor.yaml"
)
EVENTS = run(Scheduler(INITIAL), COMMANDS)
MARK = next(event for event in EVENTS if isinstance(event, ev.VictimMarked))


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("{name: batch}", "{name: batch}", None),
        (
            "{name: batch}, {name: web, resources: {guaranteed: {vcore: 4}",
            "{name: batch, resources: {guaranteed: {vcore: 3}}}, "
            "{name: web, resources: {guaranteed: {vcore: 1}",
            "not that far over",
        ),
        (
            "{name: batch}",
            "{name: batch, properties: {priority.offset: 5}}",
            "priority of r2 protects",
        ),
        (
            "{name: batch}",
            "{name: batch, properties: {preemption.policy: disabled}}",
            "disabled in",
        ),
        ("{name: web,", "{name: web, properties: {preemption.policy: fence},", "fence at"),
        ("[{queues", "[{preemption: {enabled: false}, queues", "switched off"),
    ],
)
def test_a_victim_that_the_configuration_protects(old, new, problem):
    text = COMMANDS[0].config.replace(old, new, 1)
    (configured,) = run(
        Scheduler(INITIAL), [parse_command({"op": "configure", "at": 0, "config": text})]
    )
    found = check_event(fold([configured, *EVENTS[1 : MARK.seq - 1]]), MARK)
    assert problem in found if problem else found is None


@pytest.mark.parametrize(("rules", "problem"), [(1, None), (2, "held for a preemptor")])
def test_only_version_1_lets_a_replacement_take_held_quota(rules, problem):
    inspector = Inspector()
    events = (replace(event, rules=rules) for event in run(Scheduler(INITIAL, 1), COMMANDS))
    found = next(filter(None, map(inspector.inspect, events)), None)
    assert problem in found if problem else found is None
