"""Dynamic queues come with their first application; they and Draining ones go when empty."""

from domain import events as ev
from domain.settings import ROOT, QueueSettings, lineage
from hoofprint.scheduler.draft import Draft
from hoofprint.scheduler.placement import RECOVERY_QUEUE
from hoofprint.scheduler.preemption.attempts import resume_rhythm
from hoofprint.scheduler.tags import Tags


def provide_queue(draft: Draft, path: str, tags: Tags) -> None:
    """Create the levels that are missing, and let the tags have their say."""
    queues = draft.cluster.queues
    if path not in queues:
        templates = (queues[level].settings.template for level in lineage(path) if level in queues)
        template = None if path == RECOVERY_QUEUE else next(filter(None, templates), None)
        for level in reversed(lineage(path)):
            if level not in queues:
                settings = (
                    (template or QueueSettings()) if level == path else QueueSettings(leaf=False)
                )
                draft.emit(ev.QueueCreated, queue=level, settings=settings)
        draft.vacated.add(path)  # its application may yet be rejected
    if draft.cluster.queues[path].dynamic and path != RECOVERY_QUEUE:
        _apply_tags(draft, path, tags)


def _apply_tags(draft: Draft, path: str, tags: Tags) -> None:
    before = draft.cluster
    settings = before.queues[path].settings
    bounds = tags.max, tags.guaranteed
    maximum, guaranteed = bounds if any(bounds) else (settings.max, settings.guaranteed)
    slots = tags.max_applications or settings.max_applications
    if (maximum, guaranteed, slots) != (
        settings.max,
        settings.guaranteed,
        settings.max_applications,
    ):
        draft.emit(
            ev.QueueQuotaTagged,
            queue=path,
            max=maximum,
            guaranteed=guaranteed,
            max_applications=slots,
        )
        resume_rhythm(draft, before, path)


def remove_empty_queues(draft: Draft) -> None:
    draft.cause = draft.batch.seq
    candidates = {level for path in draft.vacated for level in lineage(path)} - {ROOT}
    for path in sorted(candidates, key=lambda path: (-path.count("."), path)):
        queue = draft.cluster.queues[path]
        if (queue.dynamic or queue.state == "Draining") and not (queue.apps or queue.children):
            draft.emit(ev.QueueRemoved, queue=path)
