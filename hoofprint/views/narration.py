"""Each event in one sentence."""

from collections.abc import Callable
from typing import Any, TypeVar

from domain import events as ev
from domain.lifecycle import AppState, ReleaseReason
from domain.quantities import format_resources
from domain.resources import Resources
from domain.time import format_duration, format_instant
from hoofprint.views.text import count, plain

E = TypeVar("E", bound=ev.Event)
_SENTENCES: dict[type[ev.Event], Callable[[Any], str]] = {}

_RELEASE_REASONS: dict[ReleaseReason, str] = {
    "STOPPED_BY_RM": "stopped",
    "TIMEOUT": "timed out",
    "PREEMPTED_BY_SCHEDULER": "preempted",
    "PLACEHOLDER_REPLACED": "replaced",
}
_STATE_MEANINGS: dict[AppState, str] = {
    "Completing": ": it has no work left",
    "Resuming": ": its gang did not gather in time, so it goes on without placeholders",
    "Failing": ": its gang did not gather in time",
    "Expired": ": it leaves the state and stays in the log",
}
_DEMAND_REASONS = {
    "placeholder_timeout": "it was not replaced in time",
    "application_completing": "its application has no work left",
    "too_small": "it is too small for the real ask",
}
_RESERVATION_ENDS: dict[ev.ReservationEnd, str] = {
    "allocated": "it got room",
    "swapped": "it takes a placeholder's room",
    "ask_ended": "the ask ended",
    "node_removed": "the node is being removed",
    "node_cordoned": "the node was cordoned",
    "node_too_small": "the node is too small for it now",
    "node_required": "another ask requires that node",
    "timed_out": "it went too long without headroom",
    "displaced": "a preemptor took the node",
    "moved": "it preempted, and reserves where its victims are",
}
_UNDO_REASONS = {
    "node_removed": "the node is being removed",
    "ask_ended": "the ask ended",
    "outgrown": "it is larger than the placeholder now",
}


def describe(event: ev.Event) -> str:
    """One line without its time, its actor or a full stop. It is safe for a terminal."""
    return plain(_SENTENCES[type(event)](event))


def _tells(kind: type[E]) -> Callable[[Callable[[E], str]], Callable[[E], str]]:
    return lambda sentence: _SENTENCES.setdefault(kind, sentence)


def _ask(event: ev.AskEvent) -> str:
    return f"{'placeholder' if event.placeholder else 'ask'} {event.key} of {event.app}"


def _bound(amount: Resources | None) -> str:
    return format_resources(amount) if amount else "none"


def _listed(*parts: object) -> str:
    """The parts that apply."""
    return ", ".join(str(part) for part in parts if part)


def _one_line(reason: str) -> str:
    return reason.replace("\n", "; ")


# Commands, configuration and queues


@_tells(ev.CommandRejected)
def _command_rejected(event: ev.CommandRejected) -> str:
    names = (event.command.get(field) for field in ("op", "key", "app", "node"))
    command = " ".join(str(name) for name in names if name is not None)
    return f"command '{command}' was rejected: {_one_line(event.reason)}"


@_tells(ev.Ticked)
def _ticked(_: ev.Ticked) -> str:
    return "time moved on"


@_tells(ev.Configured)
def _configured(event: ev.Configured) -> str:
    sizes = (
        f"partition {n} has {count(len(p.queues), 'queue')}" for n, p in event.partitions.items()
    )
    return f"the configuration was set: {_listed(*sizes)}"


@_tells(ev.PartitionRemoved)
def _partition_removed(event: ev.PartitionRemoved) -> str:
    return f"partition {event.partition} was removed"


@_tells(ev.QueueCreated)
def _queue_created(event: ev.QueueCreated) -> str:
    maximum = event.settings.max and f"with max {format_resources(event.settings.max)}"
    return _listed(f"dynamic queue {event.queue} was created", maximum)


@_tells(ev.QueueQuotaTagged)
def _queue_tagged(event: ev.QueueQuotaTagged) -> str:
    return _listed(
        f"an application's tags gave queue {event.queue} max {_bound(event.max)}",
        f"guarantee {_bound(event.guaranteed)}",
        event.max_applications and f"at most {count(event.max_applications, 'application')}",
    )


@_tells(ev.QueueDraining)
def _queue_draining(event: ev.QueueDraining) -> str:
    return f"queue {event.queue} is Draining: the configuration no longer has it"


@_tells(ev.QueueRemoved)
def _queue_removed(event: ev.QueueRemoved) -> str:
    return f"queue {event.queue} was empty, and was removed"


# Nodes


@_tells(ev.NodeAdded)
def _node_added(event: ev.NodeAdded) -> str:
    added = f"node {event.node} joined with {format_resources(event.resources)}"
    return _listed(added, not event.schedulable and "cordoned")


