"""The one way in which waits are ranked."""

from collections.abc import Sequence


def percentile(ordered: Sequence[int], percent: int) -> int:
    """By nearest rank, so that it is one of the values."""
    return ordered[-(-len(ordered) * percent // 100) - 1]
