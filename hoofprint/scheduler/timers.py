"""What happens when an application's time is up."""

from typing import Literal

from hoofprint.domain import events as ev
from hoofprint.projections.workload import App
from hoofprint.scheduler import lifecycle
from hoofprint.scheduler.ordering import oldest_first
from hoofprint.scheduler.releases import withdraw
from hoofprint.scheduler.transaction import PartitionTransaction


def fire_app_timers(txn: PartitionTransaction, name: str) -> None:
    app = txn.cluster.workload.apps[name]
    if (timer := app.placeholder_timer) and timer.deadline <= txn.now:
        txn.cause = txn.emit(ev.PlaceholderTimerFired(**txn.about_app(app, cause=timer.seq)))
        _give_up_on_placeholders(txn, app)
        app = txn.cluster.workload.apps[name]
    if (timer := app.state_timer) and timer.deadline <= txn.now:
        txn.cause = timer.seq
        if not app.live:
            lifecycle.move(txn, app, "Expired")
        elif not app.in_placeholders:
            lifecycle.move(txn, app, "Completed")
        else:
            txn.cause = txn.emit(ev.CompletingTimedOut(**txn.about_app(app)))
            if not txn.observes:
                _demand_placeholders(txn, app, "application_completing")


def _give_up_on_placeholders(txn: PartitionTransaction, app: App) -> None:
    if app.state == "Accepted":
        lifecycle.move(txn, app, "Failing" if app.gang_style == "Hard" else "Resuming")
        for ask in oldest_first(txn.cluster, app.asks):
            if ask.state != "allocated":
                withdraw(txn, ask, "TIMEOUT", announce=True)
    _demand_placeholders(txn, app, "placeholder_timeout")


def _demand_placeholders(
    txn: PartitionTransaction,
    app: App,
    why: Literal["placeholder_timeout", "application_completing"],
) -> None:
    for ask in oldest_first(txn.cluster, txn.cluster.apps[app.name].asks):
        if ask.placeholder and ask.state == "allocated" and not ask.releasing:
            assert ask.node is not None
            txn.emit(ev.ReleaseDemanded(**txn.about_ask(ask), node=ask.node, why=why))
