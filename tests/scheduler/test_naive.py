"""The cache only saves work: the real scheduler writes the same events as the naive one.

HOOFPRINT_HISTORIES=5000 runs that many histories.
"""

import json
import os
from itertools import groupby, zip_longest
from random import Random

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import SECOND
from hoofprint.projections.invariants import Inspector
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.checker import Checker
from hoofprint.testing.shrinking import shrink
from tests.scheduler.driving import run, seeded_history
from tests.scheduler.naive import NaiveScheduler
from tests.sending import app, ask, at, configure, node, release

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


@pytest.mark.parametrize("part", range(PARTS))
def test_histories_with_filters_lead_to_the_same_events(part):
    for seed in range(part, HISTORIES // 3, PARTS):
        assert_same_events(seeded_history(seed, filters=True))


def test_histories_with_filters_keep_the_state_machines_promises():
    for seed in range(HISTORIES // 20):
        checker = Checker(lambda *_: None)
        for batch in batches_of(seeded_history(seed, steps=40, filters=True)):
            checker.play(batch)
        checker.finish()


def test_histories_with_pauses_lead_to_the_same_legal_events():
    for seed in range(HISTORIES // 12):
        random, history = Random(seed), []
        for batch in batches_of(seeded_history(seed, filters=True)):
            if mode := random.choice(("pause", "decide", "decide", *[None] * 6)):
                history.append({"at": batch[0]["at"], "op": "mode", "mode": mode})
            history += batch
        assert_same_events(history)
        events = run(Scheduler(INITIAL), map(parse_command, history))
        assert next(filter(None, map(Inspector().inspect, events)), None) is None


def take_every_short_cut(monkeypatch):
    for constant, value in [
        ("step._FAILURES_BEFORE_SUMMARY", 0),
        ("cache.node_order._SHORTEST_TO_SPLIT", 1),
        ("cache.queue_order._WALKED_PER_SORTED", 0),
        ("cache.attribute_index.FEW", 3),
        ("neighbours.FEW", 1),
    ]:
        monkeypatch.setattr(f"hoofprint.scheduler.{constant}", value)


@pytest.mark.parametrize("filters", [False, True])
def test_the_short_cuts_of_a_large_cluster_lead_to_the_same_events(monkeypatch, filters):
    take_every_short_cut(monkeypatch)
    for seed in range(HISTORIES // 5):
        assert_same_events(seeded_history(1000 + seed, filters=filters))


@pytest.mark.parametrize(
    "relief",
    [
        release("j", "first"),
        node("n3", 4) | {"attributes": {"zone": "b"}},
        node("n3", 4),
        {"op": "update_node", "node": "n2", "attributes": {"zone": "b"}},
        {"op": "amend", "key": "first", "facts": {}},
    ],
)
def test_an_ask_that_every_domain_shuts_out_starts_when_one_opens(relief):
    facts = {"anti_affinity": [{"topology": "zone", "selector": [{"key": "a", "values": ["b"]}]}]}
    nodes = (node(name, 4) | {"attributes": {"zone": "a"}} for name in ("n1", "n2"))
    history = [
        *at(0, configure(), *nodes, app("j"), ask("j", "first", 1, facts={"labels": {"a": "b"}})),
        *at(1, ask("j", "second", 1, facts=facts)),
        *at(10, relief),
    ]
    events = run(Scheduler(INITIAL), map(parse_command, history))
    starts = {event.key: event.at // SECOND for event in events if event.type == "ask_allocated"}
    assert starts == {"first": 0, "second": 10}


def batches_of(history):
    return [list(batch) for _, batch in groupby(history, lambda command: command["at"])]
