"""Dynamic queues come with their first application; they and Draining ones go when empty."""

from hoofprint.domain import events as ev
from hoofprint.domain.settings import ROOT, QueueSettings, lineage
from hoofprint.scheduler.placement import RECOVERY_QUEUE
from hoofprint.scheduler.preemption.attempts import resume_attempts
from hoofprint.scheduler.tags import Tags
from hoofprint.scheduler.transaction import PartitionTransaction


def provide_queue(txn: PartitionTransaction, path: str, tags: Tags) -> None:
    """Create the levels that are missing, and let the tags have their say."""
    queues = txn.cluster.queues
    if path not in queues:
        templates = (queues[level].settings.template for level in lineage(path) if level in queues)
        template = None if path == RECOVERY_QUEUE else next(filter(None, templates), None)
        for level in reversed(lineage(path)):
            if level not in queues:
                settings = (
                    (template or QueueSettings()) if level == path else QueueSettings(leaf=False)
                )
                txn.emit(ev.QueueCreated(**txn.header(), queue=level, settings=settings))
        txn.vacated.add(path)  # its application may yet be rejected
    if txn.cluster.queues[path].dynamic and path != RECOVERY_QUEUE:
        _apply_tags(txn, path, tags)


def _apply_tags(txn: PartitionTransaction, path: str, tags: Tags) -> None:
    before = txn.cluster
    settings = before.queues[path].settings
    bounds = tags.max, tags.guaranteed
    maximum, guaranteed = bounds if any(bounds) else (settings.max, settings.guaranteed)
    slots = tags.max_applications or settings.max_applications
    if (maximum, guaranteed, slots) != (
        settings.max,
        settings.guaranteed,
        settings.max_applications,
    ):
        txn.emit(
            ev.QueueQuotaTagged(
                **txn.header(),
                queue=path,
                max=maximum,
                guaranteed=guaranteed,
                max_applications=slots,
            )
        )
        resume_attempts(txn, before, path)


def remove_empty_queues(txn: PartitionTransaction) -> None:
    txn.cause = txn.batch.seq
    candidates = {level for path in txn.vacated for level in lineage(path)} - {ROOT}
    for path in sorted(candidates, key=lambda path: (-path.count("."), path)):
        queue = txn.cluster.queues[path]
        if (queue.dynamic or queue.state == "Draining") and not (queue.apps or queue.children):
            txn.emit(ev.QueueRemoved(**txn.header(), queue=path))