@_tells(ev.NodeUpdated)
def _node_updated(event: ev.NodeUpdated) -> str:
    changes = []
    if event.resources is not None and event.growth:
        sizes = format_resources(event.previous), format_resources(event.resources)
        changes.append("resized from {} to {}".format(*sizes))
    if event.schedulable is not None:
        changes.append("opened for scheduling" if event.schedulable else "cordoned")
    return f"node {event.node} was {' and '.join(changes) or 'reported unchanged'}"


@_tells(ev.NodeRemovalRequested)
def _node_removal_requested(event: ev.NodeRemovalRequested) -> str:
    return f"the removal of node {event.node} was requested"


@_tells(ev.NodeRemoved)
def _node_removed(event: ev.NodeRemoved) -> str:
    return f"node {event.node} left with its {format_resources(event.resources)}"


@_tells(ev.ForeignAllocated)
def _foreign_allocated(event: ev.ForeignAllocated) -> str:
    return _listed(
        f"foreign allocation {event.key} holds {format_resources(event.resources)} on {event.node}",
        event.previous and f"instead of {format_resources(event.previous)}",
    )


@_tells(ev.ForeignReleased)
def _foreign_released(event: ev.ForeignReleased) -> str:
    amount = format_resources(event.resources)
    return f"foreign allocation {event.key} freed {amount} on {event.node}"


# Applications


@_tells(ev.AppSubmitted)
def _app_submitted(event: ev.AppSubmitted) -> str:
    target = f" to {event.requested_queue}" if event.requested_queue else ""
    return _listed(
        f"{event.user} submitted application {event.app}{target}",
        event.gang and f"a {event.gang.style} gang of {format_resources(event.gang.resources)}",
    )


@_tells(ev.AppPlaced)
def _app_placed(event: ev.AppPlaced) -> str:
    return f"application {event.app} was placed in {event.queue} by {event.rule}"


@_tells(ev.AppRejected)
def _app_rejected(event: ev.AppRejected) -> str:
    return f"application {event.app} of {event.user} was rejected: {_one_line(event.reason)}"


@_tells(ev.AppStateChanged)
def _app_state_changed(event: ev.AppStateChanged) -> str:
    meaning = _STATE_MEANINGS.get(event.state, "")
    return f"application {event.app} went from {event.previous} to {event.state}{meaning}"


@_tells(ev.AppRemovalRequested)
def _app_removal_requested(event: ev.AppRemovalRequested) -> str:
    return f"the removal of application {event.app} was requested"


@_tells(ev.AppRemoved)
def _app_removed(event: ev.AppRemoved) -> str:
    return f"application {event.app} was removed while {event.state}"


@_tells(ev.SlotTaken)
def _slot_taken(event: ev.SlotTaken) -> str:
    return f"application {event.app} counts against the maxapplications of {event.queue} from now"


@_tells(ev.AppRegrouped)
def _app_regrouped(event: ev.AppRegrouped) -> str:
    group = f"group {event.group}" if event.group else "no group"
    return f"application {event.app} is charged to {group} instead of {event.previous}"


@_tells(ev.CompletingTimedOut)
def _completing_timed_out(event: ev.CompletingTimedOut) -> str:
    return f"application {event.app} would be Completed, but still holds placeholders"


@_tells(ev.BackoffStarted)
def _backoff_started(event: ev.BackoffStarted) -> str:
    return (
        f"application {event.app} backs off after {count(event.unschedulable, 'ask')} found no "
        f"room: it is tried only every {format_duration(event.period)}"
    )


@_tells(ev.BackoffEnded)
def _backoff_ended(event: ev.BackoffEnded) -> str:
    return f"application {event.app} no longer backs off"


# Asks


@_tells(ev.AskAdded)
def _ask_added(event: ev.AskAdded) -> str:
    labels = (f"{name}={'|'.join(values)}" for name, values in (event.node_selector or {}).items())
    return _listed(
        f"{_ask(event)} wants {format_resources(event.resources)}",
        event.priority and f"at priority {event.priority}",
        event.task_group and f"in task group {event.task_group}",
        event.required_node and f"only on {event.required_node}",
        event.node_selector and f"on a node with {' '.join(labels)}",
        event.reported_node and f"and runs on {event.reported_node} already",
    )


@_tells(ev.AskResized)
def _ask_resized(event: ev.AskResized) -> str:
    previous, size = format_resources(event.previous), format_resources(event.resources)
    change = f"resized from {previous} to {size}" if event.growth else f"sent again for {size}"
    return _listed(
        f"{_ask(event)} was {change}",
        event.reported_node and f"and is said to run on {event.reported_node}",
    )


@_tells(ev.AskAllocated)
def _ask_allocated(event: ev.AskAllocated) -> str:
    verb = "was recovered with" if event.recovered else "got"
    return f"{_ask(event)} {verb} {format_resources(event.resources)} on {event.node}"


@_tells(ev.NodeReserved)
def _node_reserved(event: ev.NodeReserved) -> str:
    return f"{_ask(event)} reserved {event.node}, to wait there for {format_resources(event.resources)}"


