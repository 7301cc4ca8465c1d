"""The partition as a whole: its settings, size, counts and quota timers."""

from immutables import Map
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources, add, subtract
from hoofprint.domain.settings import PartitionSettings
from hoofprint.projections.reducer import EMPTY, Record, Reducer


class Foreign(Record, frozen=True):
    """Something that another scheduler put on a node."""

    seq: int
    node: str
    resources: Resources
    priority: int
    static: bool
    name: str | None = None


class QuotaTimer(Record, frozen=True):
    seq: int
    armed_at: int
    change: int | None  # the command that put the queue over its maximum


class Partition(Record, frozen=True):
    settings: PartitionSettings
    capacity: Resources
    allocated: Resources
    foreign: Map[str, Foreign] = EMPTY
    quota_timers: Map[str, QuotaTimer] = EMPTY
    allocations: int = 0  # now, placeholders included
    placeholders: int = 0
    reservations: int = 0
    releases: int = 0  # ever
    preemptions: int = 0


reducer = Reducer(Partition(PartitionSettings(queues={}, placement_rules=()), {}, {}))


@reducer.on_configure
def _configure(partition: Partition, settings: PartitionSettings) -> Partition:
    return replace(partition, settings=settings)


@reducer.on(ev.NodeAdded)
def _node_added(partition: Partition, event: ev.NodeAdded) -> Partition:
    return replace(partition, capacity=add(partition.capacity, event.resources))


@reducer.on(ev.NodeUpdated)
def _node_updated(partition: Partition, event: ev.NodeUpdated) -> Partition:
    return replace(partition, capacity=add(partition.capacity, event.growth))


@reducer.on(ev.NodeRemoved)
def _node_removed(partition: Partition, event: ev.NodeRemoved) -> Partition:
    return replace(partition, capacity=subtract(partition.capacity, event.resources))


@reducer.on(ev.ForeignAllocated)
def _foreign_allocated(partition: Partition, event: ev.ForeignAllocated) -> Partition:
    foreign = (
        replace(known, resources=event.resources)
        if (known := partition.foreign.get(event.key))
        else Foreign(
            event.seq, event.node, event.resources, event.priority, event.static, event.name
        )
    )
    return replace(partition, foreign=partition.foreign.set(event.key, foreign))


@reducer.on(ev.ForeignReleased)
def _foreign_released(partition: Partition, event: ev.ForeignReleased) -> Partition:
    return replace(partition, foreign=partition.foreign.delete(event.key))


@reducer.on(ev.AskAllocated, ev.SwapCompleted)
def _allocated(partition: Partition, event: ev.AskEvent) -> Partition:
    return replace(
        partition,
        allocated=add(partition.allocated, event.resources),
        allocations=partition.allocations + 1,
        placeholders=partition.placeholders + event.placeholder,
    )


@reducer.on(ev.AllocationReleased)
def _released(partition: Partition, event: ev.AllocationReleased) -> Partition:
    return replace(
        partition,
        allocated=add(partition.allocated, event.resources, -1),
        allocations=partition.allocations - 1,
        placeholders=partition.placeholders - event.placeholder,
        releases=partition.releases + 1,
    )


@reducer.on(ev.AskResized)
def _resized(partition: Partition, event: ev.AskResized) -> Partition:
    if event.state != "allocated":
        return partition
    return replace(partition, allocated=add(partition.allocated, event.growth))


@reducer.on(ev.NodeReserved)
def _reserved(partition: Partition, _: ev.NodeReserved) -> Partition:
    return replace(partition, reservations=partition.reservations + 1)


@reducer.on(ev.ReservationEnded)
def _unreserved(partition: Partition, _: ev.ReservationEnded) -> Partition:
    return replace(partition, reservations=partition.reservations - 1)


@reducer.on(ev.VictimMarked)
def _victim_marked(partition: Partition, _: ev.VictimMarked) -> Partition:
    return replace(partition, preemptions=partition.preemptions + 1)


@reducer.on(ev.QuotaTimerArmed)
def _timer_armed(partition: Partition, event: ev.QuotaTimerArmed) -> Partition:
    timer = QuotaTimer(event.seq, event.at, event.cause)
    return replace(partition, quota_timers=partition.quota_timers.set(event.queue, timer))


@reducer.on(ev.QuotaTimerCleared, ev.QuotaTimerFired)
def _timer_stopped(partition: Partition, event: ev.QueueEvent) -> Partition:
    return replace(partition, quota_timers=partition.quota_timers.delete(event.queue))
