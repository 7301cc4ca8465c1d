"""When an application changes state."""

from dataclasses import dataclass

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import APP_TRANSITIONS, ENDED, AppState
from hoofprint.domain.time import DAY, SECOND
from hoofprint.projections.workload import App
from hoofprint.scheduler.limits import needs_queue_slot
from hoofprint.scheduler.transaction import PartitionTransaction

COMPLETING_TIMEOUT = 30 * SECOND
EXPIRY = 3 * DAY
_TIMEOUTS: dict[AppState, int] = {
    "Completing": COMPLETING_TIMEOUT,
    "Completed": EXPIRY,
    "Failed": EXPIRY,
}


def move(txn: PartitionTransaction, app: App, state: AppState) -> None:
    assert state in APP_TRANSITIONS[app.state], (app.state, state)
    deadline = txn.now + _TIMEOUTS[state] if state in _TIMEOUTS else None
    txn.emit(
        ev.AppStateChanged(**txn.about_app(app), previous=app.state, state=state, deadline=deadline)
    )
    if state in ENDED and app.live:
        txn.vacated.add(app.queue)


def take_slot(txn: PartitionTransaction, app: App) -> None:
    if needs_queue_slot(txn.cluster, app):
        txn.emit(ev.SlotTaken(**txn.about_app(app)))


def after_real_allocation(txn: PartitionTransaction, name: str) -> None:
    app = txn.cluster.workload.apps[name]
    if app.state in ("Accepted", "Resuming"):
        move(txn, app, "Running")


@dataclass(slots=True)
class Losses:
    """What one command took from an application. Its state changes once, for all of it."""

    real: bool = False
    placeholder: bool = False
    waiting: bool = False


def after_losses(txn: PartitionTransaction, name: str, lost: Losses) -> None:
    app = txn.cluster.workload.apps[name]
    if state := _state_after(app, lost):
        move(txn, app, state)


def _state_after(app: App, lost: Losses) -> AppState | None:
    lost_last_placeholder = lost.placeholder and not app.in_placeholders
    if lost_last_placeholder:
        if app.state == "Failing":
            return "Failed"
        if app.state == "Resuming":
            return "Accepted"
        if app.state == "Completing":
            return "Completed"
    if app.state not in ("Accepted", "Running"):
        return None
    no_work_left = not (app.pending or app.replacing) and app.allocated == app.in_placeholders
    if (lost.real and no_work_left) or ((lost.waiting or lost_last_placeholder) and not app.asks):
        return "Completing"
    return None
