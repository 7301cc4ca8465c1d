"""Which nodes can take an ask."""

from collections.abc import Hashable
from typing import Protocol

from hoofprint.domain.resources import fits
from hoofprint.projections.nodes import Node
from hoofprint.projections.workload import Ask


class NodeSearch(Protocol):
    """The open nodes, in node order."""

    def first_fit(self, ask: Ask) -> Node | None:
        """The first that `has_room_for` the ask."""

    def least_spare(self, ask: Ask) -> Node | None:
        """The one to reserve: of those that `could_hold` the ask, the first by `spare_rank`."""


def shape_of(ask: Ask) -> Hashable:
    """Asks of one shape fit the same nodes."""
    selector = tuple(ask.node_selector.items()) if ask.node_selector else None
    return tuple(ask.resources.items()), selector, ask.required_node


def is_open(node: Node) -> bool:
    return node.schedulable and not node.reservations


def matches_selector(node: Node, ask: Ask) -> bool:
    return not ask.node_selector or all(
        node.attributes.get(attribute) in values for attribute, values in ask.node_selector.items()
    )


def suits(node: Node, ask: Ask) -> bool:
    """Whether the ask's constraints allow this node."""
    if ask.required_node is not None and ask.required_node != node.name:
        return False
    return not ask.node_selector or matches_selector(node, ask)


def has_room_for(node: Node, ask: Ask) -> bool:
    return fits(ask.resources, node.available) and suits(node, ask)


def could_hold(node: Node, ask: Ask) -> bool:
    """Whether it would have room if it were empty."""
    return fits(ask.resources, node.capacity) and suits(node, ask)
