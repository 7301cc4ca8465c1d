"""Drives a scheduler without a store."""

from itertools import groupby
from random import Random

from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.dice import Dice
from hoofprint.testing.script import Script, play
from projections.state import INITIAL


def seeded_history(seed, steps=50):
    """As the strategy `histories` gives, but several times as fast."""
    dice, scheduler, history = Dice(Random(seed).randrange), Scheduler(INITIAL), []
    for batch in Script.begin(dice, None).batches(dice, scheduler, steps):
        play(scheduler, batch)
        history += batch
    return history


def run(scheduler, commands):
    events = []
    for at, batch in groupby(commands, key=lambda command: command.at):
        for fired in scheduler.advance(at):
            events += fired
        events += scheduler.decide(batch, at, "test")[0]
    return events
