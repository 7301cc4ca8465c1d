"""Booleans, numbers, quantities and durations, as YuniKorn reads them. None means unreadable."""

import math
import re
from fractions import Fraction
from functools import lru_cache

from hoofprint.domain.config.tree import Scalar
from hoofprint.domain.quantities import MILLI, MULTIPLES, VCORE
from hoofprint.domain.time import HOUR, MILLISECOND, MINUTE, SECOND

MAX_COUNT = 2**64 - 1
_LONGEST_NUMBER = 400  # characters; longer ones are slow to convert, and nobody means them

_BOOLEANS = {
    spelling: meaning
    for meaning, words in ((True, "true yes on y"), (False, "false no off n"))
    for word in words.split()
    for spelling in (word, word.capitalize(), word.upper())
}
_OCTAL = re.compile(r"[+-]?0[0-7]+")
_INTEGER = re.compile(r"[+-]?(0|[1-9][0-9]*|0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+)")
_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_FLOAT = re.compile(rf"[+-]?{_DECIMAL}([eE][+-]?[0-9]+)?")
_QUANTITY = re.compile(r"([0-9]+)\s*([A-Za-z]*)", re.ASCII)

_NANOSECONDS = 1000  # in a microsecond
_UNITS = {
    "ns": Fraction(1, _NANOSECONDS),
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s"), Fraction(1)),
    "ms": Fraction(MILLISECOND),
    "s": Fraction(SECOND),
    "m": Fraction(MINUTE),
    "h": Fraction(HOUR),
}
_TERM = re.compile(rf"({_DECIMAL})({'|'.join(_UNITS)})")
_DURATION = re.compile(rf"\+?(?:0|(?:{_TERM.pattern})+)")


def read_boolean(scalar: Scalar) -> bool | None:
    # Go's YAML takes the older words even in quotes, but not these two.
    if not scalar.plain and scalar.lower() in ("true", "false"):
        return None
    return _BOOLEANS.get(scalar)


def read_number(scalar: Scalar) -> int | float | None:
    """A finite YAML number: `010` is 8, and `1e3` and `1_000` are a thousand."""
    if not scalar.plain or scalar.startswith("_") or len(scalar) > _LONGEST_NUMBER:
        return None
    text = scalar.replace("_", "")
    if _OCTAL.fullmatch(text) or _INTEGER.fullmatch(text):
        whole = int(text, 8 if _OCTAL.fullmatch(text) else 0)
        if abs(whole) <= MAX_COUNT:
            return whole
    return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else None


def read_decimal(text: str, lowest: int, highest: int) -> int | None:
    """Decimal digits, with a sign only where the range has negative numbers."""
    pattern = r"[+-]?[0-9]+" if lowest < 0 else r"[0-9]+"
    if len(text) > _LONGEST_NUMBER or not re.fullmatch(pattern, text):
        return None
    return int(text) if lowest <= int(text) <= highest else None


def read_quantity(kind: str, text: str) -> int | None:
    """Base units. The grammar is narrower than that of commands: no sign, fraction or exponent."""
    match = _QUANTITY.fullmatch(text.strip()) if len(text) <= _LONGEST_NUMBER else None
    if match and kind == VCORE and match[2] == "m":
        return int(match[1])
    if match and match[2] in MULTIPLES:
        multiple: int = MULTIPLES[match[2]]
        return int(match[1]) * multiple * (MILLI if kind == VCORE else 1)
    return None


def read_duration(text: str) -> int | None:
    """A Go duration that is not negative, in microseconds, rounded up."""
    return _duration(text) if len(text) <= _LONGEST_NUMBER else None


@lru_cache(maxsize=1024)  # every queue below reads an inherited one again
def _duration(text: str) -> int | None:
    if not _DURATION.fullmatch(text):
        return None
    terms = (Fraction(number) * _UNITS[unit] for number, unit in _TERM.findall(text))
    nanoseconds = sum(math.floor(term * _NANOSECONDS) for term in terms)
    return -(-nanoseconds // _NANOSECONDS) if nanoseconds < 2**63 else None
