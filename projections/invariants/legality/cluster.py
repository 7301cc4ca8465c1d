"""When each event about configuration, queues and nodes is legal."""

from hoofprint.domain import events as ev
from hoofprint.domain.names import MAX_QUEUE_DEPTH
from hoofprint.domain.settings import ROOT
from hoofprint.projections.invariants.legality.filters import require_facts
from hoofprint.projections.invariants.legality.rules import (
    Illegal,
    Rules,
    agree,
    node_named,
    queue_named,
    require_positive,
)
from hoofprint.projections.state import Cluster

rules = Rules()


def check_global(event: ev.Event) -> str | None:
    """Of the events that belong to no partition, only a configuration can be wrong by itself."""
    if type(event) is ev.Configured:
        for name, settings in event.partitions.items():
            seen: set[str] = set()
            for path in settings.queues:
                if path != ROOT and (_parent(path) not in seen or _too_deep(path)):
                    return f"queue {path} of partition {name} has no place in the tree"
                seen.add(path)
            if not seen:
                return f"partition {name} has no root queue"
    return None


def _parent(path: str) -> str:
    return path.rpartition(".")[0]


def _too_deep(path: str) -> bool:
    return path.count(".") > MAX_QUEUE_DEPTH


@rules.on(ev.ReleaseReceived, ev.ConfirmReceived, ev.StopReported, ev.NamespaceLabelled)
def _received(cluster: Cluster, event: ev.PartitionEvent) -> None:
    """These may come twice or late, and so name what is gone."""


@rules.on(ev.PartitionRemoved)
def _partition_removed(cluster: Cluster, event: ev.PartitionRemoved) -> None:
    if cluster.nodes or any(app.live for app in cluster.apps.values()):
        raise Illegal(f"partition {event.partition} still has nodes or applications")


@rules.on(ev.QueueCreated)
def _queue_created(cluster: Cluster, event: ev.QueueCreated) -> None:
    if event.queue in cluster.queues:
        raise Illegal(f"queue {event.queue} exists already")
    if queue_named(cluster, _parent(event.queue)).settings.leaf or _too_deep(event.queue):
        raise Illegal(f"queue {event.queue} has no place in the tree")


@rules.on(ev.QueueQuotaTagged)
def _queue_tagged(cluster: Cluster, event: ev.QueueQuotaTagged) -> None:
    if not queue_named(cluster, event.queue).dynamic:
        raise Illegal(f"queue {event.queue} is configured, and tags do not change it")


@rules.on(ev.QueueDraining)
def _queue_draining(cluster: Cluster, event: ev.QueueDraining) -> None:
    queue = queue_named(cluster, event.queue)
    if queue.state != "Active" or queue.dynamic or queue.path in cluster.partition.settings.queues:
        raise Illegal(f"queue {queue.path} has not just been left out of the configuration")


@rules.on(ev.QueueRemoved)
def _queue_removed(cluster: Cluster, event: ev.QueueRemoved) -> None:
    queue = queue_named(cluster, event.queue)
    if queue.apps or queue.children or queue.path in cluster.partition.settings.queues:
        raise Illegal(f"queue {queue.path} is configured, or is not empty")


@rules.on(ev.QuotaTimerArmed)
def _timer_armed(cluster: Cluster, event: ev.QuotaTimerArmed) -> None:
    if queue_named(cluster, event.queue).path in cluster.partition.quota_timers:
        raise Illegal(f"queue {event.queue} has a quota timer already")


@rules.on(ev.QuotaTimerCleared, ev.QuotaTimerFired)
def _timer_stopped(cluster: Cluster, event: ev.QueueEvent) -> None:
    if event.queue not in cluster.partition.quota_timers:
        raise Illegal(f"queue {event.queue} has no quota timer")


@rules.on(ev.NodeAdded)
def _node_added(cluster: Cluster, event: ev.NodeAdded) -> None:
    if event.node in cluster.nodes:
        raise Illegal(f"node {event.node} exists already")
    require_positive(event.resources, or_empty=True)


@rules.on(ev.NodeUpdated)
def _node_updated(cluster: Cluster, event: ev.NodeUpdated) -> None:
    agree(f"the capacity of {event.node}", event.previous, node_named(cluster, event.node).capacity)
    require_positive(event.resources or {}, or_empty=True)


@rules.on(ev.NodeRemovalRequested)
def _removal_requested(cluster: Cluster, event: ev.NodeRemovalRequested) -> None:
    node_named(cluster, event.node)


@rules.on(ev.NodeRemoved)
def _node_removed(cluster: Cluster, event: ev.NodeRemoved) -> None:
    node = node_named(cluster, event.node)
    agree(f"the capacity of {node.name}", event.resources, node.capacity)
    if node.asks or node.reservations or node.occupied:
        raise Illegal(f"node {node.name} is still in use")


@rules.on(ev.ForeignAllocated)
def _foreign_allocated(cluster: Cluster, event: ev.ForeignAllocated) -> None:
    node_named(cluster, event.node)
    require_positive(event.resources, or_empty=True)
    if event.key in cluster.asks:
        raise Illegal(f"key {event.key} is in use")
    known = cluster.partition.foreign.get(event.key)
    agree(f"the size of {event.key}", event.previous, known.resources if known else {})
    if known:
        agree(f"the node of {event.key}", event.node, known.node)
        if event.facts:
            require_facts(cluster, event.key)


@rules.on(ev.ForeignAmended)
def _foreign_amended(cluster: Cluster, event: ev.ForeignAmended) -> None:
    if event.key not in cluster.partition.foreign:
        raise Illegal(f"there is no foreign allocation {event.key}")
    require_facts(cluster, event.key)


@rules.on(ev.ForeignReleased)
def _foreign_released(cluster: Cluster, event: ev.ForeignReleased) -> None:
    if (known := cluster.partition.foreign.get(event.key)) is None:
        raise Illegal(f"there is no foreign allocation {event.key}")
    agree(f"the node of {event.key}", event.node, known.node)
    agree(f"the size of {event.key}", event.resources, known.resources)
