"""Points and periods in a log, as people name them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import DAY, HOUR, MINUTE, SECOND, format_instant, parse_instant
from hoofprint.eventstore import EventStore
from hoofprint.projections.state import State

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_SPAN = re.compile(r"(?:\d{1,12}(?:\.\d{1,6})?[smhdw])+", re.ASCII)
_SEQ = re.compile(r"\d{1,18}", re.ASCII)


class Moment(NamedTuple):
    seq: int  # the last event that it includes; 0 before the first
    at: int  # the time that was named, or that event's


class Period(NamedTuple):
    """The events after `after` up to `upto`, between the times `start` and `end`."""

    after: int
    upto: int
    start: int
    end: int


def find_moment(store: EventStore, text: str | None) -> Moment:
    """An event's number, an ISO time, or a span before the last event. None is the log's end."""
    head = store.head()
    if text is None:
        return Moment(head.seq, head.at)
    text = text.strip()
    if _SEQ.fullmatch(text):
        if int(text) > head.seq:
            raise InputError(f"there is no event {text}: the log ends at {head.seq}")
        row = store.row(int(text))
        return Moment(int(text), row.at if row else 0)
    instant = _instant(text, head.at)
    return Moment(min(head.seq, store.seq_at(instant)), instant)


def find_period(store: EventStore, start: str | None, end: str | None) -> Period:
    """Both ends are included. It lies within the log: nothing is known beyond its last event."""
    head = find_moment(store, None)
    last = head if end is None else find_moment(store, end)
    if start is None or (first := find_moment(store, start)).seq == 0:
        row = store.row(1)
        after, begin = 0, min(row.at if row else 0, last.at)
        if start is None:
            first = Moment(0, begin)
    else:
        after = first.seq - 1 if _SEQ.fullmatch(start.strip()) else store.seq_at(first.at - 1)
        begin = first.at
    if end is not None and (first.at, first.seq) > (last.at, last.seq):
        raise InputError(
            f"the period starts at {format_instant(first.at)} (event {first.seq}), "
            f"after its end at {format_instant(last.at)} (event {last.seq})"
        )
    return Period(min(after, last.seq), last.seq, min(begin, head.at), min(last.at, head.at))


def time_of(store: EventStore, moment: Moment, state: State) -> int:
    """The time at a moment with this state. It may lie between events, but not past the last."""
    return max(state.at, min(moment.at, store.head().at))


def batch_ends(
    store: EventStore, after: int, upto: int | None, *, reverse: bool = False
) -> Iterator[int]:
    """The last event of each batch."""
    marked = store.events(after, upto, containing=['"last":true'], reverse=reverse)
    return (event.seq for event in marked if event.last)


def batch_end_before(store: EventStore, seq: int) -> int:
    """At or before `seq`; 0 if there is none."""
    return next(batch_ends(store, 0, seq, reverse=True), 0)


def read_span(text: str) -> int | None:
    """The length of `90s` or `1h30m`; None for any other text."""
    if not _SPAN.fullmatch(text.lower()):
        return None
    parts = re.findall(r"([\d.]+)(\w)", text.lower())
    return sum(round(float(n) * _UNITS[unit]) for n, unit in parts)


def _instant(text: str, latest: int) -> int:
    if text.startswith("-") and (span := read_span(text[1:])) is not None:
        return max(-1, latest - span)
    try:
        if re.match(r"\d{4}-", text):
            return parse_instant(text)
    except InputError:
        pass
    raise InputError(
        f"{text!r:.60} is not an event's number, a time such as 2026-03-01T09:30:00Z, "
        "or a span before the last event such as -2h"
    )
