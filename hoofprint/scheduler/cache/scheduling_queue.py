"""The turns of one pass, grouped so that one failure speaks for all turns like it.

Turns that must fare alike stand in one *line*, and only its first is tried. A line that fails
sleeps until something happens to the *topic* that stopped it. Lines that want the same of the
cluster share a *demand*; when the cluster cannot meet that, it is closed for all of them at once.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.sorted_list import unsort
from hoofprint.scheduler.ordering import Rank

Turn = Rank
"""Sorts as the turns of a leaf do."""


class Demand:
    __slots__ = ("closed", "key", "lines")

    def __init__(self, key: Hashable) -> None:
        self.key = key
        self.lines = 0
        self.closed: Hashable = None  # the topic that closed it


class Line:
    __slots__ = ("asleep", "demand", "key", "leaf", "turns")

    def __init__(self, key: Hashable, leaf: str, demand: Demand) -> None:
        self.key = key
        self.leaf = leaf
        self.demand = demand
        self.turns: list[Turn] = []
        self.asleep: Hashable = None  # the topic that it waits for


_Head = tuple[Turn, int, Line]
"""The line's identity breaks a tie, which lasts only while a turn moves between two lines."""


class SchedulingQueue:
    def __init__(self) -> None:
        self.exhausted = True  # no line has become worth trying since the last whole scan began
        self._openings = 0
        self._places: dict[Hashable, tuple[Line, Turn]] = {}
        self._lines: dict[Hashable, Line] = {}
        self._demands: dict[Hashable, Demand] = {}
        self._awake: dict[str, list[_Head]] = defaultdict(list)  # by leaf
        self.asleep: dict[Hashable, set[Line]] = defaultdict(set)  # by topic
        self._closed: dict[Hashable, dict[Demand, Ask]] = defaultdict(dict)  # by topic

    def put(
        self, owner: Hashable, turn: Turn, leaf: str, standing: Hashable, demand: Hashable
    ) -> None:
        """Give `owner` this turn, in place of any that it has."""
        key = leaf, standing, demand
        line = self._lines.get(key) or self._open_line(key, leaf, demand)
        old = self._places.get(owner)
        self._places[owner] = line, turn
        self._hide(line)
        insort(line.turns, turn)
        if old and old[0] is line:
            unsort(line.turns, old[1])
        elif old:
            self._leave(*old)
        self._show(line)

    def put_alone(self, owner: Hashable, turn: Turn, leaf: str) -> None:
        """Give `owner` a line of its own, awake."""
        old = self._places.get(owner)
        if not old or old[1] != turn or old[0].asleep:
            self.drop(owner)
            self.put(owner, turn, leaf, owner, None)

    def drop(self, owner: Hashable) -> None:
        if place := self._places.pop(owner, None):
            self._leave(*place)

    def open_lines(self, leaves: Iterable[str]) -> Iterator[Line]:
        """The line whose turn it is, again and again: the caller must get each out of the way."""
        openings = self._openings
        for leaf in leaves:
            while leaf in self._awake and (line := self._first_open(leaf)):
                yield line
        self.exhausted = self._openings == openings

    def turns_after(self, turn: Turn, leaf: str, leaves: list[str]) -> list[Turn]:
        """Every later turn, asleep or not."""
        order = {path: position for position, path in enumerate(leaves)}
        turns = ((order[line.leaf], other) for line, other in self._places.values())
        return [other for _, other in sorted(t for t in turns if t > (order[leaf], turn))]

    def sleep(self, line: Line, topic: Hashable) -> None:
        self._hide(line)
        line.asleep = topic
        self.asleep[topic].add(line)

    def wake(self, topics: Iterable[Hashable]) -> None:
        for topic in self.asleep.keys() & topics:
            for line in self.asleep.pop(topic):
                line.asleep = None
                self._show(line)

    def close(self, demand: Demand, topic: Hashable, sample: Ask) -> None:
        demand.closed = topic
        self._closed[topic][demand] = sample

    def reopen(self, topic: Hashable, has_a_chance: Callable[[Ask], bool]) -> None:
        if closed := self._closed.get(topic):
            for demand in [demand for demand, sample in closed.items() if has_a_chance(sample)]:
                del closed[demand]
                demand.closed = None
                self._opened()

    def _first_open(self, leaf: str) -> Line | None:
        for _, _, line in self._awake[leaf]:
            if not line.demand.closed:
                return line
        return None

    def _open_line(self, key: Hashable, leaf: str, demand_key: Hashable) -> Line:
        if (demand := self._demands.get(demand_key)) is None:
            demand = self._demands[demand_key] = Demand(demand_key)
        demand.lines += 1
        line = self._lines[key] = Line(key, leaf, demand)
        return line

    def _leave(self, line: Line, turn: Turn) -> None:
        self._hide(line)
        unsort(line.turns, turn)
        if line.turns:
            self._show(line)
            return
        del self._lines[line.key]
        if line.asleep:
            self.asleep[line.asleep].remove(line)
            if not self.asleep[line.asleep]:
                del self.asleep[line.asleep]
        elif not self._awake[line.leaf]:
            del self._awake[line.leaf]
        demand = line.demand
        demand.lines -= 1
        if not demand.lines:
            del self._demands[demand.key]
            if demand.closed:
                del self._closed[demand.closed][demand]

    def _hide(self, line: Line) -> None:
        if line.turns and not line.asleep:
            awake = self._awake[line.leaf]
            del awake[0 if awake[0][2] is line else bisect_left(awake, (line.turns[0], id(line)))]

    def _show(self, line: Line) -> None:
        if not line.asleep:
            insort(self._awake[line.leaf], (line.turns[0], id(line), line))
            if not line.demand.closed:
                self._opened()

    def _opened(self) -> None:
        self._openings += 1
        self.exhausted = False
