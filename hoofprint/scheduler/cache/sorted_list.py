"""`bisect` has `insort`, but nothing that undoes it."""

from bisect import bisect_left
from typing import Any


def unsort(items: list[Any], item: Any) -> None:
    del items[0 if items[0] is item else bisect_left(items, item)]
