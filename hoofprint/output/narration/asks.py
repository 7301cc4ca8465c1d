"""Sentences about asks, reservations, releases and swaps."""

from hoofprint.domain import events as ev
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import format_duration
from hoofprint.output.narration.phrases import amount_change, tells, the_ask
from hoofprint.output.text import listed
from hoofprint.output.units import format_time

_RELEASE_REASONS: dict[str, str] = {
    "STOPPED_BY_RM": "stopped",
    "TIMEOUT": "timed out",
    "PREEMPTED_BY_SCHEDULER": "preempted",
    "PLACEHOLDER_REPLACED": "replaced",
    "UNBOUND": "unbound, and pending again",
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
    "filtered": "a filter rules the node out now",
}
_UNDO_REASONS = {
    "node_removed": "the node is being removed",
    "ask_ended": "the ask ended",
    "outgrown": "it is larger than the placeholder now",
}


@tells(ev.AskAdded)
def _ask_added(event: ev.AskAdded) -> str:
    return listed(
        f"{the_ask(event)} wants {format_resources(event.resources)}",
        event.details and event.details.name and f"named {event.details.name}",
        event.priority and f"at priority {event.priority}",
        event.task_group and f"in task group {event.task_group}",
        *event.constraints.phrases(),
        event.reported_node and f"and runs on {event.reported_node} already",
    )


@tells(ev.AskResized)
def _ask_resized(event: ev.AskResized) -> str:
    if event.growth:
        change = "resized from {} to {}".format(*amount_change(event.previous, event.resources))
    else:
        change = f"sent again for {format_resources(event.resources)}"
    return listed(
        f"{the_ask(event)} was {change}",
        event.reported_node and f"and is said to run on {event.reported_node}",
    )


@tells(ev.AskAllocated)
def _ask_allocated(event: ev.AskAllocated) -> str:
    verb = "was reported to run with" if event.recovered else "got"
    return f"{the_ask(event)} {verb} {format_resources(event.resources)} on {event.node}"


@tells(ev.NodeReserved)
def _node_reserved(event: ev.NodeReserved) -> str:
    amount = format_resources(event.resources)
    return f"{the_ask(event)} reserved {event.node}, to wait there for {amount}"


@tells(ev.ReservationEnded)
def _reservation_ended(event: ev.ReservationEnded) -> str:
    return f"{the_ask(event)} no longer reserves {event.node}: {_RESERVATION_ENDS[event.why]}"


@tells(ev.ReleaseReceived)
def _release_received(event: ev.ReleaseReceived) -> str:
    if event.app is None:
        what = f"foreign allocation {event.key}" if event.key else "nothing"
    else:
        what = f"{event.key or 'every ask'} of {event.app}"
    how = listed(_RELEASE_REASONS[event.reason], event.result and f"result: {event.result}")
    return f"the end of {what} was reported ({how})"


@tells(ev.ConfirmReceived)
def _confirm_received(event: ev.ConfirmReceived) -> str:
    what = f"the release of {event.key}" if event.key else "every outstanding release"
    return f"{what} was confirmed"


@tells(ev.AskWithdrawn)
def _ask_withdrawn(event: ev.AskWithdrawn) -> str:
    return f"{the_ask(event)} ended without having run ({_RELEASE_REASONS[event.reason]})"


@tells(ev.AllocationReleased)
def _allocation_released(event: ev.AllocationReleased) -> str:
    reason = _RELEASE_REASONS[event.reason]
    if event.victim and event.reason != "PREEMPTED_BY_SCHEDULER":
        reason += ", while marked for preemption"
    return f"{the_ask(event)} freed {format_resources(event.resources)} on {event.node} ({reason})"


@tells(ev.PlaceholderTimerStarted)
def _placeholder_timer_started(event: ev.PlaceholderTimerStarted) -> str:
    timeout = format_duration(event.deadline - event.at)
    deadline = format_time(event.deadline)
    return f"the placeholders of {event.app} time out in {timeout}, at {deadline}"


@tells(ev.PlaceholderTimerFired)
def _placeholder_timer_fired(event: ev.PlaceholderTimerFired) -> str:
    return f"the placeholders of {event.app} timed out"


@tells(ev.ReleaseDemanded)
def _release_demanded(event: ev.ReleaseDemanded) -> str:
    return f"{the_ask(event)} must leave {event.node}: {_DEMAND_REASONS[event.why]}"


def _swap(event: ev.SwapEvent) -> str:
    if event.moves:
        return f"placeholder {event.placeholder_key}, from {event.placeholder_node} to {event.node}"
    return f"placeholder {event.placeholder_key} on {event.node}"


@tells(ev.SwapStarted)
def _swap_started(event: ev.SwapStarted) -> str:
    return f"{the_ask(event)} will replace {_swap(event)}, once that release is confirmed"


@tells(ev.SwapCompleted)
def _swap_completed(event: ev.SwapCompleted) -> str:
    return f"{the_ask(event)} got {format_resources(event.resources)} by replacing {_swap(event)}"


@tells(ev.SwapUndone)
def _swap_undone(event: ev.SwapUndone) -> str:
    return f"{the_ask(event)} will not replace {_swap(event)}: {_UNDO_REASONS[event.why]}"
