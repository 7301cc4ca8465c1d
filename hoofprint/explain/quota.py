"""Whether quota preemption is about to take an application's allocations."""

from hoofprint.domain import events as ev
from hoofprint.domain.settings import lineage
from hoofprint.domain.time import to_datetime
from hoofprint.explain.answers import QuotaWarning
from hoofprint.explain.changes import quota_change
from hoofprint.explain.history import History
from hoofprint.output.text import some
from hoofprint.output.units import coming
from hoofprint.query.moments import batch_end_before
from hoofprint.scheduler.preemption.quota_timers import quota_deadlines
from hoofprint.scheduler.scheduler import Scheduler


def quota_warning(history: History, app: str, key: str | None) -> QuotaWarning | None:
    """For one allocation or, without a `key`, for all of the application's."""
    state, cluster = history.state, history.cluster
    deadlines = quota_deadlines(cluster) if state.mode == "decide" else {}
    due = sorted((deadlines[q], q) for q in lineage(cluster.apps[app].queue) if q in deadlines)
    if not due or batch_end_before(history.store, state.seq) != state.seq:
        return None
    marks = [
        event
        for batch in Scheduler(state, state.rules).advance(due[-1][0])
        for event in batch
        if isinstance(event, ev.VictimMarked)
        and (event.kind, event.partition, event.app) == ("quota", history.partition, app)
        and key in (None, event.key)
    ]
    own = ((mark.at, mark.claimant.queue) for mark in marks)
    deadline, queue = next((timer for timer in own if timer in due), due[0])
    cause = quota_change(history, queue, cluster.partition.quota_timers[queue].change)
    victims = [mark.key for mark in marks]
    taken = "others" if not victims else "it" if key else some(victims)
    message = (
        f"{queue} is over its max, so as things stand {taken} will be preempted "
        f"{coming(deadline, history.now)}{f': {cause.message}' if cause else ''}"
    )
    return QuotaWarning(message, queue, to_datetime(deadline), victims, cause)
