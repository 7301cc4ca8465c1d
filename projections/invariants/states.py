"""Checks of a whole state. Their cost follows its size."""

from collections.abc import Callable, Iterable

from projections.invariants.books import unbalanced_books
from projections.invariants.settled import unsettled_records
from projections.state import Cluster, State


def check_state(state: State) -> list[str]:
    """Every invariant that a state at the end of a batch breaks, in words."""
    return check_books(state) + _in_each_partition(state, unsettled_records)


def check_books(state: State) -> list[str]:
    """The part of `check_state` that also holds inside a batch."""
    return _in_each_partition(state, unbalanced_books)


def _in_each_partition(state: State, check: Callable[[Cluster], Iterable[str]]) -> list[str]:
    return sorted(
        f"partition {name}: {problem}"
        for name, cluster in state.partitions.items()
        for problem in check(cluster)
    )
