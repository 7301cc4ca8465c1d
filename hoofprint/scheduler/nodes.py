"""Commands about nodes, and what other schedulers put on them."""

from domain import commands as cmd
from domain import events as ev
from domain.resources import Resources
from hoofprint.scheduler.allocation import end_reservation
from hoofprint.scheduler.draft import Draft, Rejection
from hoofprint.scheduler.ordering import oldest_first
from hoofprint.scheduler.releases import end_each, release_foreign
from hoofprint.scheduler.reservations import review_reservations
from hoofprint.scheduler.swaps import undo_swap
from projections.nodes import Node


def known_node(draft: Draft, name: str) -> Node:
    if node := draft.cluster.nodes.get(name):
        return node
    raise Rejection(f"there is no node {name}")


def refuse_negative(resources: Resources) -> None:
    for kind, amount in resources.items():
        if amount < 0:
            raise Rejection(f"the amount of {kind} is negative")


def add_node(draft: Draft, command: cmd.AddNode) -> None:
    if command.node in draft.cluster.nodes:
        raise Rejection(f"node {command.node} exists already")
    refuse_negative(command.resources)
    draft.emit(
        ev.NodeAdded,
        node=command.node,
        resources=command.resources,
        attributes=command.attributes or {},
        schedulable=command.schedulable,
        **draft.batch.signature(command),
    )


def update_node(draft: Draft, command: cmd.UpdateNode) -> None:
    node = known_node(draft, command.node)
    refuse_negative(command.resources or {})
    draft.cause = draft.emit(
        ev.NodeUpdated,
        node=node.name,
        resources=command.resources,
        schedulable=command.schedulable,
        previous=node.capacity,
        **draft.batch.signature(command),
    ).seq
    review_reservations(draft, node.name)


def remove_node(draft: Draft, command: cmd.RemoveNode) -> None:
    node = known_node(draft, command.node)
    signature = draft.batch.signature(command)
    draft.cause = draft.emit(ev.NodeRemovalRequested, node=node.name, **signature).seq
    for key in node.reservations:
        end_reservation(draft, draft.cluster.asks[key], "node_removed")
    for ask in oldest_first(draft.cluster, node.asks):
        if ask.partner is not None:
            real = draft.cluster.asks[ask.partner] if ask.placeholder else ask
            if real.node == node.name:
                undo_swap(draft, real, "node_removed")
    end_each(
        draft, oldest_first(draft.cluster, draft.cluster.nodes[node.name].asks), "STOPPED_BY_RM"
    )
    foreign = draft.cluster.partition.foreign
    for key in sorted(key for key, entry in foreign.items() if entry.node == node.name):
        release_foreign(draft, key)
    draft.emit(ev.NodeRemoved, node=node.name, resources=node.capacity)


def add_foreign(draft: Draft, command: cmd.AddForeign) -> None:
    known_node(draft, command.node)
    refuse_negative(command.resources)
    if ask := draft.cluster.asks.get(command.key):
        raise Rejection(f"key {ask.key} belongs to application {ask.app}")
    known = draft.cluster.partition.foreign.get(command.key)
    if known and known.node != command.node:
        raise Rejection(
            f"foreign allocation {command.key} is on node {known.node}, and cannot move"
        )
    draft.emit(
        ev.ForeignAllocated,
        key=command.key,
        node=command.node,
        resources=command.resources,
        previous=known.resources if known else {},
        priority=command.priority,
        static=command.static,
        **draft.batch.signature(command),
    )
