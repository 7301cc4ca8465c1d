"""Applications and their asks."""

from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import RETIRED, ReleaseReason
from hoofprint.domain.resources import Resources, add, fits
from hoofprint.domain.settings import lineage
from hoofprint.projections.reducer import Reducer
from hoofprint.projections.workload import App, Ask, Reservation, Series, Timer, Workload

reducer = Reducer(Workload())


def _with_app(view: Workload, app: App) -> Workload:
    return Workload(view.apps.set(app.name, app), view.asks, view.unconfirmed, view.held)


def _with_ask(view: Workload, ask: Ask) -> Workload:
    return Workload(view.apps, view.asks.set(ask.key, ask), view.unconfirmed, view.held)


def _with_both(view: Workload, app: App, ask: Ask) -> Workload:
    return Workload(
        view.apps.set(app.name, app), view.asks.set(ask.key, ask), view.unconfirmed, view.held
    )


def _with_claim(view: Workload, ask: Ask, leaf: str) -> Workload:
    """As `_with_ask`, for a change that may start, end or resize a hold on quota."""
    held = view.held
    for each, times in (view.asks[ask.key], -1), (ask, 1):
        for path in lineage(leaf) if each.holds_quota else ():
            total = add(held.get(path, {}), each.resources, times)
            held = held.set(path, total) if total else held.delete(path)
    return Workload(view.apps, view.asks.set(ask.key, ask), view.unconfirmed, held)


def _charge(
    app: App, amount: Resources, placeholder: bool, allocated: int = 0, pending: int = 0
) -> App:
    """Add `amount`, times each factor, to that total."""
    waiting = add(app.pending, amount, pending) if pending else app.pending
    if not allocated:
        return replace(app, pending=waiting)
    held, peak = add(app.allocated, amount, allocated), app.peak
    if not fits(held, peak):
        peak = (
            held
            if fits(peak, held)
            else peak | {k: n for k, n in held.items() if n > peak.get(k, 0)}
        )
    in_placeholders = (
        add(app.in_placeholders, amount, allocated) if placeholder else app.in_placeholders
    )
    return replace(
        app,
        pending=waiting,
        allocated=held,
        peak=peak,
        in_placeholders=in_placeholders,
        placeholder_timer=app.placeholder_timer if in_placeholders else None,
        group=app.group if held or app.listed else None,
    )


def _count_placeholder(app: App, ask: Ask, change: int) -> dict[str, int]:
    if ask.placeholder and ask.task_group:
        return add(app.placeholders, {ask.task_group: change})
    return app.placeholders


def _new_app(event: ev.AppPlaced | ev.AppRejected) -> App:
    age = event.cause or event.seq
    return App(event.app, age, event.at, event.user, "", "New", {}, {}, {}, {}, {}, {})


@reducer.on(ev.AppPlaced)
def _placed(view: Workload, event: ev.AppPlaced) -> Workload:
    app = replace(
        _new_app(event),
        queue=event.queue,
        groups=event.groups,
        gang_total=event.gang_total,
        gang_style=event.gang_style,
        placeholder_timeout=event.placeholder_timeout,
    )
    return _with_app(view, app)


@reducer.on(ev.AppRejected)
def _rejected(view: Workload, event: ev.AppRejected) -> Workload:
    timer = Timer(event.seq, event.deadline)
    app = replace(_new_app(event), state="Rejected", rejection=event.reason, state_timer=timer)
    return _with_app(view, app)


@reducer.on(ev.AppRemoved)
def _removed(view: Workload, event: ev.AppEvent) -> Workload:
    return Workload(view.apps.delete(event.app), view.asks, view.unconfirmed, view.held)


@reducer.on(ev.AppStateChanged)
def _state_changed(view: Workload, event: ev.AppStateChanged) -> Workload:
    if event.state == "Expired":
        return _removed(view, event)
    timer = None if event.deadline is None else Timer(event.seq, event.deadline)
    app = view.apps[event.app]
    if event.state in RETIRED:
        group = app.group if app.allocated else None
        app = replace(app, state=event.state, state_timer=timer, listed=False, group=group)
    else:
        app = replace(app, state=event.state, state_timer=timer)
    return _with_app(view, app)


@reducer.on(ev.AppRegrouped)
def _regrouped(view: Workload, event: ev.AppRegrouped) -> Workload:
    return _with_app(view, replace(view.apps[event.app], group=event.group))


@reducer.on(ev.CompletingTimedOut)
def _completing_timed_out(view: Workload, event: ev.CompletingTimedOut) -> Workload:
    return _with_app(view, replace(view.apps[event.app], state_timer=None))


