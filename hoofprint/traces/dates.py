"""Dates in the spellings of programs and spreadsheets. It never guesses between day and month."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from functools import lru_cache

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import from_datetime, parse_instant

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|\d{8}T\d{6}Z?")
_TIME_OF_DAY = re.compile(
    r"(?:T|,? +(?:AT )?)(\d{1,2}):(\d\d)(:\d\d(?:[.,]\d+)?)?\s*([AP]M)?"
    r" *(UTC|GMT|Z)?([+-]\d\d(?::?\d\d)?)?(?= |$)"
)
_YEAR_LAST = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4})\b")
_SHORT_YEAR = re.compile(r"\d{1,2}([/.-])\d{1,2}\1\d\d")
_WEEKDAY = re.compile(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*")
_CLEAR_FORMS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y")
_MAX_LENGTH = 80
_FIX = "write dates like 2026-03-01T09:30:00"


def is_day_first(dates: Iterable[str]) -> bool | None:
    """The order shown by the first date such as 25/03/2026 that can be read only one way."""
    for text in dates:
        if found := _YEAR_LAST.match(text):
            first, second = int(found[1]), int(found[3])
            if max(first, second) > 12:
                return first > 12
    return None


def instant(text: str, day_first: bool | None, zone: tzinfo = UTC, fold: int = 0) -> int:
    """In the hour that is repeated when clocks go back, a `fold` of 1 means the second time."""
    if _ISO.fullmatch(text):
        return _in_zone(text, zone, fold)
    try:
        return _in_zone(_as_iso(text.upper(), day_first), zone, fold)
    except InputError as error:
        raise InputError(f"{text!r:.60}: {error}") from None


def _in_zone(iso: str, zone: tzinfo, fold: int) -> int:
    as_utc = parse_instant(iso)
    if zone is UTC or (moment := datetime.fromisoformat(iso)).tzinfo:
        return as_utc
    return max(from_datetime(moment.replace(tzinfo=zone, fold=fold)), 0)


def _as_iso(text: str, day_first: bool | None) -> str:
    if len(text) > _MAX_LENGTH:
        raise InputError(f"not a date; {_FIX}")
    if not (time := _TIME_OF_DAY.search(text)):
        return _day(text, day_first).isoformat()
    hour = int(time[1])
    if time[4] and hour <= 12:
        hour = hour % 12 + (12 if time[4] == "PM" else 0)
    day = _day(text[: time.start()] + text[time.end() :], day_first)
    return f"{day}T{hour:02}:{time[2]}{time[3] or ':00'}{time[6] or ('Z' if time[5] else '')}"


@lru_cache(maxsize=1024)
def _day(text: str, day_first: bool | None) -> date:
    forms: tuple[str, ...] = _CLEAR_FORMS
    if found := _YEAR_LAST.fullmatch(text):
        if day_first is None:
            # Nobody writes the month first with dots.
            day_first = found[2] == "." or is_day_first([text])
        if day_first is None and int(found[1]) != int(found[3]):
            raise InputError(f"ambiguous date: the day or the month may come first; {_FIX}")
        forms = ("%d %m %Y" if day_first else "%m %d %Y",)
    elif _SHORT_YEAR.fullmatch(text):
        raise InputError(f"ambiguous date: the year has only two digits; {_FIX}")
    words = " ".join(re.sub("[,./-]", " ", _WEEKDAY.sub("", text)).split())
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    if found:
        raise InputError(f"not a date with the {'day' if day_first else 'month'} first; {_FIX}")
    raise InputError(f"not a date; {_FIX}")
