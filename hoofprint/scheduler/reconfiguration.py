"""The `configure` command, and all that follows from it."""

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.config import ConfigError, load_config
from hoofprint.domain.settings import lineage
from hoofprint.projections.state import Cluster
from hoofprint.scheduler.limits import choose_group
from hoofprint.scheduler.preemption.attempts import resume_attempts
from hoofprint.scheduler.preemption.quota_timers import review_after_configure
from hoofprint.scheduler.transaction import Batch, PartitionTransaction, Rejection

WITHHELD = "withheld: sha256 "
"""Starts what stands in the log for a text that holds no queues.yaml."""


def configure(batch: Batch, command: cmd.Configure) -> None:
    if batch.rules >= 2 and command.config.startswith(WITHHELD):
        raise Rejection(
            "the text is not a queues.yaml, and none was found in it, so only its digest is "
            "kept; `hoofprint config check` says what is wrong"
        )
    try:
        partitions = load_config(command.config).partitions
    except ConfigError as error:
        raise Rejection(str(error)) from None
    before = {name: txn.cluster for name, txn in batch.transactions.items()}
    dropped = [name for name in before if name not in partitions]
    for name in dropped:
        if before[name].nodes or any(app.live for app in before[name].apps.values()):
            raise Rejection(f"partition {name} is left out, but still has nodes or applications")
    record = batch.emit(
        ev.Configured(
            **batch.record(command),
            text=command.config,
            partitions=partitions,
            reason=command.reason,
        )
    )
    for name in dropped:
        batch.emit(ev.PartitionRemoved(**batch.header(record), partition=name))
    for name, txn in batch.transactions.items():
        if name in before:
            txn.cause = record
            _drain_left_out(txn)
            _regroup(txn, before[name])
            review_after_configure(txn, before[name])
            for path in sorted(before[name].queues):
                resume_attempts(txn, before[name], path)


def _drain_left_out(txn: PartitionTransaction) -> None:
    named = txn.cluster.partition.settings.queues
    for path, queue in sorted(txn.cluster.queues.items()):
        if path not in named and not queue.dynamic and queue.state == "Active":
            txn.emit(ev.QueueDraining(**txn.header(), queue=path))
            txn.vacated.add(path)


def _regroup(txn: PartitionTransaction, before: Cluster) -> None:
    queues = txn.cluster.queues
    charged = (app for app in txn.cluster.apps.values() if app.group is not None)
    for app in sorted(charged, key=lambda app: app.seq):
        lost_a_limit = any(
            app.group in before.queues[path].settings.group_limits
            and app.group not in queues[path].settings.group_limits
            for path in lineage(app.queue)
        )
        if lost_a_limit and (group := choose_group(queues, app)) != app.group:
            assert app.group is not None
            about = txn.about_app(app)
            about["group"] = group
            txn.emit(
                ev.AppRegrouped(
                    **about, previous=app.group, resources=app.allocated, listed=app.listed
                )
            )
