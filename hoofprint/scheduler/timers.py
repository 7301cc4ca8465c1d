"""What happens when an application's time is up."""

from typing import Literal

from domain import events as ev
from hoofprint.scheduler import lifecycle
from hoofprint.scheduler.draft import Draft
from hoofprint.scheduler.ordering import oldest_first
from hoofprint.scheduler.releases import withdraw
from projections.workload import App


def fire_app_timers(draft: Draft, name: str) -> None:
    app = draft.cluster.workload.apps[name]
    if (timer := app.placeholder_timer) and timer.deadline <= draft.now:
        draft.cause = draft.emit_app(ev.PlaceholderTimerFired, app, cause=timer.seq).seq
        _give_up_on_placeholders(draft, app)
        app = draft.cluster.workload.apps[name]
    if (timer := app.state_timer) and timer.deadline <= draft.now:
        draft.cause = timer.seq
        if not app.live:
            lifecycle.move(draft, app, "Expired")
        elif not app.in_placeholders:
            lifecycle.move(draft, app, "Completed")
        else:
            draft.cause = draft.emit_app(ev.CompletingTimedOut, app).seq
            _demand_placeholders(draft, app, "application_completing")


def _give_up_on_placeholders(draft: Draft, app: App) -> None:
    if app.state == "Accepted":
        lifecycle.move(draft, app, "Failing" if app.gang_style == "Hard" else "Resuming")
        for ask in oldest_first(draft.cluster, app.asks):
            if ask.state != "allocated":
                withdraw(draft, ask, "TIMEOUT", announce=True)
    _demand_placeholders(draft, app, "placeholder_timeout")


def _demand_placeholders(
    draft: Draft, app: App, why: Literal["placeholder_timeout", "application_completing"]
) -> None:
    for ask in oldest_first(draft.cluster, draft.cluster.apps[app.name].asks):
        if ask.placeholder and ask.state == "allocated" and not ask.releasing:
            draft.emit_ask(ev.ReleaseDemanded, ask, node=ask.node, why=why)
