"""Amounts in the units that people read: cores, GiB, hours."""

import math
from typing import NamedTuple

from hoofprint.domain.quantities import MILLI, MULTIPLES, VCORE
from hoofprint.domain.time import DAY, HOUR, MINUTE, SECOND, format_duration
from hoofprint.output.zones import local


class Unit(NamedTuple):
    name: str
    size: int  # in base units, or in base units times microseconds


def amount_unit(kind: str) -> Unit:
    if kind == VCORE:
        return Unit("cores", MILLI)
    if "memory" in kind or "storage" in kind or kind.startswith("hugepages"):
        return Unit("GiB" if kind == "memory" else f"{kind} GiB", MULTIPLES["Gi"])
    return Unit(kind, 1)


def fitting_unit(kind: str, amount: int) -> Unit:
    """As `amount_unit`, but bytes come in the largest multiple that `amount` reaches."""
    unit = amount_unit(kind)
    if unit.size != MULTIPLES["Gi"]:
        return unit
    prefix = next((p for p in ("Pi", "Ti", "Gi", "Mi", "Ki") if amount >= MULTIPLES[p]), "")
    return Unit(
        unit.name.removesuffix("GiB") + (f"{prefix}B" if prefix else "bytes"), MULTIPLES[prefix]
    )


def consumption_unit(kind: str, total: int) -> Unit:
    """Hours, unless even the total is less than one."""
    unit = amount_unit(kind)
    name = "core" if kind == VCORE else unit.name
    if total >= unit.size * HOUR:
        return Unit(f"{name}-hours", unit.size * HOUR)
    return Unit(f"{name}-seconds", unit.size * SECOND)


def in_type_order(kinds: set[str]) -> list[str]:
    return sorted(kinds, key=lambda kind: (kind != VCORE, kind != "memory", kind))


def by_importance(kinds: set[str]) -> list[str]:
    """For where not all fit: cores, memory, devices, and only then storage and huge pages."""
    return sorted(in_type_order(kinds), key=lambda kind: "storage" in kind or "hugepages" in kind)


def fixed(value: float, places: int = 2) -> str:
    """For a column. Something is never shown as nothing."""
    least = 10**-places
    return f"<{least:.{places}f}" if 0 < value < least / 2 else f"{value:,.{places}f}"


def brief(value: float) -> str:
    """Three significant digits, or all those before the point."""
    if not value or value >= 100:
        return f"{value:,.0f}"
    return f"{value:.{2 - math.floor(math.log10(value))}f}".rstrip("0").rstrip(".")


def percent(part: float, whole: float) -> str:
    if not whole:
        return "-"
    return ">99.9%" if 0.9995 * whole <= part < whole else f"{fixed(100 * part / whole, 1)}%"


def elapsed(duration: int) -> str:
    """A measured time, in two digits or its two largest units: `0.27s`, `42s`, `2m30s`, `3d4h`."""
    if duration < MINUTE:
        duration = int(float(f"{duration:.2g}")) if duration < 10 * SECOND else round(duration, -6)
    step = HOUR if duration >= DAY else MINUTE if duration >= HOUR else 1
    return format_duration(duration - duration % step)


def clock(instant: int) -> str:
    """To the second. The caller names the zone, with `zone_name()`; a cache must be keyed by it."""
    return f"{local(instant):%Y-%m-%d %H:%M:%S}"


def format_time(instant: int) -> str:
    """`format_instant` for people: ISO 8601 in the current zone, with its offset."""
    return local(instant).isoformat().replace("+00:00", "Z")


def coming(instant: int, now: int) -> str:
    if instant <= now:
        return "now"
    return f"in {format_duration(instant - now)}, at {format_time(instant)}"
