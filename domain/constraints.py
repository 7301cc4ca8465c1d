"""All that decides whether a node may take an ask, apart from room.

Each side is one frozen value that is passed on whole, so a new field reaches every cache key,
projection and explanation without being named there. `scheduler/filters.py` compares the two.
"""

from collections.abc import Iterator

from msgspec import Struct

from hoofprint.domain.facts import AskFacts, NodeFacts

NO_NODE_FACTS = NodeFacts()


class NodeTraits(Struct, frozen=True, gc=False, omit_defaults=True):
    attributes: dict[str, str]
    facts: NodeFacts = NO_NODE_FACTS


class Constraints(Struct, frozen=True, gc=False, omit_defaults=True, cache_hash=True):
    """Asks with equal constraints may use the same nodes."""

    required_node: str | None = None
    node_selector: tuple[tuple[str, tuple[str, ...]], ...] = ()  # attributes and accepted values
    facts: AskFacts | None = None  # without any, it neither sees its peers nor is seen by them

    @property
    def selector_text(self) -> str:
        return " ".join(f"{name}={'|'.join(values)}" for name, values in self.node_selector)

    def phrases(self) -> Iterator[str]:
        if self.required_node:
            yield f"only on {self.required_node}"
        if self.node_selector:
            yield f"on a node with {self.selector_text}"
        if self.facts and self.facts.parked:
            yield f"but is parked: {self.facts.parked}"


UNCONSTRAINED = Constraints()
