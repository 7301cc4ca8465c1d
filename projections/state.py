"""All projections side by side, for every partition."""

from collections.abc import Iterable
from functools import cache, reduce
from typing import Any

from immutables import Map
from msgspec.structs import replace

from hoofprint.domain.events import (
    Configured,
    Event,
    GapReported,
    ModeSet,
    PartitionEvent,
    PartitionRemoved,
)
from hoofprint.domain.lifecycle import Mode
from hoofprint.domain.settings import PartitionSettings
from hoofprint.projections import applications, nodes, partition, peers, queues, trackers
from hoofprint.projections.peers import Peers
from hoofprint.projections.reducer import Handler, Record, Reducer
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


def evolve(state: State, event: Event) -> State:
    partitions, configuration, origin = state.partitions, state.configuration, state.origin
    if _handlers(type(event)):
        name: str = event.partition  # type: ignore[attr-defined]
        partitions = {**partitions, name: evolve_cluster(partitions[name], event)}
    elif type(event) is Configured:
        configuration = Configuration(event.seq, event.at, event.actor, event.text)
        partitions = partitions | {
            name: _configure(partitions.get(name, EMPTY_CLUSTER), settings)
            for name, settings in event.partitions.items()
        }
    elif type(event) is PartitionRemoved:
        partitions = {name: c for name, c in partitions.items() if name != event.partition}
    elif type(event) is ModeSet:
        source, cluster = event.source or origin.source, event.cluster or origin.cluster
        origin = Origin(event.mode, source, cluster, origin.last_gap)
    elif type(event) is GapReported:
        origin = replace(origin, last_gap=joined(origin.last_gap, Gap(event.at, event.until)))
    return State(event.seq, event.at, partitions, configuration, event.rules, origin)


def joined(earlier: Gap | None, gap: Gap) -> Gap:
    if earlier is None or earlier.end < gap.start:
        return gap
    return Gap(earlier.start, max(earlier.end, gap.end))


def fold(events: Iterable[Event], state: State = INITIAL) -> State:
    return reduce(evolve, events, state)


def evolve_cluster(cluster: Cluster, event: Event) -> Cluster:
    handlers = _handlers(type(event))
    if not handlers:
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


@cache
def _handlers(kind: type[Event]) -> tuple[Handler[Any] | None, ...]:
    """One for each projection, or none at all if no projection cares."""
    handlers = tuple(reducer.handlers.get(kind) for reducer in REDUCERS.values())
    assert issubclass(kind, PartitionEvent) or not any(handlers)
    return handlers if any(handlers) else ()


def _configure(cluster: Cluster, settings: PartitionSettings) -> Cluster:
    views = {
        name: reducer.configure(getattr(cluster, name), settings)
        for name, reducer in REDUCERS.items()
    }
    return Cluster(**views)
