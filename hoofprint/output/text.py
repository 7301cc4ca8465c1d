"""Words for a terminal. This module stays cheap to import."""

from collections.abc import Sequence

NAMED = 5


def plain(text: str, *, keep_lines: bool = False) -> str:
    """Users' text with control characters spelled out, so that it cannot act on a terminal."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or (keep_lines and char == "\n") else repr(char)[1:-1]
        for char in text
    )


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
