"""One scheduling step: the three passes, each over the entries that the cache offers."""

from collections.abc import Iterator
from typing import cast

from hoofprint.domain.resources import within
from hoofprint.domain.settings import ROOT
from hoofprint.projections.workload import Ask
from hoofprint.scheduler import reservations
from hoofprint.scheduler.cache.entries import (
    OWN_NODE,
    TIME_OUT,
    AskProfile,
    LeastNeed,
    ReservationEntry,
)
from hoofprint.scheduler.cache.scheduler_cache import SchedulerCache
from hoofprint.scheduler.cache.scheduling_queue import E, EquivalenceClass, SchedulingQueue
from hoofprint.scheduler.cache.wake_keys import (
    HEADROOM,
    LARGE_NODE,
    PEERS,
    ROOM,
    WakeKey,
    wake_key_of,
)
from hoofprint.scheduler.limits import Blocker, slot_blocker
from hoofprint.scheduler.normal_pass import try_ask, visit_app
from hoofprint.scheduler.preemption.attempts import attempts_of
from hoofprint.scheduler.swaps import try_swap
from hoofprint.scheduler.transaction import PartitionTransaction

_FAILURES_BEFORE_SUMMARY = 16


def step(txn: PartitionTransaction, cache: SchedulerCache) -> bool:
    """Make at most one decision, and tell whether one was made."""
    backlog = cache.backlog
    return (
        (not backlog.reservations.exhausted and _retry_reservations(txn, cache))
        or (not backlog.swaps.exhausted and _swap_placeholders(txn, cache))
        or (not backlog.normal.exhausted and _normal_pass(txn, cache))
    )


def is_idle(txn: PartitionTransaction, cache: SchedulerCache) -> bool:
    """Whether it is known, without a try, that a step would decide nothing."""
    backlog, need = cache.backlog, cache.backlog.normal.least_need
    return (
        backlog.reservations.exhausted
        and backlog.swaps.exhausted
        and (backlog.normal.exhausted or (need is not None and not _could_meet(txn, cache, need)))
    )


def _classes(
    txn: PartitionTransaction, cache: SchedulerCache, queue: SchedulingQueue[E]
) -> Iterator[EquivalenceClass[E]]:
    return queue.open_classes(cache.backlog.order.leaves(txn.cluster.queues, queue.leaves))


def _retry_reservations(txn: PartitionTransaction, cache: SchedulerCache) -> bool:
    queue = cache.backlog.reservations
    for alike in _classes(txn, cache, queue):
        entry = alike.entries[0]
        blocker = _retry(txn, cache, entry)
        if blocker is None:
            return True
        if txn.unseen:
            # A cancellation or a preemption. The step goes on from here, never back.
            leaves = list(cache.backlog.order.leaves(txn.cluster.queues))
            later = queue.entries_after(entry, alike.leaf, leaves)
            decided = any(_retry(txn, cache, entry) is None for entry in later)
            cache.sync(txn)
            return decided
        if entry.elsewhere:
            _set_aside(queue, alike, blocker, txn.cluster.workload.asks[entry.key], ROOM)
        else:
            queue.sleep(alike, wake_key_of(blocker))
    return False


def _retry(
    txn: PartitionTransaction, cache: SchedulerCache, entry: ReservationEntry
) -> Blocker | None:
    ask = txn.cluster.workload.asks[entry.key]
    if ask.reservation is None:
        return reservations.NO_NODE
    if entry.attempt == TIME_OUT:
        reservations.time_out(txn, ask)
        return reservations.NO_NODE
    if entry.attempt == OWN_NODE:
        return reservations.retry_own_node(txn, ask)
    if txn.unseen:
        cache.sync(txn)
    return reservations.retry_other_nodes(txn, ask, cache.nodes)


def _swap_placeholders(txn: PartitionTransaction, cache: SchedulerCache) -> bool:
    for alike in _classes(txn, cache, cache.backlog.swaps):
        waiting = cache.backlog.apps[alike.entries[0].app]
        if try_swap(txn, waiting.real_asks(), waiting.placeholders_of, cache.nodes):
            return True
        cache.backlog.swaps.sleep(alike, ROOM)
    return False


def _normal_pass(txn: PartitionTransaction, cache: SchedulerCache) -> bool:
    queue = cache.backlog.normal
    if queue.least_need and not _could_meet(txn, cache, queue.least_need):
        return False
    for failures, alike in enumerate(_classes(txn, cache, queue)):
        if failures == _FAILURES_BEFORE_SUMMARY:
            queue.find_least_need()
            if queue.least_need and not _could_meet(txn, cache, queue.least_need):
                return False
        workload = txn.cluster.workload
        ask = workload.asks[cache.backlog.key_of(alike.entries[0])]
        app, profile = workload.apps[ask.app], cast("AskProfile | None", alike.demand.key)
        if profile is None:
            pending = (rank.key for rank in cache.backlog.apps[app.name].asks)
            blocker = visit_app(txn, app, pending, cache.nodes)
        else:
            blocker = slot_blocker(txn.cluster, app) or try_ask(txn, app, ask, cache.nodes)
        if blocker is None:
            return True
        if profile and not profile.attempt_due:
            node_key = LARGE_NODE if profile.may_reserve else ROOM
            if blocker is reservations.NO_NODE and cache.nodes.is_shut_out(txn.cluster, ask):
                node_key = PEERS
            _set_aside(queue, alike, blocker, ask, node_key)
        elif profile and attempts_of(ask.key) in txn.repeated:
            cache.reconsider(ask)  # it has had its attempt, and the next of its class has not
            cache.sync(txn)
        else:
            queue.sleep(alike, wake_key_of(blocker))
    return False


def _could_meet(txn: PartitionTransaction, cache: SchedulerCache, need: LeastNeed) -> bool:
    """One test that spares a try of every waiting size."""
    root = txn.cluster.queues[ROOT]
    return within(need.amount, root.max or {}, root.allocated) and cache.nodes.could_serve(
        need.amount, by_reserving=need.may_reserve
    )


def _set_aside(
    queue: SchedulingQueue[E],
    alike: EquivalenceClass[E],
    blocker: Blocker,
    ask: Ask,
    node_key: WakeKey,
) -> None:
    if blocker is reservations.NO_NODE:
        queue.close(alike.demand, node_key, ask)
    elif blocker.code == "cluster_full":
        queue.close(alike.demand, HEADROOM, ask)
    else:
        queue.sleep(alike, wake_key_of(blocker))
