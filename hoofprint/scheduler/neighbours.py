"""What the other allocations mean for one ask. It is summed by domain once, for all nodes."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from hoofprint.domain.facts import AskFacts, Spread
from hoofprint.projections.nodes import Node
from hoofprint.projections.peers import Index, Peers, Tally, affinity_query, spread_query
from hoofprint.projections.reducer import Names
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.node_affinity import matches_selector, meets_a_term, untolerated

_NO_FACTS = AskFacts()
_Domains = dict[str, list[Names]]
"""The keys on each node of a domain, by the value of the domain's attribute."""


class _Skew(NamedTuple):
    topology: str
    matches: Index  # by node
    counts: dict[str, int]  # by domain
    most: int  # that a domain may hold before the ask joins it


class Neighbours:
    """`ignoring` are allocations to count as gone, such as victims or the ask's own placeholder."""

    def __init__(self, cluster: Cluster, ask: Ask, ignoring: Iterable[str] = ()) -> None:
        self.wanted = ask.constraints
        self.facts = ask.constraints.facts or _NO_FACTS
        self._nodes = cluster.nodes
        self.peers = Peers()
        if ask.constraints.facts:
            self.peers = cluster.peers.without([*ignoring, ask.key] if ask.node else ignoring)

    @property
    def matter(self) -> bool:
        """Whether they could rule out any node."""
        facts = self.facts
        own = facts.ports or facts.volumes or facts.affinity or facts.anti_affinity or facts.spread
        return bool(own or any(tally.repellers for tally in self._selecting))

    @property
    def domain_key(self) -> Hashable:
        """Asks that differ only in ports, volumes and labels that no term reads have the same."""
        facts = replace(self.facts, labels={}, ports=(), volumes=())
        return facts, self.wanted.node_selector, frozenset(t.query for t in self._selecting)

    def port_holders(self, node: Node) -> Iterator[str]:
        for wanted in self.facts.ports:
            for key, other in self._on(node):
                for held in other.ports:
                    if (held.port, held.protocol) == (wanted.port, wanted.protocol) and (
                        not held.address or wanted.address in (None, held.address)
                    ):
                        yield key

    def exclusive_users(self, _: Node) -> Iterator[str]:
        for volume in self.facts.volumes:
            if volume.exclusive:
                yield from self.peers.by_volume.get(volume.name, ())

    def drivers_at_limit(self, node: Node) -> Iterator[str]:
        for driver, limit in node.traits.facts.attach_limits.items():
            if wanted := _volumes(self.facts, driver):
                attached = {name for _, other in self._on(node) for name in _volumes(other, driver)}
                if wanted - attached and len(wanted | attached) > limit:
                    yield driver

    def attachers(self, node: Node) -> Iterator[str]:
        for driver in self.drivers_at_limit(node):
            yield from (key for key, other in self._on(node) if _volumes(other, driver))

    def has_affinity(self, node: Node) -> bool:
        attributes, found = node.traits.attributes, True
        for topology, domains in self._attracting:
            if topology not in attributes:
                return False
            found = found and attributes[topology] in domains
        return found or self._is_first

    def avoided(self, node: Node) -> Iterator[str]:
        """Those in the node's domains that the ask's anti-affinity selects."""
        return _in_domains(node, self._avoided)

    def repellers(self, node: Node) -> Iterator[str]:
        """Those in the node's domains whose anti-affinity selects the ask."""
        return _in_domains(node, self._repelling)

    def keeps_spread(self, node: Node) -> bool:
        attributes = node.traits.attributes
        return all(
            skew.topology in attributes
            and skew.counts.get(attributes[skew.topology], 0) <= skew.most
            for skew in self._skews
        )

    def crowding(self, node: Node) -> Iterator[str]:
        """Those on the node itself that count towards too great a skew."""
        for skew in self._skews:
            domain = node.traits.attributes.get(skew.topology)
            if domain is not None and skew.counts.get(domain, 0) > skew.most:
                yield from skew.matches.get(node.name, ())

    def _on(self, node: Node) -> Iterator[tuple[str, AskFacts]]:
        peers = self.peers
        return ((key, peers.members[key].facts) for key in peers.by_node.get(node.name, ()))

    def _domains(self, topology: str, by_node: Index) -> tuple[str, _Domains]:
        domains, nodes = defaultdict(list), self._nodes
        for name, keys in by_node.items():
            if (value := nodes[name].traits.attributes.get(topology)) is not None:
                domains[value].append(keys)
        return topology, domains

    @cached_property
    def _selecting(self) -> list[Tally]:
        return list(self.peers.tallies_selecting(self.facts))

    @cached_property
    def _avoided(self) -> list[tuple[str, _Domains]]:
        namespace, tally = self.facts.namespace, self.peers.tally
        return [
            self._domains(term.topology, tally(affinity_query(namespace, term)).matches)
            for term in self.facts.anti_affinity
        ]

    @cached_property
    def _repelling(self) -> list[tuple[str, _Domains]]:
        tallies = self._selecting
        return [
            self._domains(t.query.terms[0].topology, t.repellers) for t in tallies if t.repellers
        ]

    @cached_property
    def _attracting(self) -> list[tuple[str, _Domains]]:
        query = affinity_query(self.facts.namespace, *self.facts.affinity)
        return [self._domains(t.topology, self.peers.tally(query).matches) for t in query.terms]

    @cached_property
    def _is_first(self) -> bool:
        """No domain holds a match yet, and the ask is one. Otherwise its kind could never start."""
        query = affinity_query(self.facts.namespace, *self.facts.affinity)
        nowhere = not any(domains for _, domains in self._attracting)
        return nowhere and self.peers.selects(query, self.facts)

    @cached_property
    def _skews(self) -> list[_Skew]:
        return [self._skew(spread) for spread in self.facts.spread]

    def _skew(self, spread: Spread) -> _Skew:
        query = spread_query(self.facts.namespace, spread)
        matches = self.peers.tally(query).matches
        counts: dict[str, int] = defaultdict(int)
        for node in self._spread_over(spread):
            counts[node.traits.attributes[spread.topology]] += len(matches.get(node.name, ()))
        least = min(counts.values()) if len(counts) >= spread.min_domains else 0
        most = least + spread.max_skew - self.peers.selects(query, self.facts)
        return _Skew(spread.topology, matches, counts, most)

    def _spread_over(self, spread: Spread) -> Iterable[Node]:
        wanted, terms = self.wanted, self.facts.node_terms
        nodes: Iterable[Node] = self._nodes.values()
        for each in self.facts.spread:
            nodes = [node for node in nodes if each.topology in node.traits.attributes]
        if spread.honor_node_affinity and (wanted.node_selector or terms is not None):
            nodes = [n for n in nodes if matches_selector(n, wanted) and meets_a_term(n, terms)]
        return [n for n in nodes if not untolerated(n, wanted)] if spread.honor_taints else nodes


def _volumes(facts: AskFacts, driver: str) -> set[str]:
    return {volume.name for volume in facts.volumes if volume.driver == driver}


def _in_domains(node: Node, found: list[tuple[str, _Domains]]) -> Iterator[str]:
    for topology, domains in found:
        if (value := node.traits.attributes.get(topology)) is not None:
            for keys in domains.get(value, ()):
                yield from keys
