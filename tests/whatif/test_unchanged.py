"""On a log that hoofprint decided, changing nothing changes nothing."""

import random

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import parse_instant
from hoofprint.eventstore import memory_store
from hoofprint.projections.state import INITIAL
from hoofprint.query.scope import find_scope
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.choices import Choices
from hoofprint.testing.script import Script
from hoofprint.whatif.changes import Changes, Copies
from hoofprint.whatif.comparison import what_if
from hoofprint.whatif.recording import Recording
from hoofprint.whatif.replay import replay

SEEDS = range(6)
MOVES = ("ask_allocated", "swap_completed", "victim_marked", "allocation_released", "ask_withdrawn")


def write_history(store, seed):
    """Every other one starts under the first version of the rules, and is upgraded half way."""
    choices = Choices(random.Random(seed).randrange)
    script = Script.begin(choices, None, filters=seed % 4 == 0)
    scheduler = Scheduler(INITIAL, 1) if seed % 2 else Scheduler(INITIAL)
    batch, events = script.opening, []
    for step in range(50):
        if step == 25:
            scheduler = Scheduler(scheduler.state)
        now = parse_instant(batch[0]["at"])
        events += (event for fired in scheduler.advance(now) for event in fired)
        events += scheduler.decide(map(parse_command, batch), now, "tester")[0]
        batch = script.next_batch(choices, scheduler)
    store.append(events, store.head())
    return events


def moves(events, partition):
    """A name that is used again may gain a suffix."""
    return [
        (e.at, e.type, e.key.partition("#")[0], getattr(e, "node", None), e.rules)
        for e in events
        if e.type in MOVES and e.partition == partition
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_ask_starts_and_ends_when_and_where_it_did(seed):
    with memory_store() as store:
        recorded, replayed = write_history(store, seed), []
        partition = next(iter(recorded[0].partitions))
        scope = find_scope(store, partition=partition)

        replay(Recording(scope, keep_jobs=False), Changes(), lambda e, _: replayed.extend(e))

        assert moves(replayed, partition) == moves(recorded, partition)
        third = len(recorded) // 3
        for start, end in ((str(third), None), (None, str(2 * third))):
            comparison = what_if(find_scope(store, start, end, partition))
            assert comparison.total.whatif == comparison.total.recorded
            assert not comparison.differs


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_with_other_nodes_the_same_applications_are_replayed(seed):
    with memory_store() as store:
        recorded = write_history(store, seed)
        partition = next(iter(recorded[0].partitions))
        own = [e for e in recorded if getattr(e, "partition", None) == partition]
        node = next(e.node for e in own if e.type == "node_added")
        apps = [e.app for e in own if e.type == "app_submitted"]

        for changes in Changes(copy_nodes=(Copies(2, node),)), Changes(remove_nodes=(node,)):
            scope = find_scope(store, partition=partition)
            assert what_if(scope, changes, app=apps[-1]).total.whatif.jobs == len(apps)
