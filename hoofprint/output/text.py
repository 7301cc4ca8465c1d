"""Words for a terminal. This module stays cheap to import."""

import re
from collections.abc import Sequence

NAMED = 5

# Control characters, line and paragraph separators, direction marks, and halves of a pair.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def plain(text: str, *, keep_lines: bool = False) -> str:
    """Users' text as typed, but with control and direction characters spelled out."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(
        lambda found: "\n" if keep_lines and found[0] == "\n" else repr(found[0])[1:-1], text
    )


def shortened(name: str, most: int) -> str:
    """Its start and its end, since names often differ only in the last characters."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[most // 2 - most + 1 :]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], total: int | None = None, most: int = NAMED) -> str:
    """The first few, and how many more of `total` there are."""
    shown = names[:most]
    rest = (len(names) if total is None else total) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


def listed(*parts: object) -> str:
    """The parts that apply."""
    return ", ".join(str(part) for part in parts if part)
