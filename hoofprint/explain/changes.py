"""The changes of configuration behind a wait or a preemption."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import cast

from hoofprint.configuration.changes import change_phrases, settings_changes
from hoofprint.configuration.revisions import configuration_at
from hoofprint.domain import events as ev
from hoofprint.domain.settings import PartitionSettings, QueueSettings
from hoofprint.domain.time import to_datetime
from hoofprint.explain.answers import Cause
from hoofprint.explain.history import History
from hoofprint.explain.reasons import Bound, NoSlot
from hoofprint.output.narration import describe
from hoofprint.output.units import format_time
from hoofprint.scheduler.limits import user_limit


def change_of(
    event: ev.Configured, partition: str, before: PartitionSettings, only: Collection[str]
) -> Cause | None:
    """What it did to these queues; None if nothing."""
    after = event.partitions.get(partition)
    phrases = after and change_phrases(settings_changes(before, after), only)
    if not phrases:
        return None
    reason = f" (reason: {event.reason})" if event.reason else ""
    return _cause(event, f"{event.actor} changed {'; '.join(phrases)}{reason}")


def limit_change(history: History, bound: Bound, upto: int) -> Cause | None:
    """The last change of this limit up to an event; None if it was always as it is then."""
    found = history.store.events(0, upto, types=["configured"], reverse=True)
    for event, previous in pairwise(cast(Iterator[ev.Configured], found)):
        after, before = (each.partitions.get(history.partition) for each in (event, previous))
        if after is None or before is None:
            break
        new, old = (_limit(each.queues.get(bound.queue), bound) for each in (after, before))
        if new != old:
            return change_of(event, history.partition, before, [bound.queue])
    return None


def quota_change(history: History, queue: str, seq: int | None) -> Cause | None:
    """The command, at event `seq`, that put the queue over its maximum."""
    if seq is None:
        return None
    (event,) = history.store.events(seq - 1, seq)
    if isinstance(event, ev.Configured):
        previous = configuration_at(history.store, seq - 1)
        before = previous and previous.partitions.get(history.partition)
        if before and (cause := change_of(event, history.partition, before, [queue])):
            return cause
    by = f", by {event.actor}" if isinstance(event, ev.CommandRecord) else ""
    return _cause(event, f"{describe(event)}{by}")


def _cause(event: ev.Event, what: str) -> Cause:
    message = f"{what} at {format_time(event.at)} (event {event.seq})"
    return Cause(message, event.seq, to_datetime(event.at), vars(event).get("actor"))


def _limit(settings: QueueSettings | None, bound: Bound) -> object:
    if settings is None:
        return None
    if bound.owner == "queue":
        return settings.max_applications if isinstance(bound, NoSlot) else settings.max
    is_user = bound.owner == "user"
    limit = user_limit(settings, bound.name) if is_user else settings.group_limits.get(bound.name)
    return limit and (limit.applications if isinstance(bound, NoSlot) else limit.resources)
