"""Whom an ask may preempt to reach its guarantee."""

from collections.abc import Hashable, Iterable, Iterator
from heapq import nlargest
from itertools import accumulate
from typing import Literal, NamedTuple

from hoofprint.domain.resources import Resources, add, exceeds, subtract, tightest, total_of
from hoofprint.domain.settings import ROOT, lineage
from hoofprint.projections.nodes import Node
from hoofprint.projections.queues import Queue, Queues
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.limits import settled_usage
from hoofprint.scheduler.preemption.victims import (
    may_be_victim,
    possible_victims,
    reluctance,
)

Shield = Literal[
    "own_queue",
    "outside_boundary",
    "policy_disabled",
    "within_guarantee",
    "priority",
    "other_types",
    "required_node",
    "releasing",
    "spared",
]
"""Why an allocation is no candidate."""


class Usage:
    """Each queue's usage in the settled view, with the changes of a plan in the making."""

    def __init__(self, cluster: Cluster, changed: dict[str, Resources] | None = None) -> None:
        self._cluster = cluster
        self._changed = changed or {}

    def __getitem__(self, path: str) -> Resources:
        changed = self._changed.get(path)
        return settled_usage(self._cluster, path) if changed is None else changed

    def minus(self, leaf: str, amount: Resources) -> "Usage":
        levels = {path: subtract(self[path], amount) for path in lineage(leaf)}
        return Usage(self._cluster, self._changed | levels)

    def without(self, gone: Iterable["Candidate"]) -> "Usage":
        usage = self
        for ask, donor in gone:
            usage = usage.minus(donor.path, ask.resources)
        return usage


class Donor(NamedTuple):
    """A leaf that may have something to give."""

    path: str
    guarantees: dict[str, tuple[str, int]]  # per type: the queue that decides, and its amount

    def surplus(self, usage: Usage) -> Resources:
        return {
            kind: usage[path].get(kind, 0) - guaranteed
            for kind, (path, guaranteed) in self.guarantees.items()
        }

    def can_spare(self, usage: Usage, amount: Resources, wanted: Resources) -> bool:
        if not self.guarantees:
            return True
        surplus = self.surplus(usage)
        return any(surplus.get(kind, 0) >= n for kind, n in amount.items() if kind in wanted)

    def most_spared(self, usage: Usage, amounts: list[Resources]) -> Resources:
        """An upper bound on what it can spare of these, whichever are taken.

        The victims must together fit its surplus of some type, and that limits their number.
        """
        counts = [
            sum(total <= surplus for total in accumulate(sorted(a.get(kind, 0) for a in amounts)))
            for kind, surplus in self.surplus(usage).items()
        ]
        count = max(counts, default=len(amounts))
        return {k: sum(nlargest(count, (a.get(k, 0) for a in amounts))) for k in total_of(amounts)}


class Candidate(NamedTuple):
    ask: Ask
    donor: Donor


def _boundary(queues: Queues, leaf: str, amount: Resources) -> str:
    """The queue outside of which no victim is sought."""
    for path in lineage(leaf):
        queue = queues[path]
        ceiling = tightest(queues[level].max or {} for level in lineage(path))
        if queue.settings.policy.preemption == "fence" or exceeds(
            add(queue.allocated, amount), ceiling
        ):
            return path
    return ROOT


