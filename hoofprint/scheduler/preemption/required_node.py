"""Clearing the one node that an ask can use. No policy, guarantee or delay applies."""

from hoofprint.domain.resources import add
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.preemption.victims import (
    Conflicts,
    lacking,
    mark_for_ask,
    may_be_victim,
    settled_room,
)
from hoofprint.scheduler.transaction import PartitionTransaction


def preempt_for_required_node(txn: PartitionTransaction, ask: Ask, node: Node) -> None:
    if victims := victims_on_required_node(txn.cluster, ask, node):
        mark_for_ask(txn, ask, victims, "required_node")


def victims_on_required_node(cluster: Cluster, ask: Ask, node: Node) -> list[Ask]:
    """All that it needs, or none."""
    on_node = (cluster.asks[key] for key in node.asks)
    candidates = [t for t in on_node if may_be_victim(t) and t.priority <= ask.priority]
    room, victims = settled_room(cluster, node), []
    conflicts = Conflicts(cluster, ask, node)
    ordered = sorted(candidates, key=_order)
    for candidate in ordered:  # these must go in any case, and their room may be enough
        if candidate.key in conflicts.keys:
            victims.append(candidate)
            room = add(room, candidate.resources)
            conflicts = Conflicts(cluster, ask, node, victims)
    for candidate in ordered:
        if candidate not in victims and not lacking(ask.resources, room).isdisjoint(
            candidate.resources
        ):
            victims.append(candidate)
            room = add(room, candidate.resources)
    enough = not lacking(ask.resources, room) and Conflicts(cluster, ask, node, victims).cleared
    return victims if enough else []


def _order(ask: Ask) -> tuple[int, int, int]:
    reluctance = 2 if ask.originator else int(not ask.allow_preempt_self)
    return reluctance, ask.priority, -ask.seq
