"""Instants and durations. Both are whole microseconds; instants count from the Unix epoch."""

import math
import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from functools import lru_cache

from hoofprint.domain.errors import InputError

MILLISECOND = 1000
SECOND = 1000 * MILLISECOND
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NUMBER = re.compile(r"[+-]?\d{1,40}(\.\d{1,40})?([eE][+-]?\d{1,2})?", re.ASCII)


def from_datetime(moment: datetime) -> int:
    """A time without a zone is read as UTC, so that it means the same on every machine."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def to_datetime(instant: int) -> datetime:
    return _EPOCH + instant * _MICROSECOND


# Far enough from the year 9999 that every deadline is still a date.
LATEST_INSTANT = from_datetime(datetime(9000, 1, 1))
LONGEST_DURATION = 300 * 365 * DAY


@lru_cache(maxsize=256, typed=True)
def parse_instant(value: str | int | float) -> int:
    """Read seconds since the epoch, or an ISO 8601 time."""
    text = str(value).strip()
    if _NUMBER.fullmatch(text):
        instant = round(Fraction(text) * SECOND)
    else:
        try:
            instant = from_datetime(datetime.fromisoformat(text.upper()))
        except ValueError:
            raise InputError(
                f"{value!r:.60} is neither seconds since 1970 nor a time like 2026-03-01T09:30:00Z"
            ) from None
    if not 0 <= instant < LATEST_INSTANT:
        raise InputError(f"{value!r:.60} is outside the years 1970 to 8999 (numbers are seconds)")
    return instant


def parse_seconds(value: str | int | float) -> int:
    """Read a number of seconds as a duration, rounding up."""
    text = str(value).strip()
    if not _NUMBER.fullmatch(text):
        raise InputError(f"{value!r:.60} is not a number of seconds")
    duration = math.ceil(Fraction(text) * SECOND)
    if abs(duration) > LONGEST_DURATION:
        raise InputError(f"{value!r:.60} seconds is longer than 300 years")
    return duration


def as_seconds(duration: int) -> int | str:
    """Spell a duration so that `parse_seconds` reads it back, without a float."""
    return f"{duration}e-6" if duration % SECOND else duration // SECOND


def format_instant(instant: int) -> str:
    return to_datetime(instant).isoformat().replace("+00:00", "Z")


def format_duration(duration: int) -> str:
    """For people: `45s`, `2m30s`, `3d4h`; below a minute it keeps the fraction."""
    if abs(duration) < MINUTE:
        return f"{duration / SECOND:f}".rstrip("0").removesuffix(".") + "s"
    parts, rest = [], abs(duration)
    for unit, size in (("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", SECOND)):
        count, rest = divmod(rest, size)
        if count:
            parts.append(f"{count}{unit}")
    return "-" * (duration < 0) + "".join(parts)