@reducer.on(ev.PlaceholderTimerStarted)
def _timer_started(view: Workload, event: ev.PlaceholderTimerStarted) -> Workload:
    timer = Timer(event.seq, event.deadline)
    return _with_app(view, replace(view.apps[event.app], placeholder_timer=timer))


@reducer.on(ev.PlaceholderTimerFired)
def _timer_fired(view: Workload, event: ev.PlaceholderTimerFired) -> Workload:
    return _with_app(view, replace(view.apps[event.app], placeholder_timer=None))


@reducer.on(ev.BackoffStarted)
def _backoff_started(view: Workload, event: ev.BackoffStarted) -> Workload:
    return _with_app(view, replace(view.apps[event.app], backoff=Series(event.at, event.period)))


@reducer.on(ev.BackoffEnded)
def _backoff_ended(view: Workload, event: ev.BackoffEnded) -> Workload:
    return _with_app(view, replace(view.apps[event.app], backoff=None))


@reducer.on(ev.AskAdded)
def _ask_added(view: Workload, event: ev.AskAdded) -> Workload:
    ask = Ask(
        key=event.key,
        app=event.app,
        seq=event.seq,
        at=event.at,
        resources=event.resources,
        priority=event.priority,
        task_group=event.task_group,
        placeholder=event.placeholder,
        constraints=event.constraints,
        allow_preempt_self=event.allow_preempt_self,
        allow_preempt_other=event.allow_preempt_other,
        originator=event.originator,
        details=event.details,
    )
    app = _charge(view.apps[ask.app], ask.resources, ask.placeholder, pending=1)
    app = replace(
        app, asks=app.asks.set(ask.key, None), placeholders=_count_placeholder(app, ask, 1)
    )
    return _with_both(view, app, ask)


@reducer.on(ev.AskResized)
def _resized(view: Workload, event: ev.AskResized) -> Workload:
    app = _charge(
        view.apps[event.app],
        event.growth,
        event.placeholder,
        allocated=event.state == "allocated",
        pending=event.state == "pending",
    )
    resized = replace(view.asks[event.key], resources=event.resources)
    return _with_claim(_with_app(view, app), resized, event.queue)


def _start(view: Workload, app: App, event: ev.AskAllocated | ev.SwapCompleted) -> Workload:
    if not app.listed:
        app = replace(app, listed=True, group=event.group)
    ask = replace(
        view.asks[event.key],
        state="allocated",
        node=event.node,
        allocated_at=event.at,
        partner=None,
        attempts=None,
    )
    return _with_both(view, app, ask)


@reducer.on(ev.AskAllocated)
def _allocated(view: Workload, event: ev.AskAllocated) -> Workload:
    app = _charge(view.apps[event.app], event.resources, event.placeholder, allocated=1, pending=-1)
    return _start(view, app, event)


def _end(view: Workload, app: App, key: str) -> Workload:
    placeholders = _count_placeholder(app, view.asks[key], -1)
    app = replace(app, asks=app.asks.delete(key), placeholders=placeholders)
    unconfirmed = view.unconfirmed.delete(key) if key in view.unconfirmed else view.unconfirmed
    return Workload(view.apps.set(app.name, app), view.asks.delete(key), unconfirmed, view.held)


@reducer.on(ev.AskWithdrawn)
def _withdrawn(view: Workload, event: ev.AskWithdrawn) -> Workload:
    app = _charge(view.apps[event.app], event.resources, event.placeholder, pending=-1)
    return _end(view, app, event.key)


@reducer.on(ev.AllocationReleased)
def _released(view: Workload, event: ev.AllocationReleased) -> Workload:
    app = _charge(view.apps[event.app], event.resources, event.placeholder, allocated=-1)
    if event.ends_ask:
        return _end(view, app, event.key)
    ask = replace(view.asks[event.key], state="pending", node=None, allocated_at=None, spared=None)
    return _with_both(view, _charge(app, event.resources, event.placeholder, pending=1), ask)


@reducer.on(ev.UnbindRequested)
def _unbind_requested(view: Workload, event: ev.UnbindRequested) -> Workload:
    ask = view.asks[event.key]
    return _with_ask(view, replace(ask, unbinds=ask.unbinds + 1, not_before=event.not_before))


def _await_release(view: Workload, ask: Ask, reason: ReleaseReason, seq: int) -> Workload:
    asks = view.asks.set(ask.key, replace(ask, releasing=reason))
    return Workload(view.apps, asks, view.unconfirmed.set(ask.key, seq), view.held)


