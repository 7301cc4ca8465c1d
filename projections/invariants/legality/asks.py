"""When each event in the life of an ask is legal."""

from hoofprint.domain import events as ev
from hoofprint.projections.invariants.legality.bounds import (
    due_group,
    require_headroom,
    require_room,
    require_unheld_quota,
)
from hoofprint.projections.invariants.legality.filters import (
    require_facts,
    require_peaceful,
    require_suitable,
)
from hoofprint.projections.invariants.legality.rules import (
    Illegal,
    Rules,
    agree,
    app_of,
    ask_named,
    ask_of,
    live_app_of,
    node_named,
    require_future,
    require_positive,
)
from hoofprint.projections.invariants.legality.victims import require_fair_victim
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask

rules = Rules()


@rules.on(ev.AskAdded)
def _added(cluster: Cluster, event: ev.AskAdded) -> None:
    live_app_of(cluster, event)
    require_positive(event.resources)
    if event.key in cluster.workload.asks or event.key in cluster.partition.foreign:
        raise Illegal(f"key {event.key} is in use")
    if event.placeholder and not event.task_group:
        raise Illegal("a placeholder needs a task group")


@rules.on(ev.AskResized)
def _resized(cluster: Cluster, event: ev.AskResized) -> None:
    app_of(cluster, event)
    require_positive(event.resources)
    ask = ask_named(cluster, event.key, event.app, event.state)
    agree(f"the size of {ask.key}", event.previous, ask.resources)
    agree(f"whether {ask.key} is a placeholder", event.placeholder, ask.placeholder)
    agree(f"whether {ask.key} is a victim", event.victim, ask.victim)
    charged = ask.node is not None and ask.key in cluster.nodes[ask.node].asks
    agree(f"the node charged for {ask.key}", event.node, ask.node if charged else None)


@rules.on(ev.AskAmended)
def _amended(cluster: Cluster, event: ev.AskAmended) -> None:
    ask_of(cluster, event, None)
    if event.facts:
        require_facts(cluster, event.key)


def _unreserved(cluster: Cluster, event: ev.AskEvent, *, sets_group: bool = False) -> Ask:
    ask = ask_of(cluster, event, "pending", sets_group=sets_group)
    if ask.reservation:
        raise Illegal(f"ask {ask.key} still has a reservation on {ask.reservation.node}")
    return ask


@rules.on(ev.AskWithdrawn)
def _withdrawn(cluster: Cluster, event: ev.AskWithdrawn) -> None:
    _unreserved(cluster, event)


@rules.on(ev.AskAllocated)
def _allocated(cluster: Cluster, event: ev.AskAllocated) -> None:
    ask = _unreserved(cluster, event, sets_group=True)
    app, node = cluster.workload.apps[ask.app], node_named(cluster, event.node)
    group = app.group if app.group_is_fixed else due_group(cluster, app)
    agree("the group to charge", event.group, group)
    if not event.recovered:
        require_suitable(node, ask, event.at)
        if ask.constraints.facts:
            require_peaceful(cluster, node, ask.key)
        require_room(node, ask)
        require_headroom(cluster, app, group, ask.resources)
        if event.rules >= 2 and cluster.workload.held and not ask.victims:
            require_unheld_quota(cluster, app, ask.resources)


def _held(cluster: Cluster, event: ev.AskEvent, node: str) -> Ask:
    ask = ask_of(cluster, event, "allocated")
    if node != ask.node:
        raise Illegal(f"ask {ask.key} is on node {ask.node}, not on {node}")
    return ask


@rules.on(ev.AllocationReleased)
def _released(cluster: Cluster, event: ev.AllocationReleased) -> None:
    agree("whether it was a victim", event.victim, _held(cluster, event, event.node).victim)


def _require_staying(ask: Ask) -> None:
    if ask.releasing:
        raise Illegal(f"ask {ask.key} is marked for release already, as {ask.releasing}")


@rules.on(ev.ReleaseDemanded)
def _release_demanded(cluster: Cluster, event: ev.ReleaseDemanded) -> None:
    _require_staying(_held(cluster, event, event.node))
    if not event.placeholder:
        raise Illegal(f"ask {event.key} is no placeholder")


@rules.on(ev.VictimMarked)
def _victim_marked(cluster: Cluster, event: ev.VictimMarked) -> None:
    victim = _held(cluster, event, event.node)
    _require_staying(victim)
    agree(f"the priority of {victim.key}", event.priority, victim.priority)
    agree("the victim's queue", event.donor.queue, event.queue)
    if event.kind == "observed":  # another scheduler's rules chose it
        if event.preemptor:
            _describes_preemptor(cluster, event, event.preemptor, None)
        return
    if victim.stopping:
        raise Illegal(f"ask {victim.key} is stopping already")
    if victim.spared:
        raise Illegal(f"ask {victim.key} has been spared")
    if victim.required_node is not None:
        raise Illegal(f"ask {victim.key} requires its node, and is never a victim")
    if (event.kind == "quota") != (event.preemptor is None):
        raise Illegal("a preemption has a preemptor, unless it is for a quota")
    if event.preemptor:
        _check_preemptor(cluster, event, event.preemptor)
    elif not f"{event.queue}.".startswith(f"{event.claimant.queue}."):
        raise Illegal(f"the victim is outside {event.claimant.queue}, whose quota is enforced")


