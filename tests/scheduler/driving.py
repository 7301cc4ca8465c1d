"""Drives a scheduler without a store."""

from functools import cache
from itertools import chain, groupby
from random import Random
from typing import get_args

from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.commands import parse_command
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.choices import Choices
from hoofprint.testing.script import Script, play
from tests import observed
from tests.scheduler import amended

_FRUITFUL_SEEDS = (86, 73, 13, 12, 11, 9, 6, 1)  # only a short cut
_TELLING_FIELDS = {
    "victim_marked": "kind",
    "swap_undone": "why",
    "release_demanded": "why",
    "reservation_ended": "why",
    "ask_resized": "state",
    "allocation_released": "reason",
}


def seeded_history(seed, steps=50, *, filters=False):
    """As the strategy `histories` gives, but several times as fast."""
    choices, scheduler, history = Choices(Random(seed).randrange), Scheduler(INITIAL), []
    for batch in Script.begin(choices, None, filters=filters).batches(choices, scheduler, steps):
        play(scheduler, batch)
        history += batch
    return history


@cache
def varied_histories():
    """A few that together lead to every type of event, for every reason that it can give."""
    missing = {(name, None) for name in EVENT_TYPES.keys() - _TELLING_FIELDS.keys()} | {
        (name, value)
        for name, field in _TELLING_FIELDS.items()
        for value in get_args(EVENT_TYPES[name].model_fields[field].annotation)
    }
    histories = []
    seeded = map(seeded_history, (*_FRUITFUL_SEEDS, *range(200)))
    for history in chain([observed.COMMANDS, amended.COMMANDS], seeded):
        events = run(Scheduler(INITIAL), map(parse_command, history))
        if new := missing & {(e.type, vars(e).get(_TELLING_FIELDS.get(e.type))) for e in events}:
            histories.append(history)
            missing -= new
        if not missing:
            return histories
    raise AssertionError(f"no history leads to {missing}")


def run(scheduler, commands):
    events = []
    for at, batch in groupby(commands, key=lambda command: command.at):
        for fired in scheduler.advance(at):
            events += fired
        events += scheduler.decide(batch, at, "test")[0]
    return events
