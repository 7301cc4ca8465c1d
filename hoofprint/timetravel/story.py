"""The life of an application, ask, node, queue or user, with the causes of what befell it."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from heapq import merge
from typing import NamedTuple

from hoofprint.configuration.revisions import limit_fields, queue_fields
from hoofprint.domain import events as ev
from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.lifecycle import ENDED
from hoofprint.domain.settings import DEFAULT_PARTITION, WILDCARD
from hoofprint.eventstore import EventStore
from hoofprint.output.diff.records import Change, Fields, compare
from hoofprint.query.names import UnknownName, check_partition
from hoofprint.query.search import (
    INTRODUCTIONS,
    NOUNS,
    EventFilter,
    Kind,
    find_events,
    names_in,
    partitions_of,
    quoted,
    recent_names,
)

_PAGE = 128
# A queue or a user has too many asks for each to be told.
_MILESTONES = (
    *("command_rejected", "app_placed", "app_rejected", "app_state_changed", "app_removed"),
    *("app_regrouped", "victim_marked", "placeholder_timer_fired"),
)
_TYPES: dict[Kind, tuple[str, ...]] = {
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


class Subject(NamedTuple):
    kind: Kind
    name: str
    partition: str


class Entry(NamedTuple):
    event: ev.Event
    life: int  # names are reused; this counts from 1
    change: Change | None = None  # what a new configuration did to the subject


def find_subjects(
    store: EventStore,
    name: str,
    upto: int | None = None,
    kind: Kind | None = None,
    partition: str | None = None,
) -> list[Subject]:
    """Everything that has had this name, the likeliest first. Raises if nothing has."""
    kinds = [kind] if kind else list(NOUNS)
    found = _introduced(store, name, upto, kinds) or _refused(store, name, upto, kinds)
    if partition is not None:
        check_partition(store, partition)
        found = {subject for subject in found if subject.partition == partition}
    if not found:
        what = NOUNS[kind] if kind else "application, ask, node, queue or user"
        where = "" if partition is None else f" in partition {partition}"
        raise UnknownName(f"{what}{where} named", name, recent_names(store, kinds, upto) - {name})
    return sorted(found, key=lambda s: (s.partition != DEFAULT_PARTITION, kinds.index(s.kind), s))


def _introduced(store: EventStore, name: str, upto: int | None, kinds: list[Kind]) -> set[Subject]:
    types = {type_ for kind in kinds for type_ in INTRODUCTIONS[kind]}
    path = name.lower()
    found = set()
    for event in store.events(0, upto, types=types, containing={quoted(name), quoted(path)}):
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


def _refused(store: EventStore, name: str, upto: int | None, kinds: list[Kind]) -> set[Subject]:
    """Things that never came to be. Their story says why."""
    return {
        Subject(kind, name, *partitions_of(event))
        for event in store.events(0, upto, types=["command_rejected"], containing=[quoted(name)])
        for kind in kinds
        if name in names_in(event, kind)
    }


class Story:
    """Iterate it for the entries, oldest first; then `because` knows what is told already."""

    def __init__(
        self, store: EventStore, subject: Subject, after: int = 0, upto: int | None = None
    ) -> None:
        self.subject = subject
        self.upto = store.head().seq if upto is None else upto
        self._store = store
        self._after = after
        self._told = array("q")
        # Causes lie close together, and a query costs as much as decoding a page.
        self._page = lru_cache(16)(lambda n: list(store.events(n * _PAGE, (n + 1) * _PAGE)))

    def __iter__(self) -> Iterator[Entry]:
        self._told = array("q")
        for entry in self._entries():
            if entry.event.seq > self._after:
                self._told.append(entry.event.seq)
                yield entry

    def because(self, entry: Entry) -> list[ev.Event]:
        """The chain of causes from outside the story, nearest first."""
        chain: list[ev.Event] = []
        event = entry.event
        while self._needs_cause(event) and (cause := event.cause):
            # Only a forged log has a cause that is not earlier.
            if not 0 < cause < event.seq or self._is_told(cause):
                break
            page, place = divmod(cause - 1, _PAGE)
            chain.append(event := self._page(page)[place])
        return chain

    def _needs_cause(self, event: ev.Event) -> bool:
        if isinstance(event, ev.ReservationEnded):
            return event.why not in ("allocated", "swapped")
        if isinstance(event, ev.AppStateChanged) and self.subject.kind in _TYPES:
            return event.state not in ("Running", "Completed")
        return event.type not in _SELF_EXPLAINING

    def _is_told(self, seq: int) -> bool:
        index = bisect_left(self._told, seq)
        return index < len(self._told) and self._told[index] == seq

    def _entries(self) -> Iterator[Entry]:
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
                    yield Entry(event, max(lives, 1), compare(before, settings))
                continue
            if self._begins_life(event):
                lives, exists = lives + 1, True
            elif isinstance(event, ev.QueueRemoved) and event.queue == self.subject.name:
                exists = False
            yield Entry(event, max(lives, 1))

    def _events(self) -> Iterator[ev.Event]:
        kind, name, partition = self.subject
        wanted = EventFilter.about(kind, name, partition, _TYPES.get(kind, ()))
        events = find_events(self._store, wanted, 0, self.upto)
        if kind not in _TYPES:
            return events
        configurations = self._store.events(0, self.upto, types=["configured"])
        return merge(filter(_is_milestone, events), configurations, key=lambda event: event.seq)

    def _begins_life(self, event: ev.Event) -> bool:
        kind, name, _ = self.subject
        if kind == "user" or (isinstance(event, ev.ForeignAllocated) and event.previous):
            return False
        return event.type in INTRODUCTIONS[kind] and name in names_in(event, kind)

    def _settings(self, event: ev.Configured) -> Fields | None:
        """A queue's settings, or None if it is left out; or the limits that a user falls under."""
        kind, name, partition = self.subject
        queues = event.partitions[partition].queues if partition in event.partitions else {}
        if kind == "queue":
            return queue_fields(queues[name]) if name in queues else None
        return {
            field: value
            for path, queue in queues.items()
            if (limit := queue.user_limits.get(name) or queue.user_limits.get(WILDCARD))
            for field, value in limit_fields(limit, f"in {path}").items()
        }


def _is_milestone(event: ev.Event) -> bool:
    if not isinstance(event, ev.AppStateChanged):
        return True
    return event.state == "Running" or (event.state in ENDED and event.previous not in ENDED)
