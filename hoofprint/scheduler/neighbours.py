"""What the other allocations mean for one ask. It is summed by domain once, for all nodes."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from hoofprint.domain.facts import AskFacts, Spread
from hoofprint.projections.nodes import Node
from hoofprint.projections.peers import Index, Peers, Query, Tally, affinity_query, spread_query
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.domains import FEW, Domains, SpreadNodes, Topology
from hoofprint.scheduler.node_affinity import matches_selector, meets_a_term, untolerated

_NO_FACTS = AskFacts()
_NO_PEERS = Peers()


class _Skew(NamedTuple):
    topology: str
    matches: Index  # by node
    counts: dict[str, int]  # by domain
    most: int  # that a domain may hold before the ask joins it

    def allows(self, domain: str | None) -> bool:
        return domain is not None and self.counts.get(domain, 0) <= self.most


class Neighbours:
    """`ignoring` are allocations to count as gone, such as victims or the ask's own placeholder."""

    def __init__(self, cluster: Cluster, ask: Ask, ignoring: Iterable[str] = ()) -> None:
        self.wanted = ask.constraints
        self.facts = ask.constraints.facts or _NO_FACTS
        self._nodes = cluster.nodes
        self.topology = Topology()  # a search may put a quicker one in its place
        self.peers = _NO_PEERS
        if ask.constraints.facts:
            self.peers = cluster.peers.without([*ignoring, ask.key] if ask.node else ignoring)

    @property
    def matter(self) -> bool:
        """Whether they could rule out any node."""
        return self.matter_on_node or self.matter_in_domain

    @property
    def matter_on_node(self) -> bool:
        return bool(self.facts.ports or self.facts.volumes)

    @property
    def matter_in_domain(self) -> bool:
        own = self.facts.affinity or self.facts.anti_affinity or self.facts.spread
        return bool(own or any(tally.repellers for tally in self._selecting))

    @property
    def is_attracted(self) -> bool:
        """Whether a peer's arrival may open a node while the two keys below stay the same."""
        return bool(self.facts.affinity) or self._shares_a_volume

    @property
    def domain_key(self) -> Hashable:
        """Asks with the same one are allowed in the same domains."""
        facts = self.facts
        most = tuple(skew.most for skew in self._skews)
        spread = (facts.spread, self._node_key, most) if most else None
        selecting = frozenset(t.query for t in self._selecting if t.repellers or facts.affinity)
        return facts.namespace, facts.affinity, facts.anti_affinity, spread, selecting

    @property
    def sharing_key(self) -> Hashable:
        """Asks with the same one can share the same nodes."""
        volumes = self.facts.volumes
        if self._shares_a_volume:
            return self.facts.ports, volumes
        drivers = Counter(driver for _, driver in {(each.name, each.driver) for each in volumes})
        return self.facts.ports, frozenset(drivers.items())

    @cached_property
    def hosts(self) -> set[str]:
        """Only from these nodes can the departure of an allocation change an answer."""
        if self.matter_on_node:
            return set(self.peers.by_node)
        domains = *self._attracting, *self._avoided, *self._repelling
        indexes = [each.by_node for each in domains] + [skew.matches for skew in self._skews]
        return {name for index in indexes for name in index}

    def open_domains(
        self, few_values: Callable[[str], Collection[str] | None]
    ) -> Iterator[tuple[str, Iterable[str]]]:
        """Attributes, each with values outside of which no node passes, where those are few."""
        for each in () if self._is_first else self._attracting:
            if len(each.by_node) <= FEW:
                yield each.attribute, each.by_value
            elif values := few_values(each.attribute):
                yield each.attribute, filter(each.holds, values)
        for each in (*self._avoided, *self._repelling):
            if each.by_node and (values := few_values(each.attribute)):
                yield each.attribute, [value for value in values if not each.holds(value)]
        for skew in self._skews:
            if values := few_values(skew.topology):
                yield skew.topology, filter(skew.allows, values)

    def port_holders(self, node: Node) -> Iterator[str]:
        for wanted in self.facts.ports:
            for key, other in self._on(node):
                for held in other.ports:
                    if (held.port, held.protocol) == (wanted.port, wanted.protocol) and (
                        not held.address or wanted.address in (None, held.address)
                    ):
                        yield key

    def exclusive_users(self) -> Iterator[str]:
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
        if any(each.attribute not in node.traits.attributes for each in self._attracting):
            return False
        return all(each.surround(node) for each in self._attracting) or self._is_first

    def avoided(self, node: Node) -> Iterator[str]:
        """Those in the node's domains that the ask's anti-affinity selects."""
        return (key for each in self._avoided for key in each.keys_near(node))

    def avoids_none(self, node: Node) -> bool:
        return not any(each.surround(node) for each in self._avoided)

    def repellers(self, node: Node) -> Iterator[str]:
        """Those in the node's domains whose anti-affinity selects the ask."""
        return (key for each in self._repelling for key in each.keys_near(node))

    def is_welcome(self, node: Node) -> bool:
        return not any(each.surround(node) for each in self._repelling)

    def keeps_spread(self, node: Node) -> bool:
        return all(skew.allows(node.traits.attributes.get(skew.topology)) for skew in self._skews)

    def crowding(self, node: Node) -> Iterator[str]:
        """Those on the node itself that count towards too great a skew."""
        for skew in self._skews:
            domain = node.traits.attributes.get(skew.topology)
            if domain is not None and skew.counts.get(domain, 0) > skew.most:
                yield from skew.matches.get(node.name, ())

    def _on(self, node: Node) -> Iterator[tuple[str, AskFacts]]:
        peers = self.peers
        return ((key, peers.members[key].facts) for key in peers.by_node.get(node.name, ()))

    def _domains(self, attribute: str, by_node: Index) -> Domains:
        return Domains(attribute, by_node, self._nodes, self.topology)

    @property
    def _shares_a_volume(self) -> bool:
        return any(volume.name in self.peers.by_volume for volume in self.facts.volumes)

    @property
    def _node_key(self) -> Hashable:
        """All else that decides which nodes count for its spread constraints."""
        facts = self.facts
        tolerations = facts.tolerations if any(s.honor_taints for s in facts.spread) else ()
        return self.wanted.node_selector, facts.node_terms, tolerations

    @cached_property
    def _selecting(self) -> list[Tally]:
        return list(self.peers.tallies_selecting(self.facts))

    @cached_property
    def _avoided(self) -> list[Domains]:
        namespace, tally = self.facts.namespace, self.peers.tally
        return [
            self._domains(term.topology, tally(affinity_query(namespace, term)).matches)
            for term in self.facts.anti_affinity
        ]

    @cached_property
    def _repelling(self) -> list[Domains]:
        tallies = self._selecting
        return [
            self._domains(t.query.terms[0].topology, t.repellers) for t in tallies if t.repellers
        ]

    @cached_property
    def _affinity(self) -> Query:
        return affinity_query(self.facts.namespace, *self.facts.affinity)

    @cached_property
    def _attracting(self) -> list[Domains]:
        query = self._affinity
        return [self._domains(t.topology, self.peers.tally(query).matches) for t in query.terms]

    @cached_property
    def _is_first(self) -> bool:
        """No domain holds a match yet, and the ask is one. Otherwise its kind could never start."""
        return not any(self._attracting) and self.peers.selects(self._affinity, self.facts)

    @cached_property
    def _skews(self) -> list[_Skew]:
        return [self._skew(spread) for spread in self.facts.spread]

    def _skew(self, spread: Spread) -> _Skew:
        query = spread_query(self.facts.namespace, spread)
        honors = spread.honor_node_affinity, spread.honor_taints
        key = spread.topology, honors, tuple(s.topology for s in self.facts.spread), self._node_key
        found = self.topology.count(self.peers, query, key, lambda: self._spread_over(spread))
        least = found.least if found.nodes.domains >= spread.min_domains else 0
        most = least + spread.max_skew - self.peers.selects(query, self.facts)
        return _Skew(spread.topology, self.peers.tally(query).matches, found.counts, most)

    def _spread_over(self, spread: Spread) -> SpreadNodes:
        wanted, terms = self.wanted, self.facts.node_terms
        nodes: Iterable[Node] = self._nodes.values()
        for each in self.facts.spread:
            nodes = [node for node in nodes if each.topology in node.traits.attributes]
        if spread.honor_node_affinity and (wanted.node_selector or terms is not None):
            nodes = [n for n in nodes if matches_selector(n, wanted) and meets_a_term(n, terms)]
        if spread.honor_taints:
            nodes = [node for node in nodes if not untolerated(node, wanted)]
        domain_of = {node.name: node.traits.attributes[spread.topology] for node in nodes}
        return SpreadNodes(domain_of, len(set(domain_of.values())))


def _volumes(facts: AskFacts, driver: str) -> set[str]:
    return {volume.name for volume in facts.volumes if volume.driver == driver}
