"""Drives a scheduler without a store."""

from itertools import groupby


def run(scheduler, commands):
    events = []
    for at, batch in groupby(commands, key=lambda command: command.at):
        for fired in scheduler.advance(at):
            events += fired
        events += scheduler.decide(batch, at, "test")[0]
    return events
