"""The open nodes in node order: the first that has room for an ask, and the best to reserve."""

from collections.abc import Hashable, Iterable, Iterator
from heapq import heappop, heappush

from hoofprint.domain.constraints import UNCONSTRAINED
from hoofprint.domain.resources import Resources, fits
from hoofprint.domain.settings import PartitionSettings
from hoofprint.projections.nodes import Node
from hoofprint.projections.peers import Peers
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.attribute_index import AttributeIndex
from hoofprint.scheduler.cache.node_order import NodeEntry, NodeOrder
from hoofprint.scheduler.cache.victim_index import VictimIndex
from hoofprint.scheduler.filters import PeerTest, Shape, could_hold, has_room_for, is_open, shape_of
from hoofprint.scheduler.ordering import NodeScorer, Rank, spare_rank

_MAX_SHORTLISTS = 256


class NodeIndex:
    def __init__(self, settings: PartitionSettings) -> None:
        self._scorer = NodeScorer(settings)
        self._order = NodeOrder()
        self._attributes = AttributeIndex()
        self.victims = VictimIndex(self._attributes)
        self._open: dict[str, NodeEntry] = {}  # the latest change last
        self._changes = 0
        # Per shape, a heap of the nodes that could hold it, and the last change that it has seen.
        self._shortlists: dict[Shape, tuple[list[tuple[Rank, NodeEntry]], int]] = {}
        # By domain key, the nodes in suitable domains. It holds while no node or peer changes.
        self._suitable: dict[Hashable, list[Node]] = {}
        self._peers: Peers | None = None

    def update(self, name: str, node: Node | None) -> None:
        self._peers = None
        self._attributes.update(name, node.traits if node else None)
        if known := self._open.get(name):
            if known.node is node:
                return
            self._order.remove(self._open.pop(name))
        if node and is_open(node):
            self._changes += 1
            entry = self._open[name] = NodeEntry(
                self._scorer.score(node), name, self._changes, node
            )
            self._order.add(entry)

    def first_fit(self, ask: Ask, suits_peers: PeerTest | None) -> Node | None:
        if (nodes := self._to_search(ask, suits_peers)) is None:
            return self._order.first_fit(ask)
        roomy = (node for node in nodes if has_room_for(node, ask))
        return next(filter(suits_peers.can_share if suits_peers else None, roomy), None)

    def least_spare(self, ask: Ask, suits_peers: PeerTest | None) -> Node | None:
        if (nodes := self._to_search(ask, suits_peers)) is None:
            return self._least_spare_of_all(ask)
        large = (node for node in nodes if could_hold(node, ask))
        suitable = filter(suits_peers.can_share if suits_peers else None, large)
        return min(suitable, key=lambda node: spare_rank(node, ask), default=None)

    def could_serve(self, amount: Resources, *, by_reserving: bool) -> bool:
        """Whether an open node has room for this, or the size, whatever the filters say."""
        if by_reserving:
            return any(fits(amount, entry.node.capacity) for entry in self._open.values())
        return self._order.has_room(amount)

    def _to_search(self, ask: Ask, suits_peers: PeerTest | None) -> Iterable[Node] | None:
        """In order, those in suitable domains. None where the indexes over all nodes answer."""
        if ask.constraints is UNCONSTRAINED:
            return None
        if (names := self._attributes.few_for(ask.constraints)) is not None:
            few = (entry.node for entry in sorted(self._open[n] for n in names if n in self._open))
            return filter(suits_peers.suits_domain if suits_peers else None, few)
        # Peers can change while a node does not, so nothing that is kept by node holds for them.
        return self._in_suitable_domains(suits_peers) if suits_peers else None

    def _in_suitable_domains(self, test: PeerTest) -> Iterator[Node]:
        """In order. One search that reaches the end serves the replicas that wait behind it."""
        if test.neighbours.peers is not self._peers:
            self._peers, self._suitable = test.neighbours.peers, {}
        key = test.neighbours.domain_key
        if key in self._suitable:
            yield from self._suitable[key]
            return
        found = []
        for entry in self._order:
            if test.suits_domain(entry.node):
                found.append(entry.node)
                yield entry.node
        self._suitable[key] = found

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
