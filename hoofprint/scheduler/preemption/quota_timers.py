"""When a queue that is over its maximum starts to count down."""

from domain import events as ev
from domain.resources import Resources, exceeds
from domain.settings import ROOT, QueueSettings, lineage
from hoofprint.scheduler.draft import Draft
from projections.queues import Queue
from projections.state import Cluster


def _needs_timer(queue: Queue) -> bool:
    if queue.dynamic or queue.path == ROOT or queue.settings.policy.quota_delay is None:
        return False
    return exceeds(queue.allocated, queue.settings.max or {})


def clear_needless_timers(draft: Draft) -> None:
    for path in sorted(draft.cluster.partition.quota_timers):
        if not _needs_timer(draft.cluster.queues[path]):
            draft.emit(ev.QuotaTimerCleared, queue=path)


def review_after_configure(draft: Draft, before: Cluster) -> None:
    clear_needless_timers(draft)
    for path, earlier in sorted(before.queues.items()):
        queue = draft.cluster.queues[path]
        old = QueueSettings() if earlier.dynamic else earlier.settings
        if old.policy.quota_delay is None or _is_cut(old.max or {}, queue.settings.max or {}):
            _arm(draft, queue)


def _is_cut(old: Resources, new: Resources) -> bool:
    return any(kind not in old or limit < old[kind] for kind, limit in new.items())


def arm_after_growth(draft: Draft, leaf: str) -> None:
    """After an allocation was recovered or resized, which no maximum prevents."""
    if draft.cluster.partition.settings.quota_preemption_enabled:
        for path in reversed(lineage(leaf)):
            _arm(draft, draft.cluster.queues[path])


def _arm(draft: Draft, queue: Queue) -> None:
    if queue.path not in draft.cluster.partition.quota_timers and _needs_timer(queue):
        draft.emit(ev.QuotaTimerArmed, queue=queue.path)


def quota_deadlines(cluster: Cluster) -> dict[str, int]:
    """By queue, in no particular order. None count while the partition's switch is off."""
    if not cluster.partition.settings.quota_preemption_enabled:
        return {}
    return {
        path: timer.armed_at + (cluster.queues[path].settings.policy.quota_delay or 0)
        for path, timer in cluster.partition.quota_timers.items()
    }
