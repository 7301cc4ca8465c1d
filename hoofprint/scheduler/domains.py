"""Allocations summed by topology domain."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from hoofprint.projections.nodes import Node, Nodes
from hoofprint.projections.peers import Index, Peers, Query
from hoofprint.projections.reducer import Names

FEW = 32
"""As many nodes or domains as are quicker to look at than to keep track of."""


class SpreadNodes(NamedTuple):
    """Those that count for a spread constraint."""

    domain_of: dict[str, str]
    domains: int


class DomainCounts:
    """The matches of a spread constraint in each domain."""

    def __init__(self, nodes: SpreadNodes, matches: Index) -> None:
        self.nodes = nodes
        self.counts: dict[str, int] = {}
        self._matches = matches
        for name, keys in matches.items():
            if (domain := nodes.domain_of.get(name)) is not None:
                self.counts[domain] = self.counts.get(domain, 0) + len(keys)
        self._levels = Counter(self.counts.values())  # how many domains have each count
        self._levels[0] = nodes.domains - len(self.counts)

    @property
    def least(self) -> int:
        return min((count for count, domains in self._levels.items() if domains), default=0)

    def follow(self, matches: Index, changed: Iterable[str]) -> None:
        """The matches differ from the last ones only on these nodes."""
        for name in set(changed):
            if (domain := self.nodes.domain_of.get(name)) is not None:
                old = self.counts.get(domain, 0)
                new = old + len(matches.get(name, ())) - len(self._matches.get(name, ()))
                self.counts[domain] = new
                self._levels[new] += 1
                self._levels[old] -= 1
                if not self._levels[old]:
                    del self._levels[old]
        self._matches = matches


class Topology:
    """What the nodes' attributes mean for the peer filters. The cache has one that remembers."""

    def nodes_in(self, attribute: str, value: str) -> Collection[str] | None:
        """None if that is not known."""
        return None

    def count(
        self, peers: Peers, query: Query, key: Hashable, find: Callable[[], SpreadNodes]
    ) -> DomainCounts:
        """With equal keys, `find` gives the same nodes."""
        return DomainCounts(find(), peers.tally(query).matches)


class Domains:
    """Where some allocations are, by the value of one attribute."""

    def __init__(self, attribute: str, by_node: Index, nodes: Nodes, topology: Topology) -> None:
        self.attribute = attribute
        self.by_node = by_node
        self._nodes = nodes
        self._topology = topology
        self._held: dict[str, bool] = {}

    def __bool__(self) -> bool:
        return any(self.attribute in self._nodes[name].traits.attributes for name in self.by_node)

    def holds(self, value: str | None) -> bool:
        """It looks at the domain's nodes or at the allocations', whichever are fewer."""
        if value is None or not self.by_node:
            return False
        if value not in self._held:
            names = self._topology.nodes_in(self.attribute, value)
            if names is None or len(names) > len(self.by_node):
                return value in self.by_value
            self._held[value] = any(name in self.by_node for name in names)
        return self._held[value]

    def surround(self, node: Node) -> bool:
        return self.holds(node.traits.attributes.get(self.attribute))

    def keys_near(self, node: Node) -> Iterator[str]:
        if (value := node.traits.attributes.get(self.attribute)) is not None:
            for keys in self.by_value.get(value, ()):
                yield from keys

    @cached_property
    def by_value(self) -> dict[str, list[Names]]:
        """The keys on each node of a domain."""
        domains = defaultdict(list)
        for name, keys in self.by_node.items():
            if (value := self._nodes[name].traits.attributes.get(self.attribute)) is not None:
                domains[value].append(keys)
        return domains
