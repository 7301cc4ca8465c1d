"""Finds the open nodes that pass an ask's filters, among as few others as it can."""

from collections.abc import Hashable, Iterator

from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.attribute_index import (
    AttributeIndex,
    Cover,
    Pool,
    attribute_pool,
    pools_of,
)
from hoofprint.scheduler.cache.node_order import NodeEntry, NodeOrder, NodeTest
from hoofprint.scheduler.cache.topology_cache import TopologyCache
from hoofprint.scheduler.filters import PeerTest, node_key, passes
from hoofprint.scheduler.neighbours import Neighbours


class FilteredSearch:
    def __init__(self, order: NodeOrder, entries: dict[str, NodeEntry]) -> None:
        """The caller keeps both up to date, and reports each change."""
        self.attributes = AttributeIndex()
        self.topology = TopologyCache(self.attributes)
        self.pools: dict[Pool, NodeOrder] = {}  # those that have been searched
        self._order = order
        self._entries = entries

    def add(self, entry: NodeEntry) -> None:
        for pool in pools_of(entry.name, entry.node.traits):
            if order := self.pools.get(pool):
                order.add(entry)

    def remove(self, entry: NodeEntry) -> None:
        for pool in pools_of(entry.name, entry.node.traits):
            if order := self.pools.get(pool):
                order.remove(entry)

    def first_fit(self, ask: Ask, suits_peers: PeerTest | None) -> Node | None:
        orders, tests = self._plan(ask, suits_peers)
        firsts = (order.first_passing(ask.resources, tests) for order in orders)
        first = min(filter(None, firsts), default=None)
        return first.node if first else None

    def all_passing(self, ask: Ask, suits_peers: PeerTest | None) -> list[Node]:
        """In node order, with room or not."""
        orders, tests = self._plan(ask, suits_peers)
        entries = (e for order in orders if order.first_passing({}, tests) for e in order)
        return [e.node for e in sorted(entries) if all(test.passes(e.node) for test in tests)]

    def is_shut_out(self, cluster: Cluster, ask: Ask) -> bool:
        """Whether its peers are known to rule out every node, open or not."""
        neighbours = Neighbours(cluster, ask)
        neighbours.topology = self.topology
        return not all(self._covers(neighbours))

    def _plan(self, ask: Ask, peers: PeerTest | None) -> tuple[list[NodeOrder], list[NodeTest]]:
        tests = [NodeTest(node_key(ask.constraints), lambda node: passes(node, ask))]
        if peers:
            peers.neighbours.topology = self.topology
            tests = [*self._peer_tests(peers), *tests]
        covers = self._covers(peers.neighbours) if peers else ()
        if (cover := self.attributes.narrowest(ask.constraints, covers)) is None:
            return [self._order], tests
        return [self._order_of(pool) for pool in cover if self.attributes.names_in(pool)], tests

    def _peer_tests(self, peers: PeerTest) -> Iterator[NodeTest]:
        """A node that fails one goes on failing while peers only arrive, unless they attract."""
        neighbours, topology = peers.neighbours, self.topology
        since: Hashable = topology.departures, topology.changes if neighbours.is_attracted else None
        if neighbours.peers is not topology.peers:  # some are counted as gone, for this ask alone
            since = object()
        if neighbours.matter_on_node:
            yield NodeTest((neighbours.sharing_key, since), peers.can_share)
        if neighbours.matter_in_domain:
            key = neighbours.domain_key, since, self.attributes.changes
            yield NodeTest(key, peers.suits_domain)

    def _covers(self, neighbours: Neighbours) -> Iterator[Cover]:
        if any(neighbours.exclusive_users()):
            yield []
        for attribute, values in neighbours.open_domains(self.attributes.few_values):
            yield [attribute_pool(attribute, value) for value in values]

    def _order_of(self, pool: Pool) -> NodeOrder:
        if pool not in self.pools:
            if len(self.pools) > 4 * len(self._entries) + 64:  # most are of nodes that have gone
                self.pools.clear()
            order = self.pools[pool] = NodeOrder()
            for name in self.attributes.names_in(pool):
                if entry := self._entries.get(name):
                    order.add(entry)
        return self.pools[pool]
