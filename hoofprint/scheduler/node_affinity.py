"""The tests that need only the node and the ask's own constraints."""

from hoofprint.domain.constraints import Constraints
from hoofprint.domain.facts import NodeTerm, Taint, selects
from hoofprint.projections.nodes import Node


def matches_selector(node: Node, wanted: Constraints) -> bool:
    attributes = node.traits.attributes
    return all(attributes.get(name) in values for name, values in wanted.node_selector)


def meets_a_term(node: Node, terms: tuple[NodeTerm, ...] | None) -> bool:
    return terms is None or any(
        (term.only is None or node.name in term.only)
        and node.name not in term.never
        and selects(term.attributes, node.traits.attributes)
        for term in terms
    )


def untolerated(node: Node, wanted: Constraints) -> list[Taint]:
    tolerations = wanted.facts.tolerations if wanted.facts else ()
    return [
        taint
        for taint in node.traits.facts.taints
        if not any(
            each.key in (None, taint.key)
            and each.value in (None, taint.value)
            and each.effect in (None, taint.effect)
            for each in tolerations
        )
    ]
