"""What differs between two states, under the names that `state --json` uses."""

from collections.abc import Mapping

from msgspec import UNSET, to_builtins

from hoofprint.domain.time import to_datetime
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import EventStore
from hoofprint.output.diff.lines import text_diff
from hoofprint.output.diff.records import Change, Fields, compare, compare_all
from hoofprint.projections.state import EMPTY_CLUSTER, State
from hoofprint.query.moments import find_moment
from hoofprint.query.names import choose_partition
from hoofprint.query.provenance import provenance
from hoofprint.timetravel.answers import Diff, Point
from hoofprint.timetravel.provenance import noted
from hoofprint.timetravel.state import describe_cluster


def find_diff(
    store: EventStore, start: str, end: str | None = None, partition: str | None = None
) -> Diff:
    first, second = find_moment(store, start), find_moment(store, end)
    before = state_at(store, first.seq)
    return compare_states(store, before, state_at(store, second.seq, before), partition)


def compare_states(
    store: EventStore, before: State, after: State, partition: str | None = None
) -> Diff:
    """The partition needs to exist in only one of them."""
    partitions = {*before.partitions, *after.partitions}
    name = choose_partition(partitions, partition)
    old, new = (
        to_builtins(describe_cluster(state, name, state.partitions.get(name, EMPTY_CLUSTER)))
        for state in (before, after)
    )
    texts = [state.configuration.text if state.configuration else "" for state in (before, after)]
    earlier, later = sorted((before, after), key=lambda state: state.seq)
    return Diff(
        start=Point(before.seq, to_datetime(before.at)),
        end=Point(after.seq, to_datetime(after.at)),
        partition=name,
        configuration=text_diff(*texts),
        totals=compare(old["totals"], new["totals"]),
        queues=compare_all(old["queues"], new["queues"]),
        nodes=compare_all(old["nodes"], new["nodes"]),
        applications=compare_all(old["applications"], new["applications"]),
        asks=compare_all(old["asks"], new["asks"]),
        foreign=compare_all(old["foreign"], new["foreign"]),
        users=_compare_usages(old["users"], new["users"]),
        groups=_compare_usages(old["groups"], new["groups"]),
        other_partitions=sorted(partitions - {name}) or UNSET,
        provenance=noted(provenance(store, earlier, earlier.at, later.seq)),
    )


def _compare_usages(
    before: Mapping[str, Mapping[str, Fields]], after: Mapping[str, Mapping[str, Fields]]
) -> dict[str, dict[str, Change]]:
    return {
        name: compare_all(before.get(name, {}), after.get(name, {}))
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name)
    }
