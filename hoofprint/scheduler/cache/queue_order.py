"""The queues that have something pending, kept in the order in which a pass visits them."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import ROOT, lineage
from hoofprint.projections.queues import Queues
from hoofprint.scheduler.cache.sorted_list import unsort
from hoofprint.scheduler.ordering import QueueRank, queue_priority, queue_rank, share_divisors

_WALKED_PER_SORTED = 16  # a walk often stops early, and a sort never does


class QueueOrder:
    def __init__(self) -> None:
        self.changed: set[str] = set()  # leaves whose totals have moved
        self._waiting: dict[str, dict[int, int]] = {}  # per leaf, applications by their priority
        self._children: dict[str, list[QueueRank]] = defaultdict(list)
        self._ranks: dict[str, QueueRank] = {}
        self._priorities: dict[str, int] = {}
        self._divisors: dict[str, Resources] = {}

    def count_app(self, leaf: str, priority: int, change: int) -> None:
        """An application of this priority starts (+1) or stops (-1) waiting."""
        waiting = self._waiting.setdefault(leaf, {})
        waiting[priority] = waiting.get(priority, 0) + change
        if not waiting[priority]:
            del waiting[priority]
            if not waiting:
                del self._waiting[leaf]
        self.changed.add(leaf)

    def rescale(self) -> None:
        """A maximum or a guarantee has changed, so any share may have."""
        self._divisors.clear()
        self.changed.update(self._waiting)

    def leaves(self, queues: Queues, among: Collection[str] | None = None) -> Iterable[str]:
        """In order. Those that are not `among` the wanted ones may be left out."""
        if len(self._waiting) == 1 and not self._ranks:  # there is nothing to compare it with
            self.changed = set(self._waiting)
            return list(self._waiting)
        for leaf in self.changed:
            for path, parent in pairwise(lineage(leaf)):
                self._rerank(queues, path, parent)
        self.changed.clear()
        if among is not None and len(among) * _WALKED_PER_SORTED < len(self._waiting):
            waiting = (leaf for leaf in among if leaf in self._waiting)
            return sorted(waiting, key=lambda leaf: [self._ranks[p] for p in lineage(leaf)[-2::-1]])
        return self._walk()

    def _walk(self) -> Iterator[str]:
        levels: list[Iterator[QueueRank]] = [iter([QueueRank(0, 0, 0, ROOT)])]
        while levels:
            for rank in levels[-1]:
                if (path := rank.path) in self._waiting:
                    yield path
                if path in self._children:
                    levels.append(iter(self._children[path]))
                    break
            else:
                levels.pop()

    def _rerank(self, queues: Queues, path: str, parent: str) -> None:
        if old := self._ranks.pop(path, None):
            unsort(self._children[parent], old)
        highest = self._highest_inside(queues, path)
        if highest is None:
            if old:
                del self._priorities[path]
                self._divisors.pop(path, None)
                if not self._children[parent]:
                    del self._children[parent]
            return
        queue = queues[path]
        if (divisors := self._divisors.get(path)) is None:
            divisors = self._divisors[path] = share_divisors(queues, path)
        priority = self._priorities[path] = queue_priority(queue.settings.policy, highest)
        by_priority = queues[parent].settings.policy.sort_by_priority
        rank = self._ranks[path] = queue_rank(queue, priority, divisors, by_priority)
        insort(self._children[parent], rank)

    def _highest_inside(self, queues: Queues, path: str) -> int | None:
        own = self._waiting.get(path)
        children = self._children.get(path)
        if not children or path not in queues:
            return max(own) if own else None
        if queues[path].settings.policy.sort_by_priority:
            highest = self._priorities[children[0].path]
        else:
            highest = max(self._priorities[rank.path] for rank in children)
        return max(highest, *own) if own else highest
