"""The `configure` command, and all that follows from it."""

from domain import commands as cmd
from domain import events as ev
from domain.config import ConfigError, load_config
from domain.settings import lineage
from hoofprint.scheduler.draft import Batch, Draft, Rejection
from hoofprint.scheduler.limits import choose_group
from hoofprint.scheduler.preemption.attempts import resume_rhythm
from hoofprint.scheduler.preemption.quota_timers import review_after_configure
from projections.state import Cluster


def configure(batch: Batch, command: cmd.Configure) -> None:
    try:
        partitions = load_config(command.config).partitions
    except ConfigError as error:
        raise Rejection(str(error)) from None
    before = {name: draft.cluster for name, draft in batch.drafts.items()}
    dropped = [name for name in before if name not in partitions]
    for name in dropped:
        if before[name].nodes or any(app.live for app in before[name].apps.values()):
            raise Rejection(f"partition {name} is left out, but still has nodes or applications")
    record = batch.emit(
        ev.Configured, text=command.config, partitions=partitions, **batch.signature(command)
    )
    for name in dropped:
        batch.emit(ev.PartitionRemoved, partition=name, cause=record.seq)
    for name, draft in batch.drafts.items():
        if name in before:
            draft.cause = record.seq
            _drain_left_out(draft)
            _regroup(draft, before[name])
            review_after_configure(draft, before[name])
            for path in sorted(before[name].queues):
                resume_rhythm(draft, before[name], path)


def _drain_left_out(draft: Draft) -> None:
    named = draft.cluster.partition.settings.queues
    for path, queue in sorted(draft.cluster.queues.items()):
        if path not in named and not queue.dynamic and queue.state == "Active":
            draft.emit(ev.QueueDraining, queue=path)
            draft.vacated.add(path)


def _regroup(draft: Draft, before: Cluster) -> None:
    queues = draft.cluster.queues
    charged = (app for app in draft.cluster.apps.values() if app.group is not None)
    for app in sorted(charged, key=lambda app: app.seq):
        lost_a_limit = any(
            app.group in before.queues[path].settings.group_limits
            and app.group not in queues[path].settings.group_limits
            for path in lineage(app.queue)
        )
        if lost_a_limit and (group := choose_group(queues, app)) != app.group:
            draft.emit_app(
                ev.AppRegrouped,
                app,
                group=group,
                previous=app.group,
                resources=app.allocated,
                listed=app.listed,
            )
