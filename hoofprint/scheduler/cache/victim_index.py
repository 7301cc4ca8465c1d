"""Answers an attempt to preempt without a look at every node, or at every allocation."""

from bisect import insort
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from heapq import merge

from hoofprint.domain import events as ev
from hoofprint.domain.resources import largest_of
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.attribute_index import AttributeIndex
from hoofprint.scheduler.cache.node_ranking import TOO_MANY, NodeRanking, Room
from hoofprint.scheduler.cache.sorted_list import unsort
from hoofprint.scheduler.domains import Topology
from hoofprint.scheduler.filters import node_key
from hoofprint.scheduler.preemption.candidates import Candidate, Candidates, VictimRank, victim_rank
from hoofprint.scheduler.preemption.guarantee import VictimSearch
from hoofprint.scheduler.preemption.planner import Clearance, Planner, plain_cost
from hoofprint.scheduler.preemption.victims import may_be_victim, settled_room

_MOST_RANKED = 400_000  # nodes in all rankings together, to bound their memory


class VictimIndex(VictimSearch):
    """It starts to follow the cluster at the first attempt that gets past its budget."""

    def __init__(self, attributes: AttributeIndex, topology: Topology) -> None:
        self._attributes = attributes
        self._topology = topology
        self._following = False
        self._unread: set[str] = set()  # nodes
        self._rooms: dict[str, Room] = {}
        # The possible victims: by node, and in order by leaf and priority.
        self._on_node: dict[str, list[tuple[tuple[str, int], VictimRank]]] = {}
        self._ordered: dict[tuple[str, int], list[VictimRank]] = defaultdict(list)
        # Each with its kind of ask and the nodes that have changed since its use; the latest last.
        self._rankings: dict[NodeRanking, tuple[Hashable, set[str]]] = {}

    def notice(self, cluster: Cluster, events: Iterable[ev.Event]) -> None:
        if not self._following:
            return
        for event in events:
            if node := getattr(event, "node", None):
                self._unread.add(node)
            for key in _keys_in(event):
                ask = cluster.asks.get(key)
                if node := ask and (ask.reservation.node if ask.reservation else ask.node):
                    self._unread.add(node)
        if len(self._unread) > 2 * len(cluster.nodes):  # most of them are gone
            self._read(cluster)

    def has_candidates(self, planner: Planner) -> bool:
        return any(any(each) for each in self._candidates_by_leaf(planner))

    def candidates_in_order(self, planner: Planner) -> Iterator[Candidate]:
        yield from merge(*self._candidates_by_leaf(planner), key=lambda c: victim_rank(c.ask))

    def candidates_key(self, cluster: Cluster, ask: Ask) -> Hashable:
        self._read(cluster)
        return Candidates(cluster, ask).key_among(self._ordered)

    def cheapest_node(self, planner: Planner) -> Clearance | None:
        ask = planner.ask
        if test := planner.peer_test:
            test.neighbours.topology = self._topology
        if (few := self._attributes.few_for(ask.constraints)) is not None:
            return planner.cheapest_of(few)
        self._read(planner.cluster)
        ranking, changed = self._ranking_for(planner)
        if ask.reservation:  # the node is closed to the others of its kind
            changed.add(ask.reservation.node)
        ranking.reset(planner, changed)
        changed.clear()
        if test is None:
            return ranking.cheapest(planner, lambda _: True)
        # The ranking knows no peers. They change the cost of their hosts, and only close others.
        hosts = test.neighbours.hosts
        elsewhere = ranking.cheapest(planner, lambda node: node.name not in hosts and test(node))
        return self._cheapest_host(planner, hosts, elsewhere)

    def _cheapest_host(
        self, planner: Planner, hosts: set[str], best: Clearance | None
    ) -> Clearance | None:
        """Or `best`, if none is cheaper."""
        needs = ((self._rooms[name].fewest_victims(planner.ask.resources), name) for name in hosts)
        for victims, name in sorted((need.victims, name) for need, name in needs):
            if victims == TOO_MANY or (best and best.rank < (plain_cost(victims), name)):
                break
            found = planner.clear(planner.cluster.nodes[name])
            if found and (best is None or found.rank < best.rank):
                best = found
        return best

    def _ranking_for(self, planner: Planner) -> tuple[NodeRanking, set[str]]:
        ask = planner.ask
        kind = planner.candidates.outlook, node_key(ask.constraints)
        for ranking, (its_kind, changed) in reversed(self._rankings.items()):
            if its_kind == kind and ranking.serves(ask.resources):
                del self._rankings[ranking]
                if ranking.holds(planner):
                    self._rankings[ranking] = kind, changed
                    return ranking, changed
                break
        if self._rankings and len(self._rankings) * max(len(self._rooms), 1000) > _MOST_RANKED:
            del self._rankings[next(iter(self._rankings))]
        ranking, changed = NodeRanking(planner, self._rooms), set()
        self._rankings[ranking] = kind, changed
        return ranking, changed

    def _candidates_by_leaf(self, planner: Planner) -> Iterator[Iterator[Candidate]]:
        self._read(planner.cluster)
        asks, candidates = planner.cluster.asks, planner.candidates
        for (leaf, priority), ranks in self._ordered.items():
            if candidates.donor_at(leaf, priority):
                yield candidates.among(leaf, (asks[key] for *_, key in ranks))

    def _read(self, cluster: Cluster) -> None:
        if not self._following:
            self._following, self._unread = True, set(cluster.nodes)
        for name in self._unread:  # all first, because an ask may have moved
            self._rooms.pop(name, None)
            for group, rank in self._on_node.pop(name, ()):
                unsort(self._ordered[group], rank)
                if not self._ordered[group]:
                    del self._ordered[group]
        for name in self._unread:
            if node := cluster.nodes.get(name):
                victims = [ask for key in node.asks if may_be_victim(ask := cluster.asks[key])]
                largest = largest_of(ask.resources for ask in victims)
                self._rooms[name] = Room(settled_room(cluster, node), largest)
                self._on_node[name] = [
                    ((cluster.apps[ask.app].queue, ask.priority), victim_rank(ask))
                    for ask in victims
                ]
                for group, rank in self._on_node[name]:
                    insort(self._ordered[group], rank)
        for ranking, (_, changed) in list(self._rankings.items()) if self._unread else ():
            changed |= self._unread
            if len(changed) > len(self._rooms):  # a new one would cost no more
                del self._rankings[ranking]
        self._unread.clear()


def _keys_in(event: ev.Event) -> Iterator[str]:
    """Those of the asks that it may have changed."""
    if key := getattr(event, "key", None):
        yield key
    if isinstance(event, ev.SwapEvent):
        yield event.placeholder_key
    elif isinstance(event, ev.VictimMarked) and event.preemptor:
        yield event.preemptor.key
    elif isinstance(event, ev.VictimSpared) and event.preemptor_key:
        yield event.preemptor_key
