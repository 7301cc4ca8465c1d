"""The open nodes in node order: the first that has room for an ask, and the best to reserve."""

from heapq import heappop, heappush

from hoofprint.domain.constraints import UNCONSTRAINED
from hoofprint.domain.events import PartitionEvent
from hoofprint.domain.resources import Resources, fits
from hoofprint.domain.settings import PartitionSettings
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.filtered_search import FilteredSearch
from hoofprint.scheduler.cache.node_order import NodeEntry, NodeOrder
from hoofprint.scheduler.cache.victim_index import VictimIndex
from hoofprint.scheduler.filters import PeerTest, Shape, could_hold, is_open, shape_of
from hoofprint.scheduler.ordering import NodeScorer, Rank, spare_rank

_MAX_SHORTLISTS = 256


class NodeIndex:
    def __init__(self, settings: PartitionSettings) -> None:
        self._scorer = NodeScorer(settings)
        self._order = NodeOrder()
        self._open: dict[str, NodeEntry] = {}  # the latest change last
        self._filtered = FilteredSearch(self._order, self._open)
        self._attributes = self._filtered.attributes
        self.victims = VictimIndex(self._attributes, self._filtered.topology)
        self._changes = 0
        # Per shape, a heap of the nodes that could hold it, and the last change that it has seen.
        self._shortlists: dict[Shape, tuple[list[tuple[Rank, NodeEntry]], int]] = {}

    def update(self, name: str, node: Node | None) -> None:
        self._attributes.update(name, node.traits if node else None)
        if known := self._open.get(name):
            if known.node is node:
                return
            self._order.remove(self._open.pop(name))
            if self._filtered.pools:
                self._filtered.remove(known)
        if node and is_open(node):
            self._changes += 1
            entry = self._open[name] = NodeEntry(
                self._scorer.score(node), name, self._changes, node
            )
            self._order.add(entry)
            if self._filtered.pools:
                self._filtered.add(entry)

    def notice(self, cluster: Cluster, events: list[PartitionEvent]) -> None:
        self._filtered.topology.notice(cluster.peers, events)
        self.victims.notice(cluster, events)

    def first_fit(self, ask: Ask, suits_peers: PeerTest | None) -> Node | None:
        if ask.constraints is UNCONSTRAINED and not self._attributes.tainted:
            return self._order.first_fit(ask)
        return self._filtered.first_fit(ask, suits_peers)

    def least_spare(self, ask: Ask, suits_peers: PeerTest | None) -> Node | None:
        if suits_peers is None and self._attributes.few_for(ask.constraints) is None:
            return self._least_spare_of_all(ask)
        passing = self._filtered.all_passing(ask, suits_peers)
        large = (node for node in passing if fits(ask.resources, node.capacity))
        return min(large, key=lambda node: spare_rank(node, ask), default=None)

    def is_shut_out(self, cluster: Cluster, ask: Ask) -> bool:
        return ask.constraints.facts is not None and self._filtered.is_shut_out(cluster, ask)

    def could_serve(self, amount: Resources, *, by_reserving: bool) -> bool:
        """Whether an open node has room for this, or the size, whatever the filters say."""
        if by_reserving:
            return any(fits(amount, entry.node.capacity) for entry in self._open.values())
        return self._order.has_room(amount)

    def _least_spare_of_all(self, ask: Ask) -> Node | None:
        """Looks only at the nodes that have changed since an ask of this shape last came."""
        shape = shape_of(ask)
        heap, seen = self._shortlists.pop(shape, ([], 0))
        if len(heap) > 2 * len(self._open):  # mostly outdated entries
            heap, seen = [], 0
        for entry in reversed(self._open.values()):
            if entry.change <= seen:
                break
            if could_hold(entry.node, ask):
                heappush(heap, (spare_rank(entry.node, ask), entry))
        self._shortlists[shape] = heap, self._changes
        if len(self._shortlists) > _MAX_SHORTLISTS:
            del self._shortlists[next(iter(self._shortlists))]
        while heap:
            if self._open.get((entry := heap[0][1]).name) is entry:
                return entry.node
            heappop(heap)
        return None