@reducer.on(ev.ReleaseDemanded)
def _release_demanded(view: Workload, event: ev.ReleaseDemanded) -> Workload:
    return _await_release(view, view.asks[event.key], "TIMEOUT", event.seq)


@reducer.on(ev.VictimMarked)
def _victim_marked(view: Workload, event: ev.VictimMarked) -> Workload:
    victim = view.asks[event.key]
    if event.preemptor:
        preemptor = view.asks[event.preemptor.key]
        victims = (*preemptor.victims, victim.key)
        preemptor = replace(preemptor, victims=victims, attempts=None)
        view = _with_claim(view, preemptor, event.preemptor.queue)
        victim = replace(victim, preempted_by=preemptor.key)
    return _await_release(view, victim, "PREEMPTED_BY_SCHEDULER", event.seq)


@reducer.on(ev.VictimSpared)
def _victim_spared(view: Workload, event: ev.VictimSpared) -> Workload:
    if event.preemptor_key is not None:
        preemptor = replace(view.asks[event.preemptor_key], victims=())
        view = _with_claim(view, preemptor, view.apps[preemptor.app].queue)
    timer = Timer(event.seq, event.until)
    ask = replace(view.asks[event.key], releasing=None, preempted_by=None, spared=timer)
    return replace(_with_ask(view, ask), unconfirmed=view.unconfirmed.delete(ask.key))


@reducer.on(ev.SpareEnded)
def _spare_ended(view: Workload, event: ev.SpareEnded) -> Workload:
    return _with_ask(view, replace(view.asks[event.key], spared=None))


@reducer.on(ev.SwapStarted)
def _swap_started(view: Workload, event: ev.SwapStarted) -> Workload:
    placeholder = replace(view.asks[event.placeholder_key], partner=event.key)
    view = _await_release(view, placeholder, "PLACEHOLDER_REPLACED", event.seq)
    app = _charge(view.apps[event.app], event.resources, event.placeholder, pending=-1)
    ask = replace(view.asks[event.key], state="replacing", node=event.node, partner=placeholder.key)
    return _with_both(view, replace(app, replacing=app.replacing + 1), ask)


@reducer.on(ev.SwapCompleted)
def _swap_completed(view: Workload, event: ev.SwapCompleted) -> Workload:
    app = _charge(view.apps[event.app], event.resources, event.placeholder, allocated=1)
    return _start(view, replace(app, replacing=app.replacing - 1), event)


@reducer.on(ev.SwapUndone)
def _swap_undone(view: Workload, event: ev.SwapUndone) -> Workload:
    view = _with_ask(view, replace(view.asks[event.placeholder_key], partner=None))
    app = _charge(view.apps[event.app], event.resources, event.placeholder, pending=1)
    ask = replace(view.asks[event.key], state="pending", node=None, partner=None)
    return _with_both(view, replace(app, replacing=app.replacing - 1), ask)


@reducer.on(ev.NodeReserved)
def _reserved(view: Workload, event: ev.NodeReserved) -> Workload:
    reservation = Reservation(event.seq, event.at, event.node)
    return _with_claim(view, replace(view.asks[event.key], reservation=reservation), event.queue)


@reducer.on(ev.ReservationEnded)
def _unreserved(view: Workload, event: ev.ReservationEnded) -> Workload:
    return _with_claim(view, replace(view.asks[event.key], reservation=None), event.queue)


@reducer.on(ev.AttemptsStarted)
def _attempts_started(view: Workload, event: ev.AttemptsStarted) -> Workload:
    attempts = Series(event.since, event.period)
    return _with_ask(view, replace(view.asks[event.key], attempts=attempts))


@reducer.on(ev.AttemptsEnded)
def _attempts_ended(view: Workload, event: ev.AttemptsEnded) -> Workload:
    ask = replace(view.asks[event.key], attempts=None, next_attempt=event.not_before)
    return _with_ask(view, ask)


@reducer.on(ev.StopReported)
def _stop_reported(view: Workload, event: ev.StopReported) -> Workload:
    ask = view.asks.get(event.key)
    return (
        _with_ask(view, replace(ask, stopping=True)) if ask and ask.state == "allocated" else view
    )


@reducer.on(ev.AskAmended)
def _amended(view: Workload, event: ev.AskAmended) -> Workload:
    ask = view.asks[event.key]
    if event.facts is not None:
        ask = replace(ask, constraints=replace(ask.constraints, facts=event.facts))
    return _with_ask(view, ask if event.message is None else replace(ask, message=event.message))
