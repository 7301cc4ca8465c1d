"""Bringing a queue back towards its maximum."""

from collections.abc import Iterator

from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources, headroom, subtract, total_of, within
from hoofprint.domain.settings import lineage
from hoofprint.domain.time import HOUR
from hoofprint.projections.queues import Queue, Queues
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.ordering import Rank, relative_sizes
from hoofprint.scheduler.preemption.quota_timers import quota_deadlines
from hoofprint.scheduler.preemption.victims import (
    mark,
    possible_victims,
    reluctance,
    unmarked_usage,
)
from hoofprint.scheduler.transaction import PartitionTransaction


def fire_quota_timers(txn: PartitionTransaction) -> None:
    due = [path for path, deadline in quota_deadlines(txn.cluster).items() if deadline <= txn.now]
    for path in sorted(due, key=lambda path: (path.count("."), path)):
        cluster, timer = txn.cluster, txn.cluster.partition.quota_timers[path]
        target = _target(cluster.queues, path)
        txn.cause = txn.emit(
            ev.QuotaTimerFired(**txn.header(cause=timer.seq), queue=path, target=target)
        )
        if target:
            victims = _victims(cluster, cluster.queues[path], target)
            mark(txn, victims, "quota", path, quota_change=timer.change)


def _excess(queue: Queue, bound: Resources | None) -> Resources:
    rests = headroom(bound or {}, unmarked_usage(queue))
    return {kind: -rest for kind, rest in rests.items() if rest < 0}


def _target(queues: Queues, path: str) -> Resources:
    surpluses = [
        _excess(queues[level], queues[level].settings.guaranteed) for level in lineage(path)
    ]
    return {
        kind: min(excess, max((s[kind] for s in surpluses if kind in s), default=excess))
        for kind, excess in sorted(_excess(queues[path], queues[path].settings.max).items())
    }


def _victims(cluster: Cluster, queue: Queue, target: Resources) -> Iterator[Ask]:
    children = [cluster.queues[path] for path in sorted(queue.children)]
    usages = [unmarked_usage(child) for child in children]
    own = subtract(unmarked_usage(queue), total_of(usages))
    weights = [
        subtract(usage, child.settings.guaranteed or {})
        for child, usage in zip(children, usages, strict=True)
    ]
    own_share, *shares = _split(target, [own, *weights])
    yield from _own_victims(cluster, queue, own_share)
    for child, share in zip(children, shares, strict=True):
        yield from _victims(cluster, child, share)


def _split(target: Resources, weights: list[Resources]) -> list[Resources]:
    sums = {kind: sum(max(0, weight.get(kind, 0)) for weight in weights) for kind in target}
    return [
        {
            kind: amount * max(0, weight.get(kind, 0)) // (sums[kind] or 1)
            for kind, amount in target.items()
        }
        for weight in weights
    ]


def _own_victims(cluster: Cluster, leaf: Queue, target: Resources) -> Iterator[Ask]:
    def order(ask: Ask) -> Rank:
        wanted = {kind: amount for kind, amount in ask.resources.items() if kind in target}
        match = 100 * len(wanted) // len(ask.resources)
        size = relative_sizes(wanted, leaf.settings.max)
        return reluctance(ask), -match, ask.priority, -(ask.at // HOUR), size, ask.seq

    candidates = (
        a for a in possible_victims(cluster, leaf) if not target.keys().isdisjoint(a.resources)
    )
    taken: Resources = {}
    for ask in sorted(candidates, key=order):
        if within(ask.resources, target, taken):
            taken = total_of([taken, ask.resources])
            yield ask
