"""The life of an application, ask, node, queue or user, with the causes of its events."""

from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import merge
from itertools import islice
from typing import NamedTuple

from hoofprint.configuration.revisions import limit_fields, queue_fields
from hoofprint.domain import events as ev
from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.lifecycle import ENDED
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.eventstore import EventStore
from hoofprint.output.diff.records import Change, Fields, compare
from hoofprint.output.events import ShownEvent
from hoofprint.query.moments import find_period
from hoofprint.query.names import UnknownName, check_partition
from hoofprint.query.search import (
    INTRODUCTIONS,
    NOUNS,
    EventFilter,
    Kind,
    ask_key,
    find_events,
    names_in,
    partitions_of,
    quoted,
    recent_names,
)
from hoofprint.scheduler.limits import user_limit
from hoofprint.timetravel.answers import Story, StoryEntry, Subject
from hoofprint.timetravel.provenance import provenance_between

_PAGE = 128
# A queue or a user has too many asks for each to be told.
_MILESTONES = (
    *("command_rejected", "app_placed", "app_rejected", "app_state_changed", "app_removed"),
    *("app_regrouped", "victim_marked", "placeholder_timer_fired"),
)
MILESTONE_TYPES: dict[Kind, tuple[str, ...]] = {
    "user": _MILESTONES,
    "queue": (
        *_MILESTONES,
        *(name for name, kind in EVENT_TYPES.items() if issubclass(kind, ev.QueueEvent)),
    ),
}
# Their cause is only the arrival of their own ask or application, or the end of their batch.
_SELF_EXPLAINING = frozenset(
    {
        *("app_placed", "app_rejected", "ask_allocated", "node_reserved", "swap_started"),
        *("attempts_started", "queue_removed"),
    }
)


class _Entry(NamedTuple):
    event: ev.Event
    life: int
    change: Change | None = None


def find_story(
    store: EventStore,
    name: str,
    start: str | None = None,
    end: str | None = None,
    *,
    kind: Kind | None = None,
    partition: str | None = None,
) -> "StoryReader":
    period = find_period(store, start, end)
    subject, *others = find_subjects(store, name, period.upto, kind, partition)
    return StoryReader(store, subject, period.after, period.upto, others)


def find_subjects(
    store: EventStore,
    name: str,
    at: int,
    kind: Kind | None = None,
    partition: str | None = None,
) -> list[Subject]:
    """Everything that has had this name, the likeliest first. Raises if nothing has.

    NAMESPACE/NAME is the latest pod of that name at event `at`.
    """
    kinds = [kind] if kind else list(NOUNS)
    if "ask" in kinds:
        name = ask_key(store, name, partition, at)
    found = _introduced(store, name, kinds) or _refused(store, name, kinds)
    if partition is not None:
        check_partition(store, partition)
        found = {subject for subject in found if subject.partition == partition}
    if not found:
        what = NOUNS[kind] if kind else "application, ask, node, queue or user"
        where = "" if partition is None else f" in partition {partition}"
        raise UnknownName(f"{what}{where} named", name, recent_names(store, kinds) - {name})
    return sorted(
        found, key=lambda s: (s.partition != DEFAULT_PARTITION, kinds.index(s.kind), s.partition)
    )


def _introduced(store: EventStore, name: str, kinds: list[Kind]) -> set[Subject]:
    types = {type_ for kind in kinds for type_ in INTRODUCTIONS[kind]}
    path = name.lower()
    found = set()
    for event in store.events(types=types, containing={quoted(name), quoted(path)}):
        if isinstance(event, ev.Configured):
            found |= {
                Subject("queue", path, n) for n, p in event.partitions.items() if path in p.queues
            }
            continue
        for kind in kinds:
            spelled = path if kind == "queue" else name
            if event.type in INTRODUCTIONS[kind] and spelled in names_in(event, kind):
                found.add(Subject(kind, spelled, *partitions_of(event)))
    return found


def _refused(store: EventStore, name: str, kinds: list[Kind]) -> set[Subject]:
    """Things that never came to be. Their story says why."""
    return {
        Subject(kind, name, *partitions_of(event))
        for event in store.events(types=["command_rejected"], containing=[quoted(name)])
        for kind in kinds
        if name in names_in(event, kind)
    }


