"""When each event in the life of an application is legal."""

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import APP_TRANSITIONS, ENDED
from hoofprint.projections.invariants.legality.bounds import due_group
from hoofprint.projections.invariants.legality.rules import (
    Illegal,
    Rules,
    agree,
    app_of,
    live_app_of,
    queue_named,
    require_future,
    require_positive,
)
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App, Timer

rules = Rules()


@rules.on(ev.AppSubmitted, ev.AppRejected)
def _name_is_free(cluster: Cluster, event: ev.AppSubmitted | ev.AppRejected | ev.AppPlaced) -> None:
    if (known := cluster.workload.apps.get(event.app)) and known.live:
        raise Illegal(f"application {event.app} exists already")


@rules.on(ev.AppPlaced)
def _placed(cluster: Cluster, event: ev.AppPlaced) -> None:
    _name_is_free(cluster, event)
    require_positive(event.gang_total, or_empty=True)
    agree("the group of a new application", event.group, None)
    queue = queue_named(cluster, event.queue)
    if queue.state != "Active" or not queue.settings.leaf:
        raise Illegal(f"queue {queue.path} is Draining or a parent, and takes no application")


@rules.on(ev.AppStateChanged)
def _state_changed(cluster: Cluster, event: ev.AppStateChanged) -> None:
    app = app_of(cluster, event)
    if event.previous != app.state:
        raise Illegal(f"application {app.name} is {app.state}, not {event.previous}")
    if event.state not in APP_TRANSITIONS[app.state]:
        raise Illegal(f"no application goes from {app.state} to {event.state}")
    if event.state in ENDED:
        _require_no_asks(app)
    if event.state == "Expired":
        _require_due(event, app.state_timer)
    if event.deadline is not None:
        require_future(event, event.deadline)


@rules.on(ev.AppRemovalRequested)
def _removal_requested(cluster: Cluster, event: ev.AppRemovalRequested) -> None:
    live_app_of(cluster, event)


@rules.on(ev.AppRemoved)
def _removed(cluster: Cluster, event: ev.AppRemoved) -> None:
    app = live_app_of(cluster, event)
    agree(f"the state of {app.name}", event.state, app.state)
    _require_no_asks(app)


@rules.on(ev.SlotTaken)
def _slot_taken(cluster: Cluster, event: ev.SlotTaken) -> None:
    app = live_app_of(cluster, event)
    if app.state != "Accepted" or cluster.queues[app.queue].apps[app.name]:
        raise Illegal(f"application {app.name} is not Accepted, or has a slot already")


@rules.on(ev.AppRegrouped)
def _regrouped(cluster: Cluster, event: ev.AppRegrouped) -> None:
    app = live_app_of(cluster, event, sets_group=True)
    agree(f"the group of {app.name}", event.previous, app.group)
    agree(f"the new group of {app.name}", event.group, due_group(cluster, app))
    agree(f"the usage of {app.name}", event.resources, app.allocated)
    agree(f"whether {app.name} is listed", event.listed, app.listed)


@rules.on(ev.CompletingTimedOut)
def _completing_timed_out(cluster: Cluster, event: ev.CompletingTimedOut) -> None:
    _require_due(event, live_app_of(cluster, event).state_timer)


@rules.on(ev.PlaceholderTimerStarted)
def _timer_started(cluster: Cluster, event: ev.PlaceholderTimerStarted) -> None:
    app = live_app_of(cluster, event)
    if app.placeholder_timer or not app.in_placeholders:
        raise Illegal(f"application {app.name} has a timer already, or holds no placeholder")
    require_future(event, event.deadline)


@rules.on(ev.PlaceholderTimerFired)
def _timer_fired(cluster: Cluster, event: ev.PlaceholderTimerFired) -> None:
    _require_due(event, live_app_of(cluster, event).placeholder_timer)


@rules.on(ev.BackoffStarted)
def _backoff_started(cluster: Cluster, event: ev.BackoffStarted) -> None:
    live_app_of(cluster, event)
    require_future(event, event.at + event.period)


@rules.on(ev.BackoffEnded)
def _backoff_ended(cluster: Cluster, event: ev.BackoffEnded) -> None:
    if app_of(cluster, event).backoff is None:
        raise Illegal(f"application {event.app} is in no backoff")


def _require_no_asks(app: App) -> None:
    if app.asks:
        raise Illegal(f"application {app.name} still has ask {min(app.asks)}")


def _require_due(event: ev.AppEvent, timer: Timer | None) -> None:
    if timer is None or timer.deadline > event.at:
        raise Illegal(f"that timer of application {event.app} is not due")
