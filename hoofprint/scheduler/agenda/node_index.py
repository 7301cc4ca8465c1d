"""The open nodes in node order, and the first that has room for an ask."""

from bisect import insort
from collections.abc import Hashable, Iterator
from heapq import heappop, heappush

from domain.settings import PartitionSettings
from hoofprint.scheduler.agenda.sorted_list import unsort
from hoofprint.scheduler.fitting import has_room_for, is_open
from hoofprint.scheduler.ordering import NodeScorer
from projections.nodes import Node
from projections.workload import Ask

_Entry = tuple[float, str, int]  # score, name, and the number of the change that made it
_GLANCE = 8
_MAX_SHORTLISTS = 256


def shape_of(ask: Ask) -> Hashable:
    """Asks of one shape fit the same nodes."""
    selector = tuple(ask.node_selector.items()) if ask.node_selector else None
    return tuple(ask.resources.items()), selector, ask.required_node


class NodeIndex:
    def __init__(self, settings: PartitionSettings) -> None:
        self._scorer = NodeScorer(settings)
        self._order: list[_Entry] = []
        self._open: dict[str, tuple[_Entry, Node]] = {}  # the latest change last
        self._changes = 0
        # Per shape, a heap of the nodes that fitted it, and the last change that it has seen.
        self._shortlists: dict[Hashable, tuple[list[_Entry], int]] = {}

    def update(self, name: str, node: Node | None) -> None:
        if known := self._open.pop(name, None):
            unsort(self._order, known[0])
        if node and is_open(node):
            self._changes += 1
            entry = (self._scorer.score(node), name, self._changes)
            self._open[name] = entry, node
            insort(self._order, entry)

    def __iter__(self) -> Iterator[Node]:
        return (self._open[name][1] for _, name, _ in self._order)

    def first_fit(self, ask: Ask) -> Node | None:
        for _, name, _ in self._order[:_GLANCE]:
            if has_room_for(node := self._open[name][1], ask):
                return node
        if len(self._order) <= _GLANCE:
            return None
        heap = self._shortlist(ask)
        while heap:
            if (known := self._open.get(heap[0][1])) and known[0] is heap[0]:
                return known[1]
            heappop(heap)
        return None

    def _shortlist(self, ask: Ask) -> list[_Entry]:
        """For fragmented clusters: looks only at nodes that changed since the shape last came."""
        shape = shape_of(ask)
        heap, seen = self._shortlists.pop(shape, ([], 0))
        if len(heap) > 2 * len(self._order):  # mostly outdated entries
            heap, seen = [], 0
        for entry, node in reversed(self._open.values()):
            if entry[2] <= seen:
                break
            if has_room_for(node, ask):
                heappush(heap, entry)
        self._shortlists[shape] = heap, self._changes
        if len(self._shortlists) > _MAX_SHORTLISTS:
            del self._shortlists[next(iter(self._shortlists))]
        return heap
