"""The time zone in which times are read and shown. This module stays cheap to import.

It belongs to the current context, so each request that a server answers has its own. Events and
JSON are always in UTC.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, timezone, tzinfo

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import from_datetime, to_datetime

_zone: ContextVar[tzinfo] = ContextVar("zone", default=UTC)


def current_zone() -> tzinfo:
    return _zone.get()


def zone_name() -> str:
    """For headings such as `TIME (UTC)`. `find_zone` reads it back."""
    return str(current_zone())


@contextmanager
def in_zone(name: str | None) -> Iterator[None]:
    """Read and show times in this zone; None is UTC."""
    token = _zone.set(find_zone(name or "UTC"))
    try:
        yield
    finally:
        _zone.reset(token)


def find_zone(name: str) -> tzinfo:
    """A name of the IANA database in any letter case, or an offset such as `+02:00`."""
    name = name.strip()
    if name.upper() in ("UTC", "Z"):
        return UTC
    if offset := re.fullmatch(r"(?i:UTC)?([+-]\d\d:?\d\d)", name):
        with suppress(ValueError):
            return timezone(datetime.strptime(offset[1], "%z").utcoffset())  # type: ignore[arg-type]

    from difflib import get_close_matches
    from zoneinfo import ZoneInfo, available_timezones

    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    known = {other.lower(): other for other in sorted(available_timezones())}
    wanted = name.lower().replace(" ", "_")[:100]
    if wanted in known:
        return ZoneInfo(known[wanted])
    near = [key for key in known if key.endswith(f"/{wanted}")] or get_close_matches(wanted, known)
    hint = f"did you mean {known[near[0]]}?" if near else "write one like Europe/Berlin or +02:00"
    raise InputError(f"there is no time zone {name!r:.60}; {hint}")


def local(instant: int) -> datetime:
    return to_datetime(instant).astimezone(current_zone())


def from_local(moment: datetime) -> int:
    """A time without a zone is in the current one, and must happen exactly once there."""
    if moment.tzinfo:
        return from_datetime(moment)
    first, second = (moment.replace(tzinfo=current_zone(), fold=fold) for fold in (0, 1))
    if from_datetime(first) == from_datetime(second):
        return from_datetime(first)
    if from_datetime(first) < from_datetime(second):
        raise InputError(
            f"{moment} happens twice in {zone_name()}, as the clocks go back; "
            f"write {first.isoformat()} or {second.isoformat()}"
        )
    raise InputError(f"{moment} does not exist in {zone_name()}: the clocks go forward over it")
