"""The cache only saves work: the real scheduler writes the same events as the naive one.

HOOFPRINT_HISTORIES=5000 runs that many histories.
"""

import json
import os
from itertools import zip_longest

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.shrinking import shrink
from tests.scheduler.driving import run, seeded_history
from tests.scheduler.naive import NaiveScheduler

HISTORIES = int(os.environ.get("HOOFPRINT_HISTORIES", 40))
PARTS = 4


def first_difference(history):
    commands = [parse_command(command) for command in history]
    fast, naive = run(Scheduler(INITIAL), commands), run(NaiveScheduler(INITIAL), commands)
    return next((pair for pair in zip_longest(fast, naive) if pair[0] != pair[1]), None)


def assert_same_events(history):
    if first_difference(history):
        history = shrink(history, first_difference)
        fast, naive = first_difference(history)
        lines = "\n".join(map(json.dumps, history))
        pytest.fail(f"{lines}\n\nfast:  {fast!r}\nnaive: {naive!r}", pytrace=False)


@pytest.mark.parametrize("part", range(PARTS))
def test_random_histories_lead_to_the_same_events(part):
    for seed in range(part, HISTORIES, PARTS):
        assert_same_events(seeded_history(seed))
