"""Clearing the one node that an ask can use. No policy, guarantee or delay applies."""

from hoofprint.domain.resources import add
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.preemption.victims import (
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
    for candidate in sorted(candidates, key=_order):
        if not lacking(ask.resources, room).isdisjoint(candidate.resources):
            victims.append(candidate)
            room = add(room, candidate.resources)
    return [] if lacking(ask.resources, room) else victims


def _order(ask: Ask) -> tuple[int, int, int]:
    reluctance = 2 if ask.originator else int(not ask.allow_preempt_self)
    return reluctance, ask.priority, -ask.seq
