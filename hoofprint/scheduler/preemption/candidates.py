"""Whom an ask may preempt to reach its guarantee."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from domain.resources import Resources, add, exceeds, tightest
from domain.settings import ROOT, lineage
from hoofprint.scheduler.preemption.victims import (
    claims_on,
    may_be_victim,
    possible_victims,
    reluctance,
    unmarked_usage,
)
from projections.queues import Queue, Queues
from projections.state import Cluster
from projections.workload import Ask

Shield = Literal[
    "own_queue",
    "outside_boundary",
    "policy_disabled",
    "within_guarantee",
    "priority",
    "other_types",
    "required_node",
    "releasing",
]
"""Why an allocation is no candidate."""


class Usage:
    """Each queue's usage in the settled view, with the changes of a plan in the making."""

    def __init__(self, queues: Queues, changed: dict[str, Resources]) -> None:
        self._queues = queues
        self._changed = changed

    @classmethod
    def settled(cls, cluster: Cluster) -> "Usage":
        usage = cls(cluster.queues, {})
        for node in cluster.nodes.values() if cluster.partition.reservations else ():
            for ask in claims_on(cluster, node) if node.reservations else ():
                usage = usage.plus(cluster.apps[ask.app].queue, ask.resources)
        return usage

    def __getitem__(self, path: str) -> Resources:
        changed = self._changed.get(path)
        return unmarked_usage(self._queues[path]) if changed is None else changed

    def plus(self, leaf: str, amount: Resources, times: int = 1) -> "Usage":
        levels = {path: add(self[path], amount, times) for path in lineage(leaf)}
        return Usage(self._queues, self._changed | levels)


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


class Candidate(NamedTuple):
    ask: Ask
    donor: Donor


def boundary(queues: Queues, leaf: str, amount: Resources) -> str:
    """The queue outside of which no victim is sought."""
    for path in lineage(leaf):
        queue = queues[path]
        ceiling = tightest(queues[level].max or {} for level in lineage(path))
        if queue.settings.policy.preemption == "fence" or exceeds(
            add(queue.allocated, amount), ceiling
        ):
            return path
    return ROOT


def find_candidates(cluster: Cluster, usage: Usage, ask: Ask, leaf: str) -> list[Candidate]:
    """In the order in which they are taken."""
    queues, found = cluster.queues, []
    for queue in _occupied(queues, boundary(queues, leaf, ask.resources)):
        donor = _donor_or_shield(queues, usage, queue, leaf)
        if isinstance(donor, str):
            continue
        highest = priority_reach(queues, leaf, queue.path, ask.priority)
        found += [
            Candidate(victim, donor)
            for victim in possible_victims(cluster, queue)
            if not _shield(victim, ask, highest)
        ]
    return sorted(found, key=lambda candidate: (reluctance(candidate.ask), -candidate.ask.seq))


def find_shielded(
    cluster: Cluster, usage: Usage, ask: Ask, leaf: str
) -> Iterator[tuple[str, Shield]]:
    """The queue of each allocation that `find_candidates` leaves out, and why it does."""
    queues = cluster.queues
    limit = boundary(queues, leaf, ask.resources)
    for queue in _occupied(queues, ROOT):
        inside = limit in lineage(queue.path)
        donor = _donor_or_shield(queues, usage, queue, leaf) if inside else "outside_boundary"
        highest = priority_reach(queues, leaf, queue.path, ask.priority)
        for other in (cluster.asks[key] for app in queue.apps for key in cluster.apps[app].asks):
            if other.state != "allocated":
                continue
            if isinstance(donor, str):
                yield queue.path, donor
            elif not may_be_victim(other):
                yield queue.path, "releasing" if other.releasing else "required_node"
            elif shield := _shield(other, ask, highest):
                yield queue.path, shield


def _donor_or_shield(queues: Queues, usage: Usage, queue: Queue, asking: str) -> Donor | Shield:
    if queue.path == asking:
        return "own_queue"
    if queue.settings.policy.preemption == "disabled":
        return "policy_disabled"
    donor = _donor(queues, queue.path, asking)
    if donor.guarantees and max(donor.surplus(usage).values()) <= 0:
        return "within_guarantee"
    return donor


def _shield(victim: Ask, ask: Ask, highest: int) -> Shield | None:
    if victim.priority > highest:
        return "priority"
    return "other_types" if victim.resources.keys().isdisjoint(ask.resources) else None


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


def priority_reach(queues: Queues, asking: str, giving: str, priority: int) -> int:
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
