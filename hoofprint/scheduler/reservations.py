"""Making and retrying reservations."""

from hoofprint.domain.resources import fits
from hoofprint.domain.time import HOUR, SECOND
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.allocation import allocate, end_reservation, reserve
from hoofprint.scheduler.filters import NodeSearch, could_hold, passes, peer_test
from hoofprint.scheduler.limits import Blocker, headroom_blocker, slot_blocker
from hoofprint.scheduler.preemption.required_node import (
    preempt_for_required_node,
    victims_on_required_node,
)
from hoofprint.scheduler.preemption.victims import Conflicts
from hoofprint.scheduler.transaction import PartitionTransaction

RESERVATION_DELAY = 2 * SECOND
# YuniKorn names 60 minutes but applies them twice.
RESERVATION_TIMEOUT = 2 * HOUR

NO_NODE = Blocker("no_node_fits")
PEERS = Blocker("peers")  # a change on any node may help


def may_reserve(ask: Ask, now: int) -> bool:
    if ask.reservation:
        return False
    return ask.required_node is not None or now >= ask.at + RESERVATION_DELAY


def is_overdue(ask: Ask, now: int) -> bool:
    return ask.reservation is not None and now >= ask.reservation.at + RESERVATION_TIMEOUT


def claim_required_node(txn: PartitionTransaction, ask: Ask, name: str) -> Blocker | None:
    node = txn.cluster.nodes.get(name)
    if node is None or not could_hold(node, ask):
        return Blocker("required_node", name=name)
    suits_peers = _suits_peers(txn.cluster, ask, node)
    if not (suits_peers or _may_come_to_suit(txn.cluster, ask, node)):
        return PEERS
    txn.cause = ask.seq
    for key in node.reservations:
        if (holder := txn.cluster.asks[key]).required_node is None:
            end_reservation(txn, holder, "node_required")
    unreserved = not txn.cluster.nodes[name].reservations
    if suits_peers and fits(ask.resources, node.available) and (unreserved or ask.reservation):
        allocate(txn, ask, name)
    elif ask.reservation:
        return Blocker("reserved", name=name) if suits_peers else PEERS
    else:
        reserve(txn, ask, name)
    return None


def _suits_peers(cluster: Cluster, ask: Ask, node: Node) -> bool:
    test = peer_test(cluster, ask)
    return test is None or test(node)


def _may_come_to_suit(cluster: Cluster, ask: Ask, node: Node) -> bool:
    """Whether the peers that are in the way are victims, or are about to be."""
    if Conflicts(cluster, ask, node).cleared:
        return True
    may_preempt = ask.required_node is not None and not ask.victims
    return may_preempt and bool(victims_on_required_node(cluster, ask, node))


def time_out(txn: PartitionTransaction, ask: Ask) -> None:
    """Cancel a reservation that is overdue and has no headroom."""
    assert ask.reservation
    cluster, app = txn.cluster, txn.cluster.apps[ask.app]
    if (
        is_overdue(ask, txn.now)
        and not slot_blocker(cluster, app)
        and headroom_blocker(cluster, app, ask, txn.rules)
    ):
        txn.cause = ask.reservation.seq
        end_reservation(txn, ask, "timed_out")


def retry_own_node(txn: PartitionTransaction, ask: Ask) -> Blocker | None:
    """None if the ask was allocated."""
    assert ask.reservation
    node = txn.cluster.nodes[ask.reservation.node]
    has_room = fits(ask.resources, node.available)
    may_preempt = ask.required_node and not ask.victims
    if not (has_room or may_preempt):
        return Blocker("reserved", name=node.name)
    ready = has_room and _suits_peers(txn.cluster, ask, node)
    if has_room and not ready and not _may_come_to_suit(txn.cluster, ask, node):
        txn.cause = ask.reservation.seq
        end_reservation(txn, ask, "filtered")
        return PEERS
    blocker = _held_back(txn, ask)
    if ready and not blocker:
        allocate(txn, ask, node.name)
        return None
    if may_preempt and not blocker:
        preempt_for_required_node(txn, ask, node)
    return PEERS if ask.constraints.facts else blocker or Blocker("reserved", name=node.name)


def retry_other_nodes(txn: PartitionTransaction, ask: Ask, nodes: NodeSearch) -> Blocker | None:
    """None if the ask was allocated."""
    if blocker := _held_back(txn, ask):
        return blocker
    node = nodes.first_fit(ask, peer_test(txn.cluster, ask))
    if node is None:
        return NO_NODE
    allocate(txn, ask, node.name)
    return None


def _held_back(txn: PartitionTransaction, ask: Ask) -> Blocker | None:
    app = txn.cluster.workload.apps[ask.app]
    return slot_blocker(txn.cluster, app) or headroom_blocker(txn.cluster, app, ask, txn.rules)


def review_reservations(txn: PartitionTransaction, name: str) -> None:
    """End those that the node can no longer honour."""
    node = txn.cluster.nodes[name]
    for key in node.reservations:
        ask = txn.cluster.asks[key]
        if not node.schedulable and ask.required_node is None:
            end_reservation(txn, ask, "node_cordoned")
        elif not fits(ask.resources, node.capacity):
            end_reservation(txn, ask, "node_too_small")
        elif not passes(node, ask):
            end_reservation(txn, ask, "filtered")