class StoryReader:
    """`heading`, and a stream of entries, oldest first."""

    def __init__(
        self,
        store: EventStore,
        subject: Subject,
        after: int,
        upto: int,
        others: Sequence[Subject] = (),
    ) -> None:
        basis = provenance_between(store, after, upto)
        self.heading = Story(subject.kind, subject.name, subject.partition, list(others), basis)
        self.subject = subject
        self.upto = upto
        self._store = store
        self._after = after
        self._told = array("q")
        # Causes lie close together, and a query costs as much as decoding a page.
        self._page = lru_cache(16)(lambda n: list(store.events(n * _PAGE, (n + 1) * _PAGE)))

    def __iter__(self) -> Iterator[StoryEntry]:
        return map(self._with_causes, self._in_period())

    def abridged(self, opening: int, closing: int) -> Iterator[StoryEntry | int]:
        """The first and the last entries. Between them comes the number of those left out."""
        entries = self._in_period()
        yield from map(self._with_causes, islice(entries, opening))
        last = deque(enumerate(entries), closing)
        if last and (skipped := last[0][0]):
            yield skipped
        yield from (self._with_causes(entry) for _, entry in last)

    def _in_period(self) -> Iterator[_Entry]:
        self._told = array("q")
        for entry in self._entries():
            if entry.event.seq > self._after:
                self._told.append(entry.event.seq)
                yield entry

    def _with_causes(self, entry: _Entry) -> StoryEntry:
        chain: list[ShownEvent] = []
        event = entry.event
        while self._needs_cause(event) and (cause := event.cause):
            # Only a forged log has a cause that is not earlier.
            if not 0 < cause < event.seq or self._is_told(cause):
                break
            page, place = divmod(cause - 1, _PAGE)
            chain.append(ShownEvent(event := self._page(page)[place]))
        return StoryEntry(entry.life, ShownEvent(entry.event), chain, entry.change)

    def _needs_cause(self, event: ev.Event) -> bool:
        if isinstance(event, ev.ReservationEnded):
            return event.why not in ("allocated", "swapped")
        if isinstance(event, ev.AppStateChanged) and self.subject.kind in MILESTONE_TYPES:
            return event.state not in ("Running", "Completed")
        return event.type not in _SELF_EXPLAINING

    def _is_told(self, seq: int) -> bool:
        index = bisect_left(self._told, seq)
        return index < len(self._told) and self._told[index] == seq

    def _entries(self) -> Iterator[_Entry]:
        kind = self.subject.kind
        lives, exists = 0, False  # whether the queue does
        settings: Fields | None = None if kind == "queue" else {}
        for event in self._events():
            if isinstance(event, ev.Configured):
                before, settings = settings, self._settings(event)
                if kind == "queue" and settings is not None and not exists:
                    lives, exists = lives + 1, True
                exists &= self.subject.partition in event.partitions
                if before != settings:
                    yield _Entry(event, max(lives, 1), compare(before, settings))
                continue
            if self._begins_life(event):
                lives, exists = lives + 1, True
            elif isinstance(event, ev.QueueRemoved) and event.queue == self.subject.name:
                exists = False
            yield _Entry(event, max(lives, 1))

    def _events(self) -> Iterator[ev.Event]:
        kind, name, partition = self.subject.kind, self.subject.name, self.subject.partition
        wanted = EventFilter.about(kind, name, partition, MILESTONE_TYPES.get(kind, ()))
        events = find_events(self._store, wanted, 0, self.upto)
        if kind not in MILESTONE_TYPES:
            return events
        configurations = self._store.events(0, self.upto, types=["configured"])
        return merge(filter(is_milestone, events), configurations, key=lambda event: event.seq)

    def _begins_life(self, event: ev.Event) -> bool:
        kind, name = self.subject.kind, self.subject.name
        if kind == "user" or (isinstance(event, ev.ForeignAllocated) and event.previous):
            return False
        return event.type in INTRODUCTIONS[kind] and name in names_in(event, kind)

    def _settings(self, event: ev.Configured) -> Fields | None:
        """A queue's settings, or None if it is left out; or the limits that a user falls under."""
        kind, name, partition = self.subject.kind, self.subject.name, self.subject.partition
        queues = event.partitions[partition].queues if partition in event.partitions else {}
        if kind == "queue":
            return queue_fields(queues[name]) if name in queues else None
        return {
            field: value
            for path, queue in queues.items()
            if (limit := user_limit(queue, name))
            for field, value in limit_fields(limit, f"in {path}").items()
        }


def is_milestone(event: ev.Event) -> bool:
    if not isinstance(event, ev.AppStateChanged):
        return True
    return event.state == "Running" or (event.state in ENDED and event.previous not in ENDED)
