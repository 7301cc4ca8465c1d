"""Keeps what the peer filters have summed, from one ask to the next."""

from collections.abc import Callable, Collection, Hashable, Iterable

from hoofprint.domain import events as ev
from hoofprint.projections.peers import Peers, Query
from hoofprint.scheduler.cache.attribute_index import AttributeIndex, attribute_pool
from hoofprint.scheduler.domains import DomainCounts, SpreadNodes, Topology

_MOST_KEPT = 256
_MOST_MOVES = 4096
_ARRIVALS = ev.AskAllocated, ev.SwapCompleted
_DEPARTURES = ev.AllocationReleased, ev.ForeignReleased
_AMENDMENTS = (  # the other events that change an allocation among the peers
    ev.AskAmended,
    ev.ForeignAllocated,
    ev.ForeignAmended,
    ev.NamespaceLabelled,
    ev.StopReported,
    ev.SwapStarted,
    ev.SwapUndone,
)


class TopologyCache(Topology):
    def __init__(self, attributes: AttributeIndex) -> None:
        self.peers: Peers | None = None  # as last seen
        self.changes = 0  # of the peers
        self.departures = 0  # those changes that may not have been arrivals
        self._attributes = attributes
        self._traits_seen = 0
        self._spread_nodes: dict[Hashable, SpreadNodes] = {}
        self._counts: dict[Hashable, tuple[DomainCounts, int]] = {}  # with how much it has seen
        self._moves: list[str] = []  # the nodes to or from which a peer has moved

    def notice(self, peers: Peers, events: Iterable[ev.Event]) -> None:
        if peers is self.peers:
            return
        self.peers = peers
        self.changes += 1
        for event in events:
            self.departures += isinstance(event, _DEPARTURES + _AMENDMENTS)
            if isinstance(event, (*_ARRIVALS, *_DEPARTURES)):
                self._moves.append(event.node)
            if isinstance(event, _AMENDMENTS) or len(self._moves) > _MOST_MOVES:
                self._counts, self._moves = {}, []

    def nodes_in(self, attribute: str, value: str) -> Collection[str]:
        return self._attributes.names_in(attribute_pool(attribute, value))

    def count(
        self, peers: Peers, query: Query, key: Hashable, find: Callable[[], SpreadNodes]
    ) -> DomainCounts:
        if self._traits_seen != self._attributes.changes or len(self._spread_nodes) > _MOST_KEPT:
            self._traits_seen, self._spread_nodes, self._counts = self._attributes.changes, {}, {}
        if key not in self._spread_nodes:
            self._spread_nodes[key] = find()
        matches = peers.tally(query).matches
        if peers is not self.peers:  # some are counted as gone
            return DomainCounts(self._spread_nodes[key], matches)
        counts, seen = self._counts.pop((key, query), (None, 0))
        if counts and len(self._moves) - seen <= len(matches):
            counts.follow(matches, self._moves[seen:])
        else:
            counts = DomainCounts(self._spread_nodes[key], matches)
        self._counts[key, query] = counts, len(self._moves)
        if len(self._counts) > _MOST_KEPT:
            del self._counts[next(iter(self._counts))]
        return counts
