"""Commands that say what happened elsewhere: who decides, what was missed, what is stopping."""

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.scheduler.preemption.victims import mark, mark_for_ask
from hoofprint.scheduler.transaction import Batch, PartitionTransaction, Rejection


def set_mode(batch: Batch, command: cmd.SetMode) -> None:
    origin = batch.origin
    if batch.seq and (command.mode == "observe") != (origin.mode == "observe"):
        does = "observes another scheduler" if origin.mode == "observe" else "decides"
        raise Rejection(f"this log {does}, and a log never does both; start a new one")
    if command.cluster and origin.cluster not in (None, command.cluster):
        raise Rejection(f"this log is that of another cluster, {origin.cluster}")
    batch.emit(
        ev.ModeSet(
            **batch.record(command),
            mode=command.mode,
            source=command.source,
            cluster=command.cluster,
        )
    )


def report_gap(batch: Batch, command: cmd.ReportGap) -> None:
    if command.until < batch.now:
        raise Rejection("the gap ends before it starts")
    batch.emit(ev.GapReported(**batch.record(command), until=command.until, reason=command.reason))


def report_stop(txn: PartitionTransaction, command: cmd.ReportStop) -> None:
    txn.cause = txn.emit(
        ev.StopReported(
            **txn.record(command),
            key=command.key,
            stop_cause=command.cause,
            preemptor_key=command.preemptor,
        )
    )
    ask = txn.cluster.asks.get(command.key)
    if command.cause != "preempted" or not ask or ask.state != "allocated" or ask.releasing:
        return
    # Where we decide, an ask that has victims loses its own right to preempt.
    preemptor = txn.cluster.asks.get(command.preemptor or "") if txn.observes else None
    if preemptor and preemptor.key != ask.key:
        mark_for_ask(txn, preemptor, [ask], "observed")
    else:
        mark(txn, [ask], "observed", txn.cluster.apps[ask.app].queue)
