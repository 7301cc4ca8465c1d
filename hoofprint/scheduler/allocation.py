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
    about = txn.about_ask(ask)
    about["group"] = group_of(txn.cluster, before)
    allocated = txn.emit(ev.AskAllocated(**about, node=node, recovered=recovered))
    if before.state not in ("Accepted", "Resuming"):
        return
    txn.cause = allocated
    if not ask.placeholder:
        lifecycle.after_real_allocation(txn, ask.app)
    elif before.state == "Accepted":
        app = txn.cluster.workload.apps[ask.app]
        if not before.in_placeholders and not txn.observes:
            deadline = txn.now + app.placeholder_timeout
            txn.emit(ev.PlaceholderTimerStarted(**txn.about_app(app), deadline=deadline))
        if app.in_placeholders == app.gang_total:
            lifecycle.move(txn, app, "Running")
        elif not recovered:
            lifecycle.take_slot(txn, app)


def reserve(txn: PartitionTransaction, ask: Ask, node: str) -> None:
    txn.cause = txn.emit(ev.NodeReserved(**txn.about_ask(ask, cause=ask.seq), node=node))
    lifecycle.take_slot(txn, txn.cluster.workload.apps[ask.app])


def end_reservation(txn: PartitionTransaction, ask: Ask, why: ev.ReservationEnd) -> None:
    if ask.reservation:
        txn.emit(ev.ReservationEnded(**txn.about_ask(ask), node=ask.reservation.node, why=why))
