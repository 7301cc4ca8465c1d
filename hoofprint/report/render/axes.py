"""Round numbers and round times for a chart's axes."""

import math
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from typing import NamedTuple

from hoofprint.domain.time import DAY, HOUR, MINUTE, SECOND, from_datetime, to_datetime
from hoofprint.output.units import Unit, brief
from hoofprint.output.zones import current_zone, local, zone_name
from hoofprint.report.timeline import ROUND_DURATIONS

_MOST_TIME_TICKS = 5
_MOST_AMOUNT_STEPS = 4
_MONTH = 2_629_746 * SECOND  # on average


class Tick(NamedTuple):
    percent: float  # of the axis, from its origin
    label: str


class TimeAxis(NamedTuple):
    title: str
    ticks: list[Tick]


class AmountAxis(NamedTuple):
    top: float  # in base units
    ticks: list[Tick]


def amount_axis(highest: int, unit: Unit) -> AmountAxis:
    reach = max(highest, 1) / unit.size
    least = max(reach / _MOST_AMOUNT_STEPS, 1 / unit.size)
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(n * decade for n in (1, 2, 5, 10) if n * decade >= least)
    steps = math.ceil(round(reach / step, 9))
    ticks = [Tick(round(100 * n / steps, 2), _short(n * step)) for n in range(steps + 1)]
    return AmountAxis(steps * step * unit.size, ticks)


def _short(value: float) -> str:
    for power, suffix in ((18, "E"), (15, "P"), (12, "T"), (9, "G"), (6, "M"), (3, "k")):
        if value >= 10**power:
            return brief(value / 10**power) + suffix
    return brief(value)


def time_axis(start: int, end: int, most_ticks: int = _MOST_TIME_TICKS) -> TimeAxis:
    """The title supplies what the labels leave out, such as the date."""
    span, first = max(end - start, 1), local(start)
    step = next(step for step in ROUND_DURATIONS if step * most_ticks > span)
    if step > 14 * DAY:
        instants = list(_month_starts(start, end, most_ticks))
        pattern, origin = "%b %Y", ""
    else:
        instants = list(_round_times(start, end, step))
        pattern, origin = next(
            (pattern, f", from {first:{origin}}")
            for least, pattern, origin in (
                (DAY, "%b %d", "%Y-%m-%d"),
                (MINUTE, "%H:%M", "%Y-%m-%d"),
                (SECOND, "%H:%M:%S", "%Y-%m-%d"),
                (0, "%S.%f", "%Y-%m-%d %H:%M:%S"),
            )
            if step >= least
        )

    def label(instant: int) -> str:
        if step < SECOND:
            return f"{local(instant):{pattern}}"[:-3]
        new_day = MINUTE <= step < DAY and instant > start and not _on_the_clock(instant) % DAY
        return f"{local(instant):{'%b %d' if new_day else pattern}}"

    ticks = [Tick(round(100 * (at - start) / span, 2), label(at)) for at in instants]
    return TimeAxis(f"{'seconds' if step < SECOND else 'time'} ({zone_name()}){origin}", ticks)


def _on_the_clock(instant: int) -> int:
    return from_datetime(local(instant).replace(tzinfo=None))


def _round_times(start: int, end: int, step: int) -> Iterator[int]:
    """Round on the zone's clock, whose offset may change on the way."""
    first = _on_the_clock(start) // step * step
    for reading in range(
        first, first + end - start + step + (HOUR if step >= MINUTE else 0) + 1, step
    ):
        shown = to_datetime(reading).replace(tzinfo=current_zone(), fold=local(start).fold)
        if start <= (at := from_datetime(shown)) <= end and _on_the_clock(at) == reading:
            yield at


def _month_starts(start: int, end: int, most_ticks: int) -> Iterator[int]:
    strides = (1, 2, 3, 6, *(12 * n * 10**power for power in range(4) for n in (1, 2, 5)))
    stride = next(n for n in strides if n * _MONTH * (most_ticks - 1) > end - start)
    for month in count(12 * local(start).year // stride * stride, stride):
        if month < 12:
            continue
        if month // 12 > local(end).year:
            return
        first = datetime(month // 12, month % 12 + 1, 1, tzinfo=current_zone())
        if start <= (at := from_datetime(first)) <= end:
            yield at
