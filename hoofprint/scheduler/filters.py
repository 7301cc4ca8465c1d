"""Which nodes can take an ask."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from hoofprint.domain.constraints import UNCONSTRAINED, Constraints
from hoofprint.domain.resources import fits
from hoofprint.projections.nodes import Node
from hoofprint.projections.workload import Ask


class Filter(NamedTuple):
    """One test of a node, and what `explain` says when nodes fail it."""

    code: str  # of the reason
    passes: Callable[[Node, Constraints], bool]
    verdict: str  # on such a node, in JSON
    failing: str  # the same in words
    cause: Callable[[Constraints], str]  # the words before "rules out 3 nodes"
    none_left: Callable[[Constraints], str]  # the sentence for when no node passes


def _matches_selector(node: Node, wanted: Constraints) -> bool:
    attributes = node.traits.attributes
    return all(attributes.get(name) in values for name, values in wanted.node_selector)


FILTERS = (
    Filter(
        "required_node",
        lambda node, wanted: wanted.required_node in (None, node.name),
        verdict="not_required",
        failing="not the required node",
        cause=lambda c: f"it requires node {c.required_node}, which",
        none_left=lambda c: f"it requires node {c.required_node}, and there is no such node",
    ),
    Filter(
        "node_selector",
        _matches_selector,
        verdict="selector",
        failing="not matching the selector",
        cause=lambda c: f"its selector {c.selector_text}",
        none_left=lambda c: (
            f"its selector {c.selector_text} does not match {c.required_node or 'any node'}"
        ),
    ),
)
"""In the order in which they are tried and explained."""


def first_failure(node: Node, ask: Ask) -> Filter | None:
    for each in FILTERS:
        if not each.passes(node, ask.constraints):
            return each
    return None


def passes(node: Node, ask: Ask) -> bool:
    """Whether every filter allows this node."""
    return (ask.constraints is UNCONSTRAINED and not node.traits.repels) or not first_failure(
        node, ask
    )


Shape = tuple[tuple[tuple[str, int], ...], Constraints]


def shape_of(ask: Ask) -> Shape:
    """Asks of one shape fit the same nodes."""
    return tuple(ask.resources.items()), ask.constraints


def is_open(node: Node) -> bool:
    return node.schedulable and not node.reservations


def has_room_for(node: Node, ask: Ask) -> bool:
    return fits(ask.resources, node.available) and passes(node, ask)


def could_hold(node: Node, ask: Ask) -> bool:
    """Whether it would have room if it were empty."""
    return fits(ask.resources, node.capacity) and passes(node, ask)


class NodeSearch(Protocol):
    """The open nodes, in node order."""

    def first_fit(self, ask: Ask) -> Node | None:
        """The first that `has_room_for` the ask."""

    def least_spare(self, ask: Ask) -> Node | None:
        """The one to reserve: of those that `could_hold` the ask, the first by `spare_rank`."""
