"""Points and periods in a log, as people name them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from hoofprint.domain.errors import InputError
from hoofprint.domain.events import ModeSet
from hoofprint.domain.time import DAY, HOUR, MINUTE, SECOND, from_datetime, parse_instant
from hoofprint.eventstore import EventStore
from hoofprint.output.units import clock, format_time
from hoofprint.output.zones import from_local, zone_name
from hoofprint.projections.state import State

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_SPAN = re.compile(r"(?:\d{1,12}(?:\.\d{1,6})?[smhdw])+", re.ASCII)
_SEQ = re.compile(r"\d{1,18}", re.ASCII)


Ending = Literal["named", "now", "log_end"]
"""Where an answer's time stops: where it was told to, at the live present, or at the last event."""


class Moment(NamedTuple):
    seq: int  # the last event that it includes; 0 before the first
    at: int  # the time that was named, or that event's, or the clock's
    ending: Ending = "named"

    @property
    def sentence(self) -> str:
        return ending_sentence(self.ending, self.at)


@dataclass(frozen=True)
class Period:
    """The events after `after` up to `upto`, between the times `start` and `end`."""

    after: int
    upto: int
    start: int
    end: int
    ending: Ending = "named"

    @property
    def sentence(self) -> str:
        return ending_sentence(self.ending, self.end)


def ending_sentence(ending: Ending, at: int) -> str:
    """What an answer says of the time at which it stops counting; nothing if that was named."""
    if ending == "now":
        return f"A server is running, so time is counted up to now, {clock(at)} {zone_name()}."
    if ending == "log_end":
        return f"Time is counted up to {clock(at)} {zone_name()}, where the log ends."
    return ""


def find_present(store: EventStore) -> Moment:
    """The latest moment that is known.

    A server logs every change, so while one leads, the last state still holds at the clock's time.
    A recorder may have lost contact, so nothing is known past an observed log's last event.
    """
    now = from_datetime(datetime.now(UTC))  # read first, so that no event before it is missed
    head = store.head()
    if head.seq and head.at <= now and store.is_led() and not _observes(store):
        return Moment(head.seq, now, "now")
    return Moment(head.seq, head.at, "log_end")


def _observes(store: EventStore) -> bool:
    return any(type(first) is ModeSet and first.mode == "observe" for first in store.events(0, 1))


def find_moment(store: EventStore, text: str | None) -> Moment:
    """An event's number, an ISO time, or a span before the last event.

    None is the present, and so is any later time.
    """
    present = find_present(store)
    return present if text is None else _no_later(_read_moment(store, text, present), present)


def find_period(store: EventStore, start: str | None, end: str | None) -> Period:
    """Both ends are included. It stops at the present: nothing is known beyond that."""
    present = find_present(store)
    last = present if end is None else _read_moment(store, end, present)
    if start is None or (first := _read_moment(store, start, present)).seq == 0:
        row = store.row(1)
        after, begin = 0, min(row.at if row else 0, last.at)
        if start is None:
            first = Moment(0, begin)
    else:
        after = first.seq - 1 if event_number(start) else store.seq_at(first.at - 1)
        begin = first.at
    if end is not None and (first.at, first.seq) > (last.at, last.seq):
        raise InputError(
            f"the period starts at {format_time(first.at)} (event {first.seq}), "
            f"after its end at {format_time(last.at)} (event {last.seq})"
        )
    last = _no_later(last, present)
    return Period(min(after, last.seq), last.seq, min(begin, present.at), last.at, last.ending)


def event_number(text: str | None) -> int | None:
    """The number, if that is how the text names a moment."""
    return int(text) if text and _SEQ.fullmatch(text.strip()) else None


def check_spelling(text: str | None) -> None:
    """Refuse a text that names no moment in any log."""
    if text is not None and event_number(text) is None:
        _instant(text.strip(), 0)


def starts_after(store: EventStore, start: str | None, seq: int) -> bool:
    """Whether a period from `start` begins only after this event."""
    if start is None:
        return False
    if (number := event_number(start)) is not None:
        return number > seq
    row = store.row(seq)
    return row is None or _instant(start.strip(), store.head().at) > row.at


def time_of(store: EventStore, moment: Moment, state: State) -> int:
    """The time at a moment with this state. It may lie between events, but not past the present."""
    if moment.at <= state.at or moment.ending != "named":
        return max(state.at, moment.at)
    return max(state.at, min(moment.at, find_present(store).at))


def _read_moment(store: EventStore, text: str, present: Moment) -> Moment:
    if (seq := event_number(text)) is not None:
        if seq > present.seq:
            raise InputError(f"there is no event {seq}: the log ends at {present.seq}")
        row = store.row(seq)
        return Moment(seq, row.at if row else 0)
    instant = _instant(text.strip(), store.head().at)
    return Moment(min(present.seq, store.seq_at(instant)), instant)


def _no_later(moment: Moment, present: Moment) -> Moment:
    return present if moment.at > present.at and moment.seq == present.seq else moment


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
    if written := _iso_time(text):
        return max(-1, from_local(written))
    raise InputError(
        f"{text!r:.60} is not an event's number, a time such as 2026-03-01T09:30:00Z, "
        "or a span before the last event such as -2h"
    )


def _iso_time(text: str) -> datetime | None:
    if re.match(r"\d{4}-", text):
        with suppress(InputError):
            parse_instant(text)  # for its range of years
            return datetime.fromisoformat(text.upper())
    return None
