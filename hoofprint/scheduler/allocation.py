"""Giving an ask its room, or a claim on some."""

from hoofprint.domain import events as ev
from hoofprint.projections.workload import Ask
from hoofprint.scheduler import lifecycle
from hoofprint.scheduler.limits import group_of
from hoofprint.scheduler.transaction import PartitionTransaction


def allocate(txn: PartitionTransaction, ask: Ask, node: str, *, recovered: bool = False) -> None:
    if not recovered:
        txn.cause = ask.seq
    end_reservation(txn, ask, "allocated")
    before = txn.cluster.workload.apps[ask.app]
    group = group_of(txn.cluster, before)
    event = txn.emit_ask(ev.AskAllocated, ask, group=group, node=node, recovered=recovered)
    if before.state not in ("Accepted", "Resuming"):
        return
    txn.cause = event.seq
    if not ask.placeholder:
        lifecycle.after_real_allocation(txn, ask.app)
    elif before.state == "Accepted":
        app = txn.cluster.workload.apps[ask.app]
        if not before.in_placeholders:
            deadline = txn.now + app.placeholder_timeout
            txn.emit_app(ev.PlaceholderTimerStarted, app, deadline=deadline)
        if app.in_placeholders == app.gang_total:
            lifecycle.move(txn, app, "Running")
        elif not recovered:
            lifecycle.take_slot(txn, app)


def reserve(txn: PartitionTransaction, ask: Ask, node: str) -> None:
    txn.cause = txn.emit_ask(ev.NodeReserved, ask, node=node, cause=ask.seq).seq
    lifecycle.take_slot(txn, txn.cluster.workload.apps[ask.app])


def end_reservation(txn: PartitionTransaction, ask: Ask, why: ev.ReservationEnd) -> None:
    if ask.reservation:
        txn.emit_ask(ev.ReservationEnded, ask, node=ask.reservation.node, why=why)
