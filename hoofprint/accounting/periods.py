"""Calendar months and days, in the current zone."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Literal

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import format_instant, from_datetime
from hoofprint.output.units import format_time
from hoofprint.output.zones import current_zone, local
from hoofprint.query.moments import Period

Split = Literal["month", "day", "period"]


def month_ends(month: str) -> tuple[str, str]:
    """The `--from` and `--to` of a month such as `2026-11`."""
    found = re.fullmatch(r"(\d{4})[-/](0?[1-9]|1[0-2])", month.strip(), re.ASCII)
    if not found or not 1970 <= int(found[1]) < 8999:
        raise InputError(f"{month!r:.60} is not a month such as 2026-11")
    first = date(int(found[1]), int(found[2]), 1)
    return format_instant(max(0, _start(first))), format_instant(_start(_next_month(first)))


def split(period: Period, per: Split) -> Iterator[tuple[str, int]]:
    """The name and the end of each part."""
    if per == "period":
        yield f"{format_time(period.start)}/{format_time(period.end)}", period.end
        return
    day = local(period.start).date()
    while True:
        following = _next_month(day) if per == "month" else day + timedelta(days=1)
        end = min(_start(following), period.end)
        yield f"{day:%Y-%m}" if per == "month" else f"{day}", end
        if end == period.end:
            return
        day = following


def _next_month(day: date) -> date:
    return date(day.year + day.month // 12, day.month % 12 + 1, 1)


def _start(day: date) -> int:
    """Its first instant, also where the clocks skip or repeat midnight."""
    return from_datetime(datetime.combine(day, time(), current_zone()))