def _describes_preemptor(
    cluster: Cluster, event: ev.VictimMarked, said: ev.Preemptor, state: str | None
) -> Ask:
    ask = ask_named(cluster, said.key, said.app, state)
    app = cluster.workload.apps[ask.app]
    agree("the preemptor's user", said.user, app.user)
    agree("the preemptor's queue", said.queue, app.queue)
    agree("the preemptor's priority", said.priority, ask.priority)
    agree("the preemptor's size", said.resources, ask.resources)
    agree("the claiming queue", event.claimant.queue, app.queue)
    return ask


def _check_preemptor(cluster: Cluster, event: ev.VictimMarked, said: ev.Preemptor) -> None:
    ask = _describes_preemptor(cluster, event, said, "pending")
    if event.kind == "required_node":
        agree(f"the node that {ask.key} requires", event.node, ask.required_node)
        if event.priority > ask.priority:
            raise Illegal(f"the victim has a higher priority than {ask.key}")
    elif event.queue == said.queue or not ask.allow_preempt_other:
        raise Illegal(f"ask {ask.key} may not preempt, or not in its own queue")
    else:
        require_fair_victim(cluster, ask, cluster.asks[event.key])


@rules.on(ev.VictimSpared)
def _victim_spared(cluster: Cluster, event: ev.VictimSpared) -> None:
    victim = _held(cluster, event, event.node)
    if not victim.victim or victim.stopping:
        raise Illegal(f"ask {victim.key} is no victim, or is stopping")
    if event.preemptor_key is not None:
        agree(f"the preemptor of {victim.key}", event.preemptor_key, victim.preempted_by)
        if event.preemptor_key not in cluster.asks:
            raise Illegal(f"there is no ask {event.preemptor_key}")
    require_future(event, event.until)


@rules.on(ev.SpareEnded)
def _spare_ended(cluster: Cluster, event: ev.SpareEnded) -> None:
    timer = _held(cluster, event, event.node).spared
    if timer is None or event.at < timer.deadline:
        raise Illegal(f"ask {event.key} is not spared, or its time is not up")


@rules.on(ev.UnbindRequested)
def _unbind_requested(cluster: Cluster, event: ev.UnbindRequested) -> None:
    _require_staying(_held(cluster, event, event.node))
    require_future(event, event.not_before)


@rules.on(ev.NodeReserved)
def _reserved(cluster: Cluster, event: ev.NodeReserved) -> None:
    require_suitable(node_named(cluster, event.node), _unreserved(cluster, event), event.at)


@rules.on(ev.ReservationEnded)
def _reservation_ended(cluster: Cluster, event: ev.ReservationEnded) -> None:
    reservation = ask_of(cluster, event, "pending").reservation
    if reservation is None or reservation.node != event.node:
        raise Illegal(f"ask {event.key} has no reservation on {event.node}")


@rules.on(ev.AttemptsStarted)
def _attempts_started(cluster: Cluster, event: ev.AttemptsStarted) -> None:
    if ask_of(cluster, event, "pending").attempts or event.since > event.at:
        raise Illegal(f"the attempts of ask {event.key} have started already, or not yet")
    require_future(event, event.at + event.period)


@rules.on(ev.AttemptsEnded)
def _attempts_ended(cluster: Cluster, event: ev.AttemptsEnded) -> None:
    if ask_of(cluster, event, None).attempts is None:
        raise Illegal(f"ask {event.key} makes no attempts")


def _placeholder_of(cluster: Cluster, event: ev.SwapEvent) -> Ask:
    placeholder = ask_named(cluster, event.placeholder_key, event.app, "allocated")
    agree(f"the node of {placeholder.key}", event.placeholder_node, placeholder.node)
    return placeholder


@rules.on(ev.SwapStarted)
def _swap_started(cluster: Cluster, event: ev.SwapStarted) -> None:
    ask, placeholder = _unreserved(cluster, event), _placeholder_of(cluster, event)
    _require_staying(placeholder)
    if ask.placeholder or not placeholder.placeholder or ask.task_group != placeholder.task_group:
        raise Illegal(f"{placeholder.key} is no placeholder for {ask.key}")
    if any(n > placeholder.resources.get(kind, 0) for kind, n in ask.resources.items()):
        raise Illegal(f"ask {ask.key} is larger than its placeholder {placeholder.key}")
    node = node_named(cluster, event.node)
    require_suitable(node, ask, event.at)
    if ask.constraints.facts:
        require_peaceful(cluster, node, ask.key, ignoring=placeholder.key)
    if event.moves:
        require_room(node, ask)


def _replacing(cluster: Cluster, event: ev.SwapEvent, *, sets_group: bool = False) -> None:
    ask = ask_of(cluster, event, "replacing", sets_group=sets_group)
    agree(f"the node of {ask.key}", event.node, ask.node)
    agree(f"the placeholder of {ask.key}", event.placeholder_key, ask.partner)


@rules.on(ev.SwapUndone)
def _swap_undone(cluster: Cluster, event: ev.SwapUndone) -> None:
    _replacing(cluster, event)
    _placeholder_of(cluster, event)


@rules.on(ev.SwapCompleted)
def _swap_completed(cluster: Cluster, event: ev.SwapCompleted) -> None:
    # If the placeholder was all that the application held, its group has just lapsed.
    app = app_of(cluster, event, sets_group=True)
    _replacing(cluster, event, sets_group=not app.group_is_fixed)
    if event.placeholder_key in cluster.workload.asks:
        raise Illegal(f"placeholder {event.placeholder_key} has not been released")
    agree("whether the swap moves", event.moves, event.key in cluster.nodes[event.node].asks)
