"""`bisect` has `insort`, but nothing that undoes it."""

from bisect import bisect_left
from typing import Any


def unsort(items: list[Any], item: Any) -> None:
    del items[bisect_left(items, item)]
