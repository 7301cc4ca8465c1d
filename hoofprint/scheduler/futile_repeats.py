"""Recognises a wake-up at which attempts to preempt repeat and fail, and nothing else happens.

On a contended cluster most are of that kind. They need no pass, and change nothing in the cache.
"""

from hoofprint.scheduler.cache.scheduler_cache import SchedulerCache
from hoofprint.scheduler.preemption.attempts import attempt_is_due, fails_again
from hoofprint.scheduler.step import is_idle
from hoofprint.scheduler.transaction import PartitionTransaction


def only_futile_repeats(txn: PartitionTransaction, cache: SchedulerCache) -> bool:
    cluster, deadlines = txn.cluster, cache.deadlines
    if not (due := deadlines.attempts.due(txn.now)) or deadlines.backoffs.due(txn.now):
        return False
    deadline = deadlines.next_deadline(cluster, txn.now)
    if (deadline is not None and deadline <= txn.now) or not is_idle(txn, cache):
        return False
    asks, failed = cluster.asks, set()
    for key in due:
        ask = asks[key]
        if (alike := cache.backlog.class_of(key)) is None:
            return False
        if not attempt_is_due(txn, ask, deadlines.preemption_delay(cluster, alike.leaf)):
            return False
        if (kind := (alike, ask.priority, ask.reservation)) not in failed:
            if not fails_again(txn, ask, cache.nodes.victims):
                return False
            failed.add(kind)
    return True
