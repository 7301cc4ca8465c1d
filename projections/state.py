"""All projections side by side, for every partition."""

from collections.abc import Iterable
from typing import Any

from immutables import Map
from msgspec.structs import replace

from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.events import (
    Configured,
    Event,
    GapReported,
    ModeSet,
    PartitionRemoved,
)
from hoofprint.domain.lifecycle import Mode
from hoofprint.domain.settings import PartitionSettings
from hoofprint.projections import applications, nodes, partition, peers, queues, trackers
from hoofprint.projections.peers import Peers
from hoofprint.projections.reducer import Record, Reducer
from hoofprint.projections.workload import App, Ask, Workload

REDUCERS: dict[str, Reducer[Any]] = {
    "partition": partition.reducer,
    "queues": queues.reducer,
    "nodes": nodes.reducer,
    "workload": applications.reducer,
    "trackers": trackers.reducer,
    "peers": peers.reducer,
}
"""By the field of `Cluster` that each one fills."""


class Cluster(Record, frozen=True):
    """One partition, in six projections that are kept independently."""

    partition: partition.Partition
    queues: queues.Queues
    nodes: nodes.Nodes
    workload: Workload
    trackers: trackers.Trackers
    peers: Peers = peers.reducer.empty

    @property
    def apps(self) -> Map[str, App]:
        return self.workload.apps

    @property
    def asks(self) -> Map[str, Ask]:
        return self.workload.asks


class Configuration(Record, frozen=True):
    seq: int
    at: int
    actor: str
    text: str


class Gap(Record, frozen=True):
    start: int
    end: int


class Origin(Record, frozen=True):
    """Where the log's history comes from."""

    mode: Mode = "decide"
    source: str | None = None
    cluster: str | None = None
    last_gap: Gap | None = None  # gaps that overlap are joined


class State(Record, frozen=True):
    """Everything that is true after event `seq`."""

    seq: int
    at: int
    partitions: dict[str, Cluster]
    configuration: Configuration | None
    rules: int = 1  # the version of the rules that decided event `seq`
    origin: Origin = Origin()

    @property
    def mode(self) -> Mode:
        return self.origin.mode


INITIAL = State(0, 0, {}, None)
EMPTY_CLUSTER = Cluster(**{name: reducer.empty for name, reducer in REDUCERS.items()})


_HANDLERS = {
    kind: tuple(reducer.handlers.get(kind) for reducer in REDUCERS.values())
    for kind in set().union(*(reducer.handlers for reducer in REDUCERS.values()))
}
"""One for each projection, for the kinds of event that some projection cares about."""
_GLOBAL = frozenset([Configured, PartitionRemoved, ModeSet, GapReported])


class IllegalEvent(HoofprintError):
    def __init__(self, event: Event) -> None:
        super().__init__(
            f"event {event.seq} ({event.type}) does not fit the events before it; "
            "run `hoofprint audit`"
        )


def evolve(state: State, event: Event) -> State:
    """Raises `LookupError` if the event names something that is not there."""
    partitions = state.partitions
    if type(event) in _HANDLERS:
        name: str = event.partition  # type: ignore[attr-defined]
        partitions = {**partitions, name: evolve_cluster(partitions[name], event)}
    elif type(event) in _GLOBAL:
        state = _evolve_globally(state, event)
        partitions = state.partitions
    return State(event.seq, event.at, partitions, state.configuration, event.rules, state.origin)


def evolve_cluster(cluster: Cluster, event: Event) -> Cluster:
    if (handlers := _HANDLERS.get(type(event))) is None:
        return cluster
    on_partition, on_queues, on_nodes, on_workload, on_trackers, on_peers = handlers
    return Cluster(
        on_partition(cluster.partition, event) if on_partition else cluster.partition,
        on_queues(cluster.queues, event) if on_queues else cluster.queues,
        on_nodes(cluster.nodes, event) if on_nodes else cluster.nodes,
        on_workload(cluster.workload, event) if on_workload else cluster.workload,
        on_trackers(cluster.trackers, event) if on_trackers else cluster.trackers,
        on_peers(cluster.peers, event) if on_peers else cluster.peers,
    )


def fold(events: Iterable[Event], state: State = INITIAL) -> State:
    """The state after these events. The one that is given, by default empty, stays as it was."""
    # As `evolve` for each, without making the states in between.
    partitions, event = dict(state.partitions), None
    for event in events:
        try:
            if type(event) in _HANDLERS:
                name: str = event.partition  # type: ignore[attr-defined]
                partitions[name] = evolve_cluster(partitions[name], event)
            elif type(event) in _GLOBAL:
                state = _evolve_globally(replace(state, partitions=partitions), event)
                partitions = state.partitions
        except (LookupError, RecursionError):
            raise IllegalEvent(event) from None
    if event is None:
        return state
    return State(event.seq, event.at, partitions, state.configuration, event.rules, state.origin)


def _evolve_globally(state: State, event: Event) -> State:
    partitions, origin = state.partitions, state.origin
    match event:
        case Configured():
            partitions = partitions | {
                name: _configure(partitions.get(name, EMPTY_CLUSTER), settings)
                for name, settings in event.partitions.items()
            }
            configuration = Configuration(event.seq, event.at, event.actor, event.text)
            return replace(state, partitions=partitions, configuration=configuration)
        case PartitionRemoved():
            partitions = {name: c for name, c in partitions.items() if name != event.partition}
        case ModeSet():
            source, cluster = event.source or origin.source, event.cluster or origin.cluster
            origin = Origin(event.mode, source, cluster, origin.last_gap)
        case GapReported():
            origin = replace(origin, last_gap=joined(origin.last_gap, Gap(event.at, event.until)))
    return replace(state, partitions=partitions, origin=origin)


def joined(earlier: Gap | None, gap: Gap) -> Gap:
    if earlier is None or earlier.end < gap.start:
        return gap
    return Gap(earlier.start, max(earlier.end, gap.end))


def _configure(cluster: Cluster, settings: PartitionSettings) -> Cluster:
    views = {
        name: reducer.configure(getattr(cluster, name), settings)
        for name, reducer in REDUCERS.items()
    }
    return Cluster(**views)
