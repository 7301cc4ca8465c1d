"""True events of every type, each with the state before it."""

from functools import cache
from itertools import accumulate

from hoofprint.domain.commands import parse_command
from hoofprint.projections.invariants import Inspector
from hoofprint.projections.state import INITIAL, evolve
from hoofprint.scheduler.scheduler import Scheduler
from tests import scenarios
from tests.scheduler.driving import run

SCENARIOS = (
    "config/removed-parent-waits-for-dynamic-children",
    "core/backoff-pauses-an-application",
    "core/foreign-allocation-occupies-only-its-node",
    "corrected/application-removed-during-a-move",
    "corrected/leftover-placeholder-returns-to-the-group",
    "corrected/preemption-guarantee-holds-when-one-queue-name-starts-another",
    "corrected/regrouped-application-takes-its-usage-along",
    "gangs/repeated-confirmations-change-nothing",
    "placement/guaranteed-tag-weighs-in-queue-order",
    "preemption/default-delay-is-thirty-seconds",
    "preemption/required-node-preempts-at-once-past-every-policy",
    "quota/growing-an-allocation-past-max-arms-the-timer",
    "quota/removing-the-delay-cancels-the-timer",
    "reservations/removed-node-sends-the-ask-to-reserve-another",
)


@cache
def events_of(name):
    return run(Scheduler(INITIAL), scenarios.load(scenarios.FOLDER / f"{name}.yaml")[0])


def decided(*commands):
    return run(Scheduler(INITIAL), [parse_command({"at": 0} | command) for command in commands])


@cache
def steps():
    logs = map(events_of, SCENARIOS)
    return [
        step
        for events in logs
        for step in zip(accumulate(events, evolve, initial=INITIAL), events, strict=False)
    ]


def changed(event, **fields):
    return event.model_copy(update=fields)


def first_problem(events):
    """The type of the first event that an inspector refuses, and why. They are numbered anew."""
    inspector = Inspector()
    for seq, event in enumerate(events, 1):
        cause = event.cause and min(event.cause, seq - 1)
        if problem := inspector.inspect(changed(event, seq=seq, cause=cause)):
            return f"{event.type}: {problem}"
    return None
