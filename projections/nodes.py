"""Each node's room, allocations and reservations."""

from immutables import Map
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.constraints import NodeTraits
from hoofprint.domain.resources import Resources, add, subtract
from hoofprint.projections.reducer import EMPTY, Names, Record, Reducer


class Node(Record, frozen=True):
    name: str
    traits: NodeTraits
    schedulable: bool
    capacity: Resources
    allocated: Resources  # with the holds of swaps that move here
    occupied: Resources  # by foreign allocations
    available: Resources
    asks: Names = EMPTY  # those that `allocated` sums
    reservations: tuple[str, ...] = ()  # oldest first

    @property
    def attributes(self) -> dict[str, str]:
        return self.traits.attributes


Nodes = Map[str, Node]
reducer: Reducer[Nodes] = Reducer(EMPTY)


def _charge(nodes: Nodes, name: str, key: str, amount: Resources, times: int) -> Nodes:
    node = nodes[name]
    charged = replace(
        node,
        allocated=add(node.allocated, amount, times),
        available=add(node.available, amount, -times),
        asks=node.asks.set(key, None) if times > 0 else node.asks.delete(key),
    )
    return nodes.set(name, charged)


def _occupy(nodes: Nodes, name: str, amount: Resources) -> Nodes:
    node = nodes[name]
    occupied, available = add(node.occupied, amount), subtract(node.available, amount)
    return nodes.set(name, replace(node, occupied=occupied, available=available))


@reducer.on(ev.NodeAdded)
def _added(nodes: Nodes, event: ev.NodeAdded) -> Nodes:
    size = event.resources
    node = Node(event.node, event.traits, event.schedulable, size, {}, {}, size)
    return nodes.set(node.name, node)


@reducer.on(ev.NodeUpdated)
def _updated(nodes: Nodes, event: ev.NodeUpdated) -> Nodes:
    node = nodes[event.node]
    updated = replace(
        node,
        traits=NodeTraits(
            node.attributes if event.attributes is None else event.attributes,
            event.facts or node.traits.facts,
        ),
        capacity=add(node.capacity, event.growth),
        available=add(node.available, event.growth),
        schedulable=node.schedulable if event.schedulable is None else event.schedulable,
    )
    return nodes.set(node.name, updated)


@reducer.on(ev.NodeRemoved)
def _removed(nodes: Nodes, event: ev.NodeRemoved) -> Nodes:
    return nodes.delete(event.node)


@reducer.on(ev.ForeignAllocated)
def _foreign_allocated(nodes: Nodes, event: ev.ForeignAllocated) -> Nodes:
    return _occupy(nodes, event.node, subtract(event.resources, event.previous))


@reducer.on(ev.ForeignReleased)
def _foreign_released(nodes: Nodes, event: ev.ForeignReleased) -> Nodes:
    return _occupy(nodes, event.node, subtract({}, event.resources))


@reducer.on(ev.AskAllocated)
def _allocated(nodes: Nodes, event: ev.AskAllocated | ev.SwapEvent) -> Nodes:
    return _charge(nodes, event.node, event.key, event.resources, 1)


@reducer.on(ev.AllocationReleased)
def _released(nodes: Nodes, event: ev.AllocationReleased | ev.SwapEvent) -> Nodes:
    return _charge(nodes, event.node, event.key, event.resources, -1)


@reducer.on(ev.AskResized)
def _resized(nodes: Nodes, event: ev.AskResized) -> Nodes:
    return nodes if event.node is None else _charge(nodes, event.node, event.key, event.growth, 1)


@reducer.on(ev.SwapStarted)
def _swap_started(nodes: Nodes, event: ev.SwapStarted) -> Nodes:
    return _allocated(nodes, event) if event.moves else nodes


@reducer.on(ev.SwapCompleted)
def _swap_completed(nodes: Nodes, event: ev.SwapCompleted) -> Nodes:
    return nodes if event.moves else _allocated(nodes, event)


@reducer.on(ev.SwapUndone)
def _swap_undone(nodes: Nodes, event: ev.SwapUndone) -> Nodes:
    return _released(nodes, event) if event.moves else nodes


@reducer.on(ev.NodeReserved)
def _reserved(nodes: Nodes, event: ev.NodeReserved) -> Nodes:
    node = nodes[event.node]
    return nodes.set(node.name, replace(node, reservations=(*node.reservations, event.key)))


@reducer.on(ev.ReservationEnded)
def _unreserved(nodes: Nodes, event: ev.ReservationEnded) -> Nodes:
    node = nodes[event.node]
    others = tuple(key for key in node.reservations if key != event.key)
    return nodes.set(node.name, replace(node, reservations=others))
