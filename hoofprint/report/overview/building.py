"""Extends the overview as the log grows, a slice of time at once, so that no caller waits long."""

import time
from collections.abc import Iterator
from typing import Any

from hoofprint.domain import events as ev
from hoofprint.domain.settings import ROOT, lineage
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import GENESIS, EventStore
from hoofprint.output.answers import Answer
from hoofprint.projections.queues import Queue, reducer
from hoofprint.projections.state import IllegalEvent, State
from hoofprint.query.search import NOUNS, names_in, partitions_of
from hoofprint.report.overview.cache import TABLES, open_cache
from hoofprint.report.timeline import TIMELINE_TYPES

_BLOCK = 2000  # events
_MOVES_TOTALS = frozenset(TIMELINE_TYPES)


class Coverage(Answer, frozen=True):
    seq: int  # the overview's last event
    events: int  # in the log

    @property
    def is_complete(self) -> bool:
        return self.seq >= self.events


class Overview:
    """For one thread at a time. Several processes may share its file."""

    def __init__(self, store: EventStore) -> None:
        self.store = store
        self.cache = open_cache(store.location)
        self._summary: _Summary | None = None
        self._summary_hash = GENESIS

    def extend(self, budget_s: float) -> Coverage:
        """A log that no longer has the overview's last event, with its hash, is read anew."""
        events, deadline = self.store.head().seq, time.monotonic() + budget_s
        if (seq := self._valid_seq()) >= events:
            return Coverage(seq, events)
        with self.cache:
            self.cache.execute("BEGIN IMMEDIATE")
            if not (seq := self._valid_seq()):
                for table in TABLES:
                    self.cache.execute(f"DELETE FROM {table}")
            summary, self._summary = self._summary, None  # so that a failure leaves none
            if summary is None or self._summary_hash != self.store.hash_at(seq):
                summary = _Summary(self, state_at(self.store, seq))
            while seq < events:
                after, seq = seq, min(seq + _BLOCK, events)
                digest = self.store.hash_at(seq)  # read first, so that a rewind meanwhile is seen
                summary.add(self.store.events(after, seq))
                self.cache.execute(
                    "REPLACE INTO head (rowid, seq, hash) VALUES (1, ?, ?)", (seq, digest)
                )
                self._summary_hash = digest
                if time.monotonic() > deadline:
                    break
        self._summary = summary
        return Coverage(seq, events)

    def _valid_seq(self) -> int:
        seq, digest = self.cache.execute("SELECT seq, hash FROM head").fetchone() or (0, GENESIS)
        return int(seq) if self.store.hash_at(seq) == digest else 0


class _Summary:
    """Turns events into the cache's rows, going on from a state."""

    def __init__(self, overview: Overview, state: State) -> None:
        self._cache = overview.cache
        self._queues = {name: cluster.queues for name, cluster in state.partitions.items()}
        self._configuration = state.configuration.text if state.configuration else None
        self._latest: dict[str, dict[str, tuple[Any, ...]]] = {}  # rows of `levels`
        for partition, resource in self._cache.execute("SELECT * FROM resources").fetchall():
            self._latest.setdefault(partition, {})[resource] = self._cache.execute(
                "SELECT at, used, waiting, capacity, area FROM levels "
                "WHERE partition = ? AND resource = ? ORDER BY at DESC LIMIT 1",
                (partition, resource),
            ).fetchone()

    def add(self, events: Iterator[ev.Event]) -> None:
        block = list(events)
        write = self._cache.executemany
        write("REPLACE INTO levels VALUES (?, ?, ?, ?, ?, ?, ?)", list(self._levels(block)))
        known = [(name, kind) for name, kinds in self._latest.items() for kind in kinds]
        write("INSERT OR IGNORE INTO resources VALUES (?, ?)", known)
        write("INSERT INTO marks VALUES (?, ?, ?, ?, ?)", self._marks(block))
        write("INSERT INTO mentions VALUES (?, ?, ?, ?, ?)", _mentions(block))
        write("INSERT INTO labels VALUES (?, ?, ?, ?)", _labels(block))

    def _levels(self, block: list[ev.Event]) -> Iterator[tuple[Any, ...]]:
        """Only the last totals of an instant count, so a state that lasted no time is no peak."""
        now, touched = 0, set[str]()
        for event in block:
            if event.type in _MOVES_TOTALS:
                if event.at != now:
                    yield from self._changes(touched, now)
                    now, touched = event.at, set()
                touched.update(partitions_of(event))
                try:
                    self._queues = reducer.rebuild([event], self._queues)
                except LookupError:
                    raise IllegalEvent(event) from None
        yield from self._changes(touched, now)

    def _changes(self, partitions: set[str], now: int) -> Iterator[tuple[Any, ...]]:
        for name in partitions:
            root: Queue | None = self._queues.get(name, reducer.empty).get(ROOT)
            totals = (root.allocated, root.pending, root.max or {}) if root else ({}, {}, {})
            latest = self._latest.setdefault(name, {})
            for kind in set(latest).union(*totals):
                amounts = [float(total.get(kind, 0)) for total in totals]
                since, *before, area = latest.get(kind, (now, 0, 0, 0, 0))
                if amounts != before:
                    latest[kind] = (now, *amounts, area + before[0] * (now - since))
                    yield name, kind, *latest[kind]

    def _marks(self, block: list[ev.Event]) -> Iterator[tuple[Any, ...]]:
        for event in block:
            if type(event) is ev.Configured:
                changed = self._configuration not in (None, event.text)
                self._configuration = event.text
                yield "changed" if changed else "configured", event.at, event.seq, None, None
            elif type(event) is ev.VictimMarked:
                yield "preempted", event.at, event.seq, event.partition, None
            elif type(event) is ev.NodeRemoved:
                yield "lost", event.at, event.seq, event.partition, None
            elif type(event) is ev.GapReported:
                yield "gap", event.at, event.seq, None, event.until


def _mentions(block: list[ev.Event]) -> list[tuple[Any, ...]]:
    ranges: dict[tuple[str, str, str], list[int]] = {}
    for event in block:
        for partition in partitions_of(event):
            for kind in NOUNS:
                for name in names_in(event, kind):
                    if found := ranges.get(key := (name, kind, partition)):
                        found[1] = event.seq
                    else:
                        ranges[key] = [event.seq, event.seq]
    for (name, noun, partition), (first, last) in list(ranges.items()):
        if noun == "queue":  # its events are also those of its ancestors
            for path in lineage(name)[1:]:
                found = ranges.setdefault((path, noun, partition), [first, last])
                found[:] = min(found[0], first), max(found[1], last)
    return [(*key, *found) for key, found in sorted(ranges.items())]


def _labels(block: list[ev.Event]) -> Iterator[tuple[Any, ...]]:
    for event in block:
        if type(event) is ev.AskAdded and event.details and event.details.name:
            yield event.details.name, event.key, event.partition, event.seq
        elif type(event) is ev.ForeignAllocated and event.name:
            yield event.name, event.key, event.partition, event.seq
