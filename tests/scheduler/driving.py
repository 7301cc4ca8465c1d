"""Drives a scheduler without a store."""

from itertools import groupby
from random import Random

from hoofprint.testing.dice import Dice
from hoofprint.testing.script import write_history


def seeded_history(seed, steps=50):
    """As the strategy `histories` gives, but several times as fast."""
    return write_history(Dice(Random(seed).randrange), None, steps)


def run(scheduler, commands):
    events = []
    for at, batch in groupby(commands, key=lambda command: command.at):
        for fired in scheduler.advance(at):
            events += fired
        events += scheduler.decide(batch, at, "test")[0]
    return events
