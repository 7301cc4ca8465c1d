"""The part of a story that lies around one moment, at a cost that a long log does not raise."""

from collections.abc import Collection, Iterator, Sequence
from heapq import merge
from itertools import islice

from hoofprint.domain.events import Event, SlotTaken
from hoofprint.eventstore import EventStore
from hoofprint.output.answers import Answer
from hoofprint.query.search import EventFilter, scan_events
from hoofprint.timetravel.answers import StoryEntry, Subject
from hoofprint.timetravel.story import MILESTONE_TYPES, StoryReader, is_milestone

Ranges = Sequence[tuple[int, int]]
"""Pairs of `after` and `upto`, in order, between which all of a subject's events lie."""


class Excerpt(Answer, frozen=True):
    entries: list[StoryEntry]  # lives count from the first of these
    has_earlier: bool
    has_later: bool


def events_about(
    store: EventStore,
    subject: Subject,
    ranges: Ranges,
    after: int = 0,
    upto: int | None = None,
    *,
    types: Collection[str] = (),
    reverse: bool = False,
) -> Iterator[Event]:
    wanted = EventFilter.about(subject.kind, subject.name, subject.partition, types)
    for low, high in reversed(ranges) if reverse else ranges:
        low, high = max(low, after), high if upto is None else min(high, upto)
        if low < high:
            yield from scan_events(store, wanted, low, high, reverse=reverse)


def find_excerpt(
    store: EventStore,
    subject: Subject,
    ranges: Ranges,
    configurations: Sequence[int],
    seq: int,
    each_way: int,
) -> Excerpt:
    """Up to `each_way` events on each side of event `seq`, and the configurations among them."""
    types = MILESTONE_TYPES.get(subject.kind, ())

    def told(events: Iterator[Event]) -> list[Event]:
        wanted = (e for e in events if type(e) is not SlotTaken and (not types or is_milestone(e)))
        return list(islice(wanted, each_way + 1))

    earlier = told(events_about(store, subject, ranges, upto=seq, types=types, reverse=True))
    later = told(events_about(store, subject, ranges, seq, types=types))
    after = earlier.pop().seq if len(earlier) > each_way else 0
    upto = later.pop().seq if len(later) > each_way else None
    # The last configuration before the excerpt shows what the next one changed.
    opening = max((n for n in configurations if n <= after), default=0)
    among = [n for n in configurations if types and opening <= n and (upto is None or n < upto)]
    configured = (event for n in among for event in store.events(n - 1, n))
    events = merge(earlier[::-1] + later, configured, key=lambda event: event.seq)
    return Excerpt(list(_Reader(store, subject, after, events)), after > 0, upto is not None)


class _Reader(StoryReader):
    def __init__(
        self, store: EventStore, subject: Subject, after: int, events: Iterator[Event]
    ) -> None:
        super().__init__(store, subject, 0, 0)  # a period would be searched for its gaps
        self._after, self._given = after, events

    def _events(self) -> Iterator[Event]:
        return self._given
