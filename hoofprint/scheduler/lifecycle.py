"""When an application changes state."""

from dataclasses import dataclass

from domain import events as ev
from domain.lifecycle import APP_TRANSITIONS, ENDED, AppState
from domain.time import DAY, SECOND
from hoofprint.scheduler.draft import Draft
from hoofprint.scheduler.limits import needs_queue_slot
from projections.workload import App

COMPLETING_TIMEOUT = 30 * SECOND
EXPIRY = 3 * DAY
_TIMEOUTS: dict[AppState, int] = {
    "Completing": COMPLETING_TIMEOUT,
    "Completed": EXPIRY,
    "Failed": EXPIRY,
}


def move(draft: Draft, app: App, state: AppState) -> None:
    assert state in APP_TRANSITIONS[app.state], (app.state, state)
    deadline = draft.now + _TIMEOUTS[state] if state in _TIMEOUTS else None
    draft.emit_app(ev.AppStateChanged, app, previous=app.state, state=state, deadline=deadline)
    if state in ENDED and app.live:
        draft.vacated.add(app.queue)


def take_slot(draft: Draft, app: App) -> None:
    if needs_queue_slot(draft.cluster, app):
        draft.emit_app(ev.SlotTaken, app)


def after_real_allocation(draft: Draft, name: str) -> None:
    app = draft.cluster.workload.apps[name]
    if app.state in ("Accepted", "Resuming"):
        move(draft, app, "Running")


@dataclass(slots=True)
class Losses:
    """What one command took from an application. Its state changes once, for all of it."""

    real: bool = False
    placeholder: bool = False
    waiting: bool = False


def after_losses(draft: Draft, name: str, lost: Losses) -> None:
    app = draft.cluster.workload.apps[name]
    if state := _state_after(app, lost):
        move(draft, app, state)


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
