"""When a queue that is over its maximum starts to count down."""

from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources, exceeds
from hoofprint.domain.settings import ROOT, QueueSettings, lineage
from hoofprint.projections.queues import Queue
from hoofprint.projections.state import Cluster
from hoofprint.scheduler.transaction import PartitionTransaction


def _needs_timer(queue: Queue) -> bool:
    if queue.dynamic or queue.path == ROOT or queue.settings.policy.quota_delay is None:
        return False
    return exceeds(queue.allocated, queue.settings.max or {})


def clear_needless_timers(txn: PartitionTransaction) -> None:
    for path in sorted(txn.cluster.partition.quota_timers):
        if not _needs_timer(txn.cluster.queues[path]):
            txn.emit(ev.QuotaTimerCleared(**txn.header(), queue=path))


def review_after_configure(txn: PartitionTransaction, before: Cluster) -> None:
    clear_needless_timers(txn)
    for path, earlier in sorted(before.queues.items()):
        queue = txn.cluster.queues[path]
        old = QueueSettings() if earlier.dynamic else earlier.settings
        if old.policy.quota_delay is None or _is_cut(old.max or {}, queue.settings.max or {}):
            _arm(txn, queue)


def _is_cut(old: Resources, new: Resources) -> bool:
    return any(kind not in old or limit < old[kind] for kind, limit in new.items())


def arm_after_growth(txn: PartitionTransaction, leaf: str) -> None:
    """After an allocation was recovered or resized, which no maximum prevents."""
    if txn.cluster.partition.settings.quota_preemption_enabled:
        for path in reversed(lineage(leaf)):
            _arm(txn, txn.cluster.queues[path])


def _arm(txn: PartitionTransaction, queue: Queue) -> None:
    armed = queue.path in txn.cluster.partition.quota_timers
    if not armed and not txn.observes and _needs_timer(queue):
        txn.emit(ev.QuotaTimerArmed(**txn.header(), queue=queue.path))


def quota_deadlines(cluster: Cluster) -> dict[str, int]:
    """By queue, in no particular order. None count while the partition's switch is off."""
    if not cluster.partition.settings.quota_preemption_enabled:
        return {}
    return {
        path: timer.armed_at + (cluster.queues[path].settings.policy.quota_delay or 0)
        for path, timer in cluster.partition.quota_timers.items()
    }
