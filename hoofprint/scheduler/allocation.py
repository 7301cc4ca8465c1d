"""Giving an ask its room, or a claim on some."""

from domain import events as ev
from hoofprint.scheduler import lifecycle
from hoofprint.scheduler.draft import Draft
from hoofprint.scheduler.limits import group_of
from projections.workload import Ask


def allocate(draft: Draft, ask: Ask, node: str, *, recovered: bool = False) -> None:
    if not recovered:
        draft.cause = ask.seq
    end_reservation(draft, ask, "allocated")
    before = draft.cluster.workload.apps[ask.app]
    group = group_of(draft.cluster, before)
    event = draft.emit_ask(ev.AskAllocated, ask, group=group, node=node, recovered=recovered)
    if before.state not in ("Accepted", "Resuming"):
        return
    draft.cause = event.seq
    if not ask.placeholder:
        lifecycle.after_real_allocation(draft, ask.app)
    elif before.state == "Accepted":
        app = draft.cluster.workload.apps[ask.app]
        if not before.in_placeholders:
            deadline = draft.now + app.placeholder_timeout
            draft.emit_app(ev.PlaceholderTimerStarted, app, deadline=deadline)
        if app.in_placeholders == app.gang_total:
            lifecycle.move(draft, app, "Running")
        elif not recovered:
            lifecycle.take_slot(draft, app)


def reserve(draft: Draft, ask: Ask, node: str) -> None:
    draft.cause = draft.emit_ask(ev.NodeReserved, ask, node=node, cause=ask.seq).seq
    lifecycle.take_slot(draft, draft.cluster.workload.apps[ask.app])


def end_reservation(draft: Draft, ask: Ask, why: ev.ReservationEnd) -> None:
    if ask.reservation:
        draft.emit_ask(ev.ReservationEnded, ask, node=ask.reservation.node, why=why)
