"""Commands about nodes, and what other schedulers put on them."""

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources
from hoofprint.projections.nodes import Node
from hoofprint.scheduler.allocation import end_reservation
from hoofprint.scheduler.ordering import oldest_first
from hoofprint.scheduler.releases import end_each, release_foreign
from hoofprint.scheduler.reservations import review_reservations
from hoofprint.scheduler.swaps import undo_swap
from hoofprint.scheduler.transaction import PartitionTransaction, Rejection


def known_node(txn: PartitionTransaction, name: str) -> Node:
    if node := txn.cluster.nodes.get(name):
        return node
    raise Rejection(f"there is no node {name}")


def refuse_negative(resources: Resources) -> None:
    for kind, amount in resources.items():
        if amount < 0:
            raise Rejection(f"the amount of {kind} is negative")


def require_facts(txn: PartitionTransaction, key: str) -> None:
    if key not in txn.cluster.peers.members:
        raise Rejection(f"{key} came without facts, and cannot be given any later")


def add_node(txn: PartitionTransaction, command: cmd.AddNode) -> None:
    if command.node in txn.cluster.nodes:
        raise Rejection(f"node {command.node} exists already")
    refuse_negative(command.resources)
    txn.emit(
        ev.NodeAdded(
            **txn.record(command),
            node=command.node,
            resources=command.resources,
            **ev.trait_fields(command.traits),
            schedulable=command.schedulable,
        )
    )


def update_node(txn: PartitionTransaction, command: cmd.UpdateNode) -> None:
    node = known_node(txn, command.node)
    refuse_negative(command.resources or {})
    txn.cause = txn.emit(
        ev.NodeUpdated(
            **txn.record(command),
            node=node.name,
            resources=command.resources,
            schedulable=command.schedulable,
            previous=node.capacity,
            attributes=command.attributes,
            facts=command.facts,
        )
    )
    review_reservations(txn, node.name)


def remove_node(txn: PartitionTransaction, command: cmd.RemoveNode) -> None:
    node = known_node(txn, command.node)
    txn.cause = txn.emit(ev.NodeRemovalRequested(**txn.record(command), node=node.name))
    for key in node.reservations:
        end_reservation(txn, txn.cluster.asks[key], "node_removed")
    for ask in oldest_first(txn.cluster, node.asks):
        if ask.partner is not None:
            real = txn.cluster.asks[ask.partner] if ask.placeholder else ask
            if real.node == node.name:
                undo_swap(txn, real, "node_removed")
    end_each(txn, oldest_first(txn.cluster, txn.cluster.nodes[node.name].asks), "STOPPED_BY_RM")
    foreign = txn.cluster.partition.foreign
    for key in sorted(key for key, entry in foreign.items() if entry.node == node.name):
        release_foreign(txn, key)
    txn.emit(ev.NodeRemoved(**txn.header(), node=node.name, resources=node.capacity))


def add_foreign(txn: PartitionTransaction, command: cmd.AddForeign) -> None:
    known_node(txn, command.node)
    refuse_negative(command.resources)
    if ask := txn.cluster.asks.get(command.key):
        raise Rejection(f"key {ask.key} belongs to application {ask.app}")
    known = txn.cluster.partition.foreign.get(command.key)
    if known and known.node != command.node:
        raise Rejection(
            f"foreign allocation {command.key} is on node {known.node}, and cannot move"
        )
    if known and command.facts:
        require_facts(txn, command.key)
    txn.emit(
        ev.ForeignAllocated(
            **txn.record(command),
            key=command.key,
            node=command.node,
            resources=command.resources,
            previous=known.resources if known else {},
            priority=command.priority,
            static=command.static,
            name=command.name,
            facts=command.facts,
        )
    )
