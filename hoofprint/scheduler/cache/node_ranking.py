"""What each node would cost one kind of ask to clear, kept from one attempt to the next.

The heap holds lower bounds. An attempt works out the cost of the node at the top, and is done when
that equals the bound. A bound goes back to its least value when something changes that it rests on.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from heapq import heapify, heappop, heappush
from math import inf
from typing import NamedTuple

from hoofprint.domain.resources import Resources, add, largest_of
from hoofprint.domain.settings import lineage
from hoofprint.projections.nodes import Node
from hoofprint.projections.queues import Queue
from hoofprint.scheduler.preemption.planner import Clearance, Cost, Planner, plain_cost, stale_from

_Seen = tuple[Queue, Resources]
"""A queue, and its settled usage."""


TOO_MANY = 2**63


class Need(NamedTuple):
    """An ask needs so many victims because it wants more than `above` of a type."""

    victims: int
    kind: str
    above: int


class Room(NamedTuple):
    """What a node offers to any ask."""

    settled: Resources
    largest_victim: Resources  # by type

    def fewest_victims(self, size: Resources) -> Need:
        """If all were as large as the largest."""
        need = 0, "", 0
        for kind, amount in size.items():
            if amount > (free := self.settled.get(kind, 0)):
                if not (each := self.largest_victim.get(kind)):
                    return Need(TOO_MANY, kind, free)
                if (victims := -((free - amount) // each)) > need[0]:
                    need = victims, kind, free + (victims - 1) * each
        return Need(*need)


class NodeRanking:
    def __init__(self, planner: Planner, rooms: dict[str, Room]) -> None:
        """The caller keeps `rooms` up to date."""
        self._rooms = rooms
        self._bounds: dict[str, Cost] = {}  # without the nodes that cannot be cleared
        self._heap: list[tuple[Cost, str]] = []
        self._expires: float = inf  # when a reservation goes stale
        # Each size above the one and up to the other compares with every room as this ask did.
        self._above = dict.fromkeys(planner.ask.resources, 0)
        self._up_to = dict.fromkeys(planner.ask.resources, inf)
        self._most_weighed: Resources = {}  # of the victims on one node, by type
        self._asking = {path: _see(planner, path) for path in lineage(planner.leaf)}
        self._giving: dict[str, _Seen] = {}
        self._hosts: dict[str, set[str]] = defaultdict(set)  # the nodes that rest on such a queue
        self.reset(planner, rooms)

    def serves(self, size: Resources) -> bool:
        return all(self._above[kind] < size[kind] <= self._up_to[kind] for kind in size)

    def holds(self, planner: Planner) -> bool:
        """Whether time and the ask's own queues leave the bounds as they were."""
        return planner.now < self._expires and all(
            self._is_alike(planner, seen, asking=True) for seen in self._asking.values()
        )

    def reset(self, planner: Planner, names: Iterable[str]) -> None:
        for name in names:
            if (room := self._rooms.get(name)) is None:
                self._bounds.pop(name, None)
                continue
            victims, kind, above = room.fewest_victims(planner.ask.resources)
            if victims and above > self._above[kind]:
                self._above[kind] = above
            if victims == TOO_MANY:
                self._bounds.pop(name, None)
            else:
                self._set(name, plain_cost(victims))

    def cheapest(self, planner: Planner, among: Callable[[Node], bool]) -> Clearance | None:
        """After a `reset` of the nodes that have changed."""
        self._follow_queues(planner)
        if len(self._heap) > 2 * len(self._rooms):  # mostly outdated entries
            self._heap = [(bound, name) for name, bound in self._bounds.items()]
            heapify(self._heap)
        best, left_out = None, []
        while self._heap and not best:
            bound, name = self._heap[0]
            if self._bounds.get(name) != bound:
                heappop(self._heap)
            elif not among(node := planner.cluster.nodes[name]):
                left_out.append(heappop(self._heap))
            elif (found := self._clear(planner, node)) is None:
                del self._bounds[name]
            elif found.cost == bound:
                best = found
            else:
                self._set(name, found.cost)
        for entry in left_out:
            heappush(self._heap, entry)
        return best

    def _set(self, name: str, bound: Cost) -> None:
        if self._bounds.get(name) != bound:
            self._bounds[name] = bound
            heappush(self._heap, (bound, name))

    def _clear(self, planner: Planner, node: Node) -> Clearance | None:
        """As the planner does, with a note of all that the answer rests on."""
        cluster, size = planner.cluster, planner.ask.resources
        room = self._rooms[node.name].settled
        self._compared(size, node.capacity)
        for key in node.reservations:
            stale = stale_from(cluster.asks[key], planner.ask)
            if stale is not None and planner.now < stale < self._expires:
                self._expires = stale
        if not planner.is_eligible(node):
            return None
        planner.weighed.clear()
        found = planner.clear(node)
        self._compared(size, room)
        for total in planner.weighed:
            self._compared(size, add(room, total))
        self._most_weighed = largest_of([self._most_weighed, *planner.weighed])
        for leaf in {cluster.apps[cluster.asks[key].app].queue for key in node.asks}:
            for path in lineage(leaf):
                if path not in self._asking:
                    self._hosts[path].add(node.name)
                    if path not in self._giving:
                        self._giving[path] = _see(planner, path)
        return found

    def _compared(self, size: Resources, room: Resources) -> None:
        for kind, amount in size.items():
            if amount > (there := room.get(kind, 0)):
                if there > self._above[kind]:
                    self._above[kind] = there
            elif there < self._up_to[kind]:
                self._up_to[kind] = there

    def _follow_queues(self, planner: Planner) -> None:
        self._asking = {path: _see(planner, path) for path in self._asking}
        for path, seen in list(self._giving.items()):
            if self._is_alike(planner, seen, asking=False):
                self._giving[path] = _see(planner, path)
            else:
                del self._giving[path]
                self.reset(planner, self._hosts.pop(path))

    def _is_alike(self, planner: Planner, seen: _Seen, *, asking: bool) -> bool:
        """Usage matters only while it is nearer to the guarantee than any total of victims."""
        old, old_usage = seen
        queue = planner.cluster.queues.get(old.path)
        if queue is None or queue.settings is not old.settings:
            return False
        if not queue.settings.guaranteed or (usage := planner.usage[old.path]) == old_usage:
            return True
        for kind, guaranteed in queue.settings.guaranteed.items():
            most = self._most_weighed.get(kind, 1)
            low, high = guaranteed - (most if asking else 0), guaranteed + most
            before, now = (min(max(each.get(kind, 0), low), high) for each in (old_usage, usage))
            if before != now:
                return False
        return True


def _see(planner: Planner, path: str) -> _Seen:
    return planner.cluster.queues[path], planner.usage[path]
