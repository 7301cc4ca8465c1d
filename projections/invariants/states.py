"""Checks of a whole state. Their cost follows its size."""

from collections.abc import Callable, Iterable

from hoofprint.projections.invariants.recount import miscounts
from hoofprint.projections.invariants.settled import unsettled_records
from hoofprint.projections.state import Cluster, State


def check_state(state: State) -> list[str]:
    """Every invariant that a state at the end of a batch breaks, in words."""
    return check_totals(state) + _in_each_partition(state, unsettled_records)


def check_totals(state: State) -> list[str]:
    """The part of `check_state` that also holds inside a batch."""
    return _in_each_partition(state, miscounts)


def _in_each_partition(state: State, check: Callable[[Cluster], Iterable[str]]) -> list[str]:
    return sorted(
        f"partition {name}: {problem}"
        for name, cluster in state.partitions.items()
        for problem in check(cluster)
    )
