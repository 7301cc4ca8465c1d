"""The open nodes in node order, cut into blocks so that a search can skip those without room."""

from bisect import bisect_right, insort
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from msgspec import Struct

from hoofprint.domain.resources import Resources, fits, largest_of
from hoofprint.projections.nodes import Node
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.sorted_list import unsort
from hoofprint.scheduler.filters import has_room_for, shape_of

_SHORTEST_TO_SPLIT = 32
_MAX_FAILURES_KEPT = 256


class NodeEntry(Struct, frozen=True, order=True, gc=False):
    score: float
    name: str
    change: int  # the number of the change that made it
    node: Node


class NodeTest(NamedTuple):
    key: Hashable  # a node that fails one test fails all with this key
    passes: Callable[[Node], bool]


class _Block:
    """What a search learns of a block holds until a node joins it."""

    __slots__ = ("entries", "failed", "most_room")

    def __init__(self, entries: list[NodeEntry]) -> None:
        self.entries = entries
        self.most_room: Resources | None = None  # by type
        self.failed: set[Hashable] = set()

    def may_fit(self, amount: Resources) -> bool:
        return self.most_room is None or fits(amount, self.most_room)

    def fail(self, key: Hashable) -> None:
        if len(self.failed) == _MAX_FAILURES_KEPT:
            self.failed.clear()
        self.failed.add(key)

    def measure(self) -> None:
        self.most_room = largest_of(entry.node.available for entry in self.entries)


class NodeOrder:
    def __init__(self) -> None:
        self._blocks = [_Block([])]
        self._starts: list[NodeEntry] = []  # of each block but the first

    def __iter__(self) -> Iterator[NodeEntry]:
        return (entry for block in self._blocks for entry in block.entries)

    def add(self, entry: NodeEntry) -> None:
        index = bisect_right(self._starts, entry)
        block = self._blocks[index]
        insort(block.entries, entry)
        block.most_room = None
        block.failed.clear()
        if len(block.entries) > max(_SHORTEST_TO_SPLIT, len(self._blocks)):
            half = len(block.entries) // 2
            self._blocks.insert(index + 1, _Block(block.entries[half:]))
            self._starts.insert(index, block.entries[half])
            del block.entries[half:]

    def remove(self, entry: NodeEntry) -> None:
        index = bisect_right(self._starts, entry)
        unsort(self._blocks[index].entries, entry)
        if self._starts and not self._blocks[index].entries:
            del self._blocks[index], self._starts[max(0, index - 1)]

    def first_fit(self, ask: Ask) -> Node | None:
        for block in self._blocks:
            if not block.may_fit(ask.resources) or (block.failed and shape_of(ask) in block.failed):
                continue
            for entry in block.entries:
                if has_room_for(entry.node, ask):
                    return entry.node
            block.measure()
            if block.may_fit(ask.resources):
                block.fail(shape_of(ask))
        return None

    def first_passing(self, amount: Resources, tests: list[NodeTest]) -> NodeEntry | None:
        """The first with room that passes them all."""
        keys = {test.key for test in tests}
        together = frozenset([*keys, tuple(amount.items())])
        keys.add(together)
        for block in self._blocks:
            if block.may_fit(amount) and keys.isdisjoint(block.failed):
                for entry in block.entries:
                    node = entry.node
                    if fits(amount, node.available) and all(t.passes(node) for t in tests):
                        return entry
                block.measure()
                if block.may_fit(amount):
                    useless = (t for t in tests if not any(t.passes(e.node) for e in block.entries))
                    block.fail(next((test.key for test in useless), together))
        return None

    def has_room(self, amount: Resources) -> bool:
        """Whether some node has, whatever the filters say."""
        for block in self._blocks:
            if block.may_fit(amount):
                if any(fits(amount, entry.node.available) for entry in block.entries):
                    return True
                block.measure()
        return False
