import hashlib
import shutil
from pathlib import Path

import pytest

from hoofprint.engine.replay import replay
from hoofprint.eventstore import open_store
from hoofprint.query.search import EventFilter, find_events
from hoofprint.report.overview import building
from hoofprint.report.overview.building import Overview
from hoofprint.report.overview.cache import TABLES, cache_path, delete_cache
from hoofprint.report.overview.loads import find_configurations, find_loads, find_marks
from hoofprint.report.overview.names import find_ranges, search_names
from hoofprint.report.timeline import Steps
from hoofprint.timetravel.excerpts import events_about, find_excerpt
from hoofprint.timetravel.story import find_story
from tests.running import apply
from tests.server.servers import ask, cluster

MINUTE = 60_000_000


@pytest.fixture
def store(demo, db, monkeypatch):
    monkeypatch.setattr(building, "_BLOCK", 7)  # so that blocks end inside instants and batches
    with open_store(shutil.copy(demo, db)) as opened:
        yield opened


def built(store):
    overview = Overview(store)
    assert overview.extend(600).is_complete
    return overview


def contents(overview):
    return {table: overview.cache.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES}


@pytest.mark.parametrize("resource", ["vcore", "memory"])
def test_loads_equal_a_replay_of_every_second(store, resource):
    roots = {e.at: s.partitions["default"].queues["root"] for e, s in replay(store.events())}
    start, end = min(roots), max(roots)
    loads = find_loads(built(store), "default", resource, Steps(start, end, 7 * MINUTE))

    root, seconds = None, []
    for at in range(start, end, 1_000_000):
        root = roots.get(at, root)
        seconds.append(
            [total.get(resource, 0) for total in (root.allocated, root.pending, root.max)]
        )
    assert len(loads) == 18
    for step, load in enumerate(loads):
        used, waiting, capacity = zip(*seconds[step * 420 : (step + 1) * 420], strict=True)
        assert (load.used, load.waiting, load.capacity) == (max(used), max(waiting), max(capacity))
        assert load.mean == pytest.approx(sum(used) / len(used))


def test_marks_are_changes_and_preemptions(store):
    marks = find_marks(built(store), "default", 0, store.head().at)
    kinds = {"changed": "configured", "preempted": "victim_marked"}
    assert [(mark.kind, mark.seq, mark.count) for mark in marks] == [
        (kind, list(store.events(types=[name]))[-1].seq, 1) for kind, name in kinds.items()
    ]


def test_processes_that_take_turns_build_the_same_and_leave_the_log_alone(store, db):
    stored = hashlib.sha256(Path(db).read_bytes()).digest()
    whole = contents(built(store))
    delete_cache(db)
    builders, progress = [Overview(store), Overview(store)], []
    while not (coverage := builders[len(progress) // 2 % 2].extend(0)).is_complete:
        progress.append(coverage.seq)
    assert progress == list(range(7, store.head().seq, 7))
    assert contents(builders[0]) == whole
    assert hashlib.sha256(Path(db).read_bytes()).digest() == stored


def test_it_grows_with_the_log_and_is_dropped_when_the_log_is_another(db):
    def names():
        with open_store(db) as store:
            return [match.label for match in search_names(built(store), "KEY", 9)]

    apply(db, *(command | {"at": 1} for command in [*cluster(), ask("key-a")]))
    assert names() == ["key-a"]
    apply(db, ask("key-b", at=2))
    assert names() == ["key-b", "key-a"]
    for file in Path(db).parent.iterdir():
        file.unlink()
    apply(db, *(c | {"at": 1} for c in [*cluster(), ask("key-c"), ask("key-d"), ask("key-e")]))
    assert names() == ["key-e", "key-d", "key-c"]


def test_a_damaged_or_unwritable_cache_changes_nothing(store, db, monkeypatch):
    overview = built(store)
    whole = contents(overview)
    overview.cache.close()
    cache_path(db).write_bytes(b"not a database" * 999)
    assert contents(built(store)) == whole
    monkeypatch.setenv("XDG_CACHE_HOME", db)  # a file
    assert contents(built(store)) == whole


@pytest.mark.parametrize("blocks", [5, 99])
@pytest.mark.parametrize("name", ["train", "train-3", "node-2", "root", "root.web", "bo"])
def test_ranges_lose_no_event_and_an_excerpt_is_part_of_the_story(store, name, blocks):
    overview, story = Overview(store), find_story(store, name)
    coverage = [overview.extend(0) for _ in range(blocks)][-1]
    ranges = find_ranges(overview, story.subject, coverage)
    wanted = EventFilter.about(story.subject.kind, name, "default")
    assert list(events_about(store, story.subject, ranges)) == list(find_events(store, wanted))

    told = [(e.event.event.seq, e.change) for e in story if e.event.event.type != "slot_taken"]
    configurations = find_configurations(built(store))
    for each_way in (2, 999):
        excerpt = find_excerpt(store, story.subject, ranges, configurations, 120, each_way)
        shown = [(entry.event.event.seq, entry.change) for entry in excerpt.entries]
        first = told.index(shown[0])
        assert shown == told[first : first + len(shown)]
    assert shown == told
