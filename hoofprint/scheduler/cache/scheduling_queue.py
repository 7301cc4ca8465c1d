"""The entries of one pass, grouped so that one failure stands for all entries like it.

Entries that must have the same result form an equivalence class, and only its first is tried. A
class that fails sleeps until its wake key fires. Classes that want the same of the cluster share
a demand; when the cluster cannot meet that, it is closed for all of them at once.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import reduce
from operator import and_
from typing import Generic, TypeVar

from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.entries import LeastNeed, QueueEntry
from hoofprint.scheduler.cache.sorted_list import unsort
from hoofprint.scheduler.cache.wake_keys import WakeKey

E = TypeVar("E", bound=QueueEntry)


class Demand:
    __slots__ = ("classes", "closed", "key")

    def __init__(self, key: Hashable) -> None:
        self.key = key
        self.classes = 0
        self.closed: WakeKey | None = None  # the wake key that closed it


class EquivalenceClass(Generic[E]):
    __slots__ = ("asleep", "demand", "entries", "key", "leaf")

    def __init__(self, key: Hashable, leaf: str, demand: Demand) -> None:
        self.key = key
        self.leaf = leaf
        self.demand = demand
        self.entries: list[E] = []
        self.asleep: WakeKey | None = None  # the wake key that it waits for


_Head = tuple[E, int, EquivalenceClass[E]]
"""The class's identity breaks a tie, which lasts only while an entry moves between two classes."""


class SchedulingQueue(Generic[E]):
    def __init__(self) -> None:
        self.exhausted = True  # no class has become worth trying since the last whole scan began
        self.least_need: LeastNeed | None = None  # of all classes that are worth trying, if known
        self._openings = 0
        self._open_demands = 0
        self._positions: dict[Hashable, tuple[EquivalenceClass[E], E]] = {}
        self._classes: dict[Hashable, EquivalenceClass[E]] = {}
        self._demands: dict[Hashable, Demand] = {}
        self._awake: dict[str, list[_Head[E]]] = defaultdict(list)  # by leaf
        self.asleep: dict[WakeKey, set[EquivalenceClass[E]]] = defaultdict(set)  # by wake key
        self._closed: dict[WakeKey, dict[Demand, Ask]] = defaultdict(dict)  # by wake key

    def put(
        self, owner: Hashable, entry: E, leaf: str, limit_key: Hashable, demand: Hashable
    ) -> None:
        """Give `owner` this entry, in place of any that it has."""
        key = leaf, limit_key, demand
        alike = self._classes.get(key) or self._new_class(key, leaf, demand)
        old = self._positions.get(owner)
        self._positions[owner] = alike, entry
        self._hide(alike)
        insort(alike.entries, entry)
        if old and old[0] is alike:
            unsort(alike.entries, old[1])
        elif old:
            self._leave(*old)
        self._show(alike)

    def put_alone(self, owner: Hashable, entry: E, leaf: str) -> None:
        """Give `owner` a class of its own, awake."""
        old = self._positions.get(owner)
        if not old or old[1] != entry or old[0].asleep:
            self.drop(owner)
            self.put(owner, entry, leaf, owner, None)

    def class_of(self, owner: Hashable) -> EquivalenceClass[E] | None:
        position = self._positions.get(owner)
        return position[0] if position else None

    def drop(self, owner: Hashable) -> None:
        if position := self._positions.pop(owner, None):
            self._leave(*position)

    def open_classes(self, leaves: Iterable[str]) -> Iterator[EquivalenceClass[E]]:
        """The class that is next, again and again: the caller must get each out of the way."""
        openings = self._openings
        for leaf in leaves:
            if not self._open_demands:
                break
            while self._open_demands and leaf in self._awake and (alike := self._first_open(leaf)):
                yield alike
        self.exhausted = self._openings == openings

    @property
    def leaves(self) -> Collection[str]:
        """Those that may have a class that is awake."""
        return self._awake.keys()

    @property
    def has_closed(self) -> bool:
        return self._open_demands < len(self._demands)

    def find_least_need(self) -> None:
        heads = (head for heads in self._awake.values() for head in heads)
        demands = {alike.demand for _, _, alike in heads if not alike.demand.closed}
        needs = [need for demand in demands if (need := LeastNeed.of(demand.key))]
        self.least_need = reduce(and_, needs) if needs and len(needs) == len(demands) else None

    def entries_after(self, entry: E, leaf: str, leaves: list[str]) -> list[E]:
        """Every later entry, asleep or not."""
        order = {path: position for position, path in enumerate(leaves)}
        entries = ((order[alike.leaf], other) for alike, other in self._positions.values())
        return [other for _, other in sorted(t for t in entries if t > (order[leaf], entry))]

    def sleep(self, alike: EquivalenceClass[E], wake_key: WakeKey) -> None:
        self._hide(alike)
        alike.asleep = wake_key
        self.asleep[wake_key].add(alike)

    def wake(self, wake_keys: Iterable[WakeKey]) -> None:
        for wake_key in self.asleep.keys() & wake_keys:
            for alike in self.asleep.pop(wake_key):
                alike.asleep = None
                self._show(alike)

    def close(self, demand: Demand, wake_key: WakeKey, sample: Ask) -> None:
        demand.closed = wake_key
        self._open_demands -= 1
        self._closed[wake_key][demand] = sample

    def reopen(self, wake_key: WakeKey, has_a_chance: Callable[[Ask], bool]) -> None:
        if closed := self._closed.get(wake_key):
            for demand in [demand for demand, sample in closed.items() if has_a_chance(sample)]:
                del closed[demand]
                demand.closed = None
                self._open_demands += 1
                self._opened(demand)

    def _first_open(self, leaf: str) -> EquivalenceClass[E] | None:
        for _, _, alike in self._awake[leaf]:
            if not alike.demand.closed:
                return alike
        return None

    def _new_class(self, key: Hashable, leaf: str, demand_key: Hashable) -> EquivalenceClass[E]:
        if (demand := self._demands.get(demand_key)) is None:
            demand = self._demands[demand_key] = Demand(demand_key)
            self._open_demands += 1
        demand.classes += 1
        alike = self._classes[key] = EquivalenceClass(key, leaf, demand)
        return alike

    def _leave(self, alike: EquivalenceClass[E], entry: E) -> None:
        self._hide(alike)
        unsort(alike.entries, entry)
        if alike.entries:
            self._show(alike)
            return
        del self._classes[alike.key]
        if alike.asleep:
            self.asleep[alike.asleep].remove(alike)
            if not self.asleep[alike.asleep]:
                del self.asleep[alike.asleep]
        elif not self._awake[alike.leaf]:
            del self._awake[alike.leaf]
        demand = alike.demand
        demand.classes -= 1
        if not demand.classes:
            del self._demands[demand.key]
            if demand.closed:
                del self._closed[demand.closed][demand]
            else:
                self._open_demands -= 1

    def _hide(self, alike: EquivalenceClass[E]) -> None:
        if alike.entries and not alike.asleep:
            awake = self._awake[alike.leaf]
            del awake[
                0 if awake[0][2] is alike else bisect_left(awake, (alike.entries[0], id(alike)))
            ]

    def _show(self, alike: EquivalenceClass[E]) -> None:
        if not alike.asleep:
            insort(self._awake[alike.leaf], (alike.entries[0], id(alike), alike))
            if not alike.demand.closed:
                self._opened(alike.demand)

    def _opened(self, demand: Demand) -> None:
        if self.least_need:
            need = LeastNeed.of(demand.key)
            self.least_need = need and need & self.least_need
        self._openings += 1
        self.exhausted = False
