"""Small pieces of the explanations' wording."""

from collections.abc import Sequence
from typing import Any

from domain.time import format_duration, format_instant

Document = dict[str, Any]
NAMED = 5


def some(names: Sequence[str], total: int | None = None, most: int = NAMED) -> str:
    """The first few, and how many more of `total` there are."""
    shown = names[:most]
    rest = (len(names) if total is None else total) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


def coming(instant: int, now: int) -> str:
    if instant <= now:
        return "now"
    return f"in {format_duration(instant - now)}, at {format_instant(instant)}"


def instant_or_none(instant: int | None) -> str | None:
    return None if instant is None else format_instant(instant)
