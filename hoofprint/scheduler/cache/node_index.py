"""The open nodes in node order: the first that has room for an ask, and the best to reserve."""

from bisect import insort
from collections.abc import Callable, Hashable, Iterator
from heapq import heappop, heappush

from msgspec import Struct

from hoofprint.domain.settings import PartitionSettings
from hoofprint.projections.nodes import Node
from hoofprint.projections.peers import Peers
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.sorted_list import unsort
from hoofprint.scheduler.filters import PeerTest, could_hold, has_room_for, is_open, shape_of
from hoofprint.scheduler.ordering import NodeScorer, Rank, spare_rank

_GLANCE = 8
_MAX_SHORTLISTS = 256


class _Entry(Struct, frozen=True, order=True, gc=False):
    score: float
    name: str
    change: int  # the number of the change that made it
    node: Node


class NodeIndex:
    def __init__(self, settings: PartitionSettings) -> None:
        self._scorer = NodeScorer(settings)
        self._order: list[_Entry] = []
        self._open: dict[str, _Entry] = {}  # the latest change last
        self._changes = 0
        # Per shape and question, a heap of the nodes that passed, and the last change it has seen.
        self._shortlists: dict[Hashable, tuple[list[tuple[Rank, _Entry]], int]] = {}
        # By domain key, the nodes in suitable domains. It holds while no node or peer changes.
        self._suitable: dict[Hashable, list[Node]] = {}
        self._peers: Peers | None = None

    def update(self, name: str, node: Node | None) -> None:
        self._peers = None
        if known := self._open.get(name):
            if known.node is node:
                return
            unsort(self._order, self._open.pop(name))
        if node and is_open(node):
            self._changes += 1
            entry = self._open[name] = _Entry(self._scorer.score(node), name, self._changes, node)
            insort(self._order, entry)

    def first_fit(self, ask: Ask, suits_peers: PeerTest | None) -> Node | None:
        if suits_peers:  # that can change while the node does not, so no shortlist holds
            nodes = self._in_suitable_domains(suits_peers)
            return next(
                (n for n in nodes if has_room_for(n, ask) and suits_peers.can_share(n)), None
            )
        for entry in self._order[:_GLANCE]:
            if has_room_for(entry.node, ask):
                return entry.node
        return self._best(ask, _if_it_has_room) if len(self._order) > _GLANCE else None

    def least_spare(self, ask: Ask, suits_peers: PeerTest | None) -> Node | None:
        if suits_peers:
            nodes = self._in_suitable_domains(suits_peers)
            suitable = (n for n in nodes if could_hold(n, ask) and suits_peers.can_share(n))
            return min(suitable, key=lambda node: spare_rank(node, ask), default=None)
        return self._best(ask, _by_what_it_spares)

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

    def _best(self, ask: Ask, rank_of: Callable[[Node, Ask], Rank | None]) -> Node | None:
        """Looks only at the nodes that have changed since the same question was last asked."""
        question = shape_of(ask), rank_of
        heap, seen = self._shortlists.pop(question, ([], 0))
        if len(heap) > 2 * len(self._order):  # mostly outdated entries
            heap, seen = [], 0
        for entry in reversed(self._open.values()):
            if entry.change <= seen:
                break
            if (rank := rank_of(entry.node, ask)) is not None:
                heappush(heap, (rank, entry))
        self._shortlists[question] = heap, self._changes
        if len(self._shortlists) > _MAX_SHORTLISTS:
            del self._shortlists[next(iter(self._shortlists))]
        while heap:
            if self._open.get((entry := heap[0][1]).name) is entry:
                return entry.node
            heappop(heap)
        return None


def _if_it_has_room(node: Node, ask: Ask) -> Rank | None:
    return () if has_room_for(node, ask) else None


def _by_what_it_spares(node: Node, ask: Ask) -> Rank | None:
    return spare_rank(node, ask) if could_hold(node, ask) else None
