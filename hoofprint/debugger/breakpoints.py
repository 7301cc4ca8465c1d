"""Where `continue` and `reverse` stop. Both stop at the same events."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from hoofprint.debugger.cursor import Cursor
from hoofprint.domain.errors import InputError
from hoofprint.query.moments import batch_end_before
from hoofprint.query.search import NOUNS, EventFilter, check_names, find_events, with_ask_key
from hoofprint.timetravel.conditions import Expression, check_mentions, parse_expression
from hoofprint.timetravel.when import find_changes

_FIRST_WINDOW = 2000
_WIDEST_WINDOW = 64_000
Progress = Callable[[int], None]


class EventBreak(NamedTuple):
    text: str
    wanted: EventFilter


Breakpoint = Expression | EventBreak
"""A condition stops where it becomes true, and a value where it changes."""


class Hit(NamedTuple):
    seq: int
    breakpoint: Breakpoint


def read_expression(cursor: Cursor, text: str) -> Expression:
    expression = parse_expression(text)
    check_mentions(cursor.store, expression, cursor.partition, cursor.cluster)
    return expression


def read_filter(cursor: Cursor, words: Sequence[str]) -> EventFilter:
    """Event types, and pairs such as `app etl`, in any order."""
    names: dict[str, Any] = {}
    types = []
    rest = iter(words)
    for word in rest:
        if word.lower() not in NOUNS:
            types.append(word.lower())
        elif (name := next(rest, None)) is None:
            raise InputError(f"expected a name after '{word}'")
        else:
            names[word.lower()] = name
    wanted = EventFilter(partition=cursor.partition, types=types, **names)
    wanted = with_ask_key(cursor.store, wanted, cursor.moment.seq)
    check_names(cursor.store, wanted)
    return wanted


def next_hits(cursor: Cursor, breakpoints: Sequence[Breakpoint], progress: Progress) -> list[Hit]:
    """Those at the nearest event after the cursor. `progress` is told how many were searched."""
    store, seq = cursor.store, cursor.moment.seq
    upto, hits = store.head().seq, []
    for point in breakpoints:
        if isinstance(point, EventBreak):
            for event in islice(find_events(store, point.wanted, seq, upto), 1):
                upto = event.seq
                hits.append(Hit(upto, point))
    hits += next(
        _expression_hits(cursor, breakpoints, seq, upto, lambda done: progress(done - seq)), []
    )
    return _at(min, hits)


def previous_hits(
    cursor: Cursor, breakpoints: Sequence[Breakpoint], progress: Progress
) -> list[Hit]:
    """As `next_hits`, before the cursor. States fold only forwards, so it searches in windows."""
    store, seq = cursor.store, cursor.moment.seq
    after, upto, hits = 0, seq - 1, []
    for point in breakpoints:
        if isinstance(point, EventBreak):
            for event in find_events(store, point.wanted, after, upto, last=1):
                after = event.seq - 1
                hits.append(Hit(event.seq, point))
    width = _FIRST_WINDOW
    while upto > after:
        start = max(after, upto - width)
        if last := deque(
            _expression_hits(cursor, breakpoints, start, upto, lambda _: None), maxlen=1
        ):
            return _at(max, hits + last[0])
        progress(seq - start)
        upto, width = start, min(2 * width, _WIDEST_WINDOW)
    return _at(max, hits)


def _at(nearest: Callable[[Iterable[int]], int], hits: list[Hit]) -> list[Hit]:
    seq = nearest(hit.seq for hit in hits) if hits else None
    return [hit for hit in hits if hit.seq == seq]


def _expression_hits(
    cursor: Cursor, breakpoints: Sequence[Breakpoint], after: int, upto: int, progress: Progress
) -> Iterator[list[Hit]]:
    """The hits of conditions and values, an event at a time."""
    expressions = [point for point in breakpoints if isinstance(point, Expression)]
    if not expressions:
        return
    start = cursor.states.state(batch_end_before(cursor.store, after))
    for batch in find_changes(cursor.store, expressions, cursor.partition, start, upto, progress):
        hits = (
            Hit(event.seq, expression)
            for event, expression, value in batch
            if event.seq > after and (value or not expression.is_condition)
        )
        yield from (list(same) for _, same in groupby(hits, key=lambda hit: hit.seq))