@_tells(ev.ReservationEnded)
def _reservation_ended(event: ev.ReservationEnded) -> str:
    return f"{_ask(event)} no longer reserves {event.node}: {_RESERVATION_ENDS[event.why]}"


@_tells(ev.ReleaseReceived)
def _release_received(event: ev.ReleaseReceived) -> str:
    if event.app is None:
        what = f"foreign allocation {event.key}" if event.key else "nothing"
    else:
        what = f"{event.key or 'every ask'} of {event.app}"
    return f"the end of {what} was reported ({_RELEASE_REASONS[event.reason]})"


@_tells(ev.ConfirmReceived)
def _confirm_received(event: ev.ConfirmReceived) -> str:
    what = f"the release of {event.key}" if event.key else "every outstanding release"
    return f"{what} was confirmed"


@_tells(ev.AskWithdrawn)
def _ask_withdrawn(event: ev.AskWithdrawn) -> str:
    return f"{_ask(event)} ended without having run ({_RELEASE_REASONS[event.reason]})"


@_tells(ev.AllocationReleased)
def _allocation_released(event: ev.AllocationReleased) -> str:
    reason = _RELEASE_REASONS[event.reason]
    if event.victim and event.reason != "PREEMPTED_BY_SCHEDULER":
        reason += ", while marked for preemption"
    return f"{_ask(event)} freed {format_resources(event.resources)} on {event.node} ({reason})"


# Gangs


@_tells(ev.PlaceholderTimerStarted)
def _placeholder_timer_started(event: ev.PlaceholderTimerStarted) -> str:
    timeout = format_duration(event.deadline - event.at)
    return f"the placeholders of {event.app} time out in {timeout}, at {format_instant(event.deadline)}"


@_tells(ev.PlaceholderTimerFired)
def _placeholder_timer_fired(event: ev.PlaceholderTimerFired) -> str:
    return f"the placeholders of {event.app} timed out"


@_tells(ev.ReleaseDemanded)
def _release_demanded(event: ev.ReleaseDemanded) -> str:
    return f"{_ask(event)} must leave {event.node}: {_DEMAND_REASONS[event.why]}"


def _swap(event: ev.SwapEvent) -> str:
    if event.moves:
        return f"placeholder {event.placeholder_key}, from {event.placeholder_node} to {event.node}"
    return f"placeholder {event.placeholder_key} on {event.node}"


@_tells(ev.SwapStarted)
def _swap_started(event: ev.SwapStarted) -> str:
    return f"{_ask(event)} will replace {_swap(event)}, once that release is confirmed"


@_tells(ev.SwapCompleted)
def _swap_completed(event: ev.SwapCompleted) -> str:
    return f"{_ask(event)} got {format_resources(event.resources)} by replacing {_swap(event)}"


@_tells(ev.SwapUndone)
def _swap_undone(event: ev.SwapUndone) -> str:
    return f"{_ask(event)} will not replace {_swap(event)}: {_UNDO_REASONS[event.why]}"


# Preemption


@_tells(ev.VictimMarked)
def _victim_marked(event: ev.VictimMarked) -> str:
    claimant, preemptor = event.claimant, event.preemptor
    holding = f"{claimant.queue} holds {format_resources(claimant.allocated)}"
    marked = f"{_ask(event)} on {event.node} was marked for preemption"
    if preemptor is None:
        return f"{marked}: {holding}, over its max of {_bound(claimant.max)}"
    marked += f" by {preemptor.key} of {preemptor.app}"
    if event.kind == "required_node":
        return f"{marked}, which requires that node"
    if claimant.guaranteed:
        return f"{marked}: {holding} and is guaranteed {format_resources(claimant.guaranteed)}"
    return f"{marked}: {holding} and claims the guarantee of a queue above it"


@_tells(ev.AttemptsStarted)
def _attempts_started(event: ev.AttemptsStarted) -> str:
    return f"{_ask(event)} failed to preempt, and tries again every {format_duration(event.period)}"


@_tells(ev.AttemptsEnded)
def _attempts_ended(event: ev.AttemptsEnded) -> str:
    return f"{_ask(event)} stopped its regular attempts to preempt"


@_tells(ev.QuotaTimerArmed)
def _quota_timer_armed(event: ev.QuotaTimerArmed) -> str:
    return f"queue {event.queue} is over its max: the countdown to quota preemption started"


@_tells(ev.QuotaTimerCleared)
def _quota_timer_cleared(event: ev.QuotaTimerCleared) -> str:
    return f"the countdown to quota preemption in {event.queue} was cancelled"


@_tells(ev.QuotaTimerFired)
def _quota_timer_fired(event: ev.QuotaTimerFired) -> str:
    return (
        f"the countdown to quota preemption in {event.queue} ran out: "
        f"it must give up {format_resources(event.target)}"
    )
