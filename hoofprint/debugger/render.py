"""Where the debugger's cursor stands, and the values that it watches."""

from collections.abc import Iterator, Mapping, Sequence

from hoofprint.debugger.answers import Position, Value, Watch
from hoofprint.debugger.breakpoints import Breakpoint
from hoofprint.debugger.cursor import Cursor
from hoofprint.domain.quantities import format_amount
from hoofprint.domain.time import to_datetime
from hoofprint.output.events import ShownEvent, sentence
from hoofprint.output.text import plain
from hoofprint.output.units import clock
from hoofprint.output.zones import zone_name
from hoofprint.timetravel.conditions import Expression
from hoofprint.timetravel.conditions.fields import Reading


def describe_value(expression: Expression, value: Reading) -> Value:
    return Value(expression.text, None if isinstance(value, float) else value)


def value_text(expression: Expression, value: Reading) -> str:
    if isinstance(value, float):
        return "unlimited"
    if isinstance(value, bool):
        return str(value).lower()
    return plain(value) if isinstance(value, str) else format_amount(expression.kind, value)


def describe_position(
    cursor: Cursor, watches: Mapping[int, Expression], stops: Sequence[int]
) -> Position:
    event, cluster = cursor.event, cursor.cluster
    values = {n: describe_value(watch, watch.read(cluster)) for n, watch in watches.items()}
    return Position(
        cursor.moment.seq,
        to_datetime(cursor.moment.at),
        ShownEvent(event) if event else None,
        list(stops),
        [Watch(number, each.expression, each.value) for number, each in values.items()],
    )


def position_lines(
    cursor: Cursor, watches: Mapping[int, Expression], seen: Mapping[int, Reading]
) -> Iterator[str]:
    """`seen` holds what each watch showed last."""
    event, cluster = cursor.event, cursor.cluster
    if event is None:
        yield "#0  the start of the log, before any event"
    else:
        notes = [f"it is {clock(cursor.moment.at)} now"] * (cursor.moment.at != event.at)
        notes += ["inside a batch"] * (not event.last)
        notes += ["the end of the log"] * (event.seq == cursor.store.head().seq)
        note = f"  ({'; '.join(notes)})" if notes else ""
        yield f"#{event.seq}  {clock(event.at)} {zone_name()}  {sentence(event)}{note}"
    for number, watch in watches.items():
        value = watch.read(cluster)
        before = seen.get(number, value)
        change = f"  (was {value_text(watch, before)})" if before != value else ""
        yield f"  watch {number}: {plain(watch.text)}: {value_text(watch, value)}{change}"


def breakpoint_text(number: int, point: Breakpoint) -> str:
    if not isinstance(point, Expression):
        return plain(f"Breakpoint {number}: {point.text}")
    moment = "becomes true" if point.is_condition else "changes"
    return plain(f"Breakpoint {number}: when {point.text} {moment}")
