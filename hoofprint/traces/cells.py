"""Names, numbers and durations as people and spreadsheets spell them."""

import re
import unicodedata
from decimal import Decimal

from hoofprint.domain.commands import MAX_ENTRIES, MAX_NAME_LENGTH
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import DAY, HOUR, MILLISECOND, MINUTE, SECOND, parse_seconds

# Leaves the simulator room to derive the keys of asks from a job's name.
MAX_NAME = MAX_NAME_LENGTH - 64

TIME_UNITS = {
    **dict.fromkeys(("ms", "millis", "milliseconds"), MILLISECOND),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), SECOND),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
}

# What R, pandas, spreadsheets and databases write for an empty cell. Nobody is called so.
MISSING = {"", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", "(null)", "\\N"}
_MISSING_VALUE = {"none", "unknown", "nat", "nil", "-", *map(str.lower, MISSING)}

_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([eE][+-]?[0-9]{1,2})?")
_GROUPED = re.compile(
    r"([+-]?[1-9]\d{0,2}([,.' \xa0\u202f\u2019])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?"
)
_MARK_OR_GROUP = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,6})(?:-| days?,? ))?(\d{1,7}):([0-5]\d):([0-5]\d(?:[.,]\d{1,9})?)")
_DURATION_PART = re.compile(r"([0-9][0-9.,]{0,30}) ?([a-z]{1,12}) ?")


def is_missing(text: str) -> bool:
    """Where a number or a time belongs. As a name, `nan` or `None` may be meant."""
    return text.lower() in _MISSING_VALUE


def name(text: str) -> str:
    text = unicodedata.normalize("NFC", text[: 4 * MAX_NAME])
    if len(text) > MAX_NAME:
        raise InputError(f"{text!r:.40} is longer than the limit of {MAX_NAME} characters")
    if _NOT_TEXT.search(text):
        raise InputError(f"{text!r:.60} holds a control character or is not UTF-8")
    return text


def number(text: str, dot_may_group: bool = False) -> Decimal:
    """Takes a decimal comma and grouped digits, unless the one could be the other."""
    plain = text
    if (unclear := _MARK_OR_GROUP.fullmatch(text)) and (unclear[1] == "," or dot_may_group):
        raise InputError(
            f"{text!r} is ambiguous: {unclear[1]!r} may mark thousands or decimals; "
            "write thousands without it, and decimals with fewer or more than three digits"
        )
    if not unclear and (grouped := _GROUPED.fullmatch(text)):
        plain = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    plain = plain.replace(",", ".")
    if not _NUMBER.fullmatch(plain):
        raise InputError(f"{text!r:.60} is not a number")
    return Decimal(plain)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.replace(",", ".")) or _GROUPED.fullmatch(text))


def whole(text: str) -> int:
    value = number(text, dot_may_group=True)
    if value != int(value):
        raise InputError(f"{text!r:.60} is not a whole number")
    return int(value)


def count(text: str) -> int:
    if (value := whole(text)) < 0:
        raise InputError(f"{text!r:.60} is negative")
    return value


def duration(text: str, unit: int = SECOND, dot_may_group: bool = False) -> int:
    """Reads a number of `unit`s, `[D-]HH:MM:SS`, or parts such as `1h 30m`."""
    spelled = text.lower()
    if clock := _CLOCK.fullmatch(spelled):
        minutes = (int(clock[1] or 0) * 24 + int(clock[2])) * 60 + int(clock[3])
        return minutes * MINUTE + parse_seconds(clock[4].replace(",", "."))
    if re.fullmatch(r"\d+:\d\d", text):
        raise InputError(f"{text!r:.60} is ambiguous: hours or minutes first? Write HH:MM:SS")
    if is_number(text):
        total = number(text, dot_may_group) * unit
    else:
        parts = _DURATION_PART.findall(name(spelled))
        if (
            not parts
            or _DURATION_PART.sub("", spelled)
            or any(u not in TIME_UNITS for _, u in parts)
        ):
            raise InputError(f"{text!r:.60} is not a duration such as 90, 01:30:00 or 1h30m")
        total = Decimal(sum(number(n, dot_may_group) * TIME_UNITS[u] for n, u in parts))
    if total < 0:
        raise InputError(f"{text!r:.60} is negative")
    return int(total.to_integral_value("ROUND_CEILING"))


def pairs(text: str) -> dict[str, str]:
    """Reads `key=value,key=value`."""
    result: dict[str, str] = {}
    for pair in filter(str.strip, re.split("[,;]", text)):
        key, equals, value = (name(part.strip()) for part in pair.partition("="))
        if not (key and equals):
            raise InputError(f"{pair!r:.60} is not of the form key=value")
        if key in result:
            raise InputError(f"{key!r:.60} is given twice")
        result[key] = value
    _bound(len(result))
    return result


def choices(text: str) -> list[str]:
    """Reads `a|b`."""
    result = [name(choice.strip()) for choice in dict.fromkeys(text.split("|"))]
    _bound(len(result))
    return result


def _bound(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(f"more than the limit of {MAX_ENTRIES:,} entries")