class Candidates:
    """Found on demand, because most plans need those of only a few nodes."""

    def __init__(self, cluster: Cluster, ask: Ask) -> None:
        self._cluster, self._ask = cluster, ask
        self._leaf = cluster.apps[ask.app].queue
        self.boundary = _boundary(cluster.queues, self._leaf, ask.resources)
        self._terms: dict[str, tuple[Donor, int] | Shield] = {}

    @property
    def outlook(self) -> Hashable:
        """Asks with the same one have the same candidates."""
        return self._leaf, self._ask.priority, tuple(self._ask.resources), self.boundary

    def key_among(self, groups: Iterable[tuple[str, int]]) -> Hashable:
        """As `outlook`, given the leaf and priority of every possible victim."""
        reached = frozenset(
            (leaf, priority, *donor.guarantees.items())
            for leaf, priority in groups
            if (donor := self.donor_at(leaf, priority))
        )
        return reached, frozenset(self._ask.resources)

    def __iter__(self) -> Iterator[Candidate]:
        return self.under(self.boundary)

    def under(self, path: str) -> Iterator[Candidate]:
        """In no particular order."""
        for queue in _occupied(self._cluster.queues, path):
            if not isinstance(self._terms_of(queue.path), str):
                yield from self.among(queue.path, possible_victims(self._cluster, queue))

    def donor_at(self, leaf: str, priority: int) -> Donor | None:
        """None unless an allocation of this leaf and priority may be a candidate."""
        if isinstance(terms := self._terms_of(leaf), str):
            return None
        donor, highest = terms
        return donor if priority <= highest else None

    def among(self, leaf: str, allocations: Iterable[Ask]) -> Iterator[Candidate]:
        judged = (self._judge(ask, leaf) for ask in allocations)
        return (found for found in judged if isinstance(found, Candidate))

    def on(self, node: Node) -> list[Candidate]:
        asks, apps = self._cluster.asks, self._cluster.apps
        on_node = filter(may_be_victim, (asks[key] for key in node.asks))
        judged = (self._judge(ask, apps[ask.app].queue) for ask in on_node)
        return in_order(found for found in judged if isinstance(found, Candidate))

    def shielded(self) -> Iterator[tuple[str, Shield]]:
        """The queue of each allocation that is no candidate, and why it is not."""
        for ask in self._cluster.asks.values():
            if ask.state == "allocated":
                path = self._cluster.apps[ask.app].queue
                if isinstance(found := self._judge(ask, path), str):
                    yield path, found

    def _judge(self, other: Ask, path: str) -> Candidate | Shield:
        if isinstance(terms := self._terms_of(path), str):
            return terms
        donor, highest = terms
        if other.spared:
            return "spared"
        if not may_be_victim(other):
            return "releasing" if other.releasing or other.stopping else "required_node"
        if other.priority > highest:
            return "priority"
        if other.resources.keys().isdisjoint(self._ask.resources):
            return "other_types"
        return Candidate(other, donor)

    def _terms_of(self, path: str) -> tuple[Donor, int] | Shield:
        """What a leaf may give, and the highest priority within reach there."""
        if path not in self._terms:
            queues, donor = self._cluster.queues, self._donor_or_shield(path)
            reach = _priority_reach(queues, self._leaf, path, self._ask.priority)
            self._terms[path] = donor if isinstance(donor, str) else (donor, reach)
        return self._terms[path]

    def _donor_or_shield(self, path: str) -> Donor | Shield:
        queues = self._cluster.queues
        if self.boundary not in lineage(path):
            return "outside_boundary"
        if path == self._leaf:
            return "own_queue"
        if queues[path].settings.policy.preemption == "disabled":
            return "policy_disabled"
        donor = _donor(queues, path, self._leaf)
        if donor.guarantees and max(donor.surplus(Usage(self._cluster)).values()) <= 0:
            return "within_guarantee"
        return donor


VictimRank = tuple[tuple[bool, bool], int, str]


def victim_rank(ask: Ask) -> VictimRank:
    return reluctance(ask), -ask.seq, ask.key


def in_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    """As they are taken."""
    return sorted(candidates, key=lambda candidate: victim_rank(candidate.ask))


def _occupied(queues: Queues, path: str) -> Iterator[Queue]:
    queue = queues[path]
    if queue.allocated:
        if queue.apps:
            yield queue
        for child in queue.children:
            yield from _occupied(queues, child)


def _donor(queues: Queues, path: str, asking: str) -> Donor:
    shared = lineage(asking) if queues[asking].settings.guaranteed else ()
    guarantees = {}
    for level in reversed(lineage(path)):
        if level not in shared:
            for kind, amount in (queues[level].settings.guaranteed or {}).items():
                guarantees[kind] = level, amount
    return Donor(path, guarantees)


_NONE, _ANY = -(2**63), 2**63


def _priority_reach(queues: Queues, asking: str, giving: str, priority: int) -> int:
    """The highest priority that an allocation in `giving` may have and still be a victim."""
    for path in lineage(asking):
        if path not in lineage(giving):
            policy = queues[path].settings.policy
            priority = policy.priority_offset + (0 if policy.priority_fence else priority)
    fenced = False
    for path in reversed(lineage(giving)):
        if path not in lineage(asking):
            policy = queues[path].settings.policy
            if not policy.priority_fence:
                priority -= policy.priority_offset
            elif policy.priority_offset > priority:
                return _NONE
            else:
                fenced = True
    return _ANY if fenced else priority
