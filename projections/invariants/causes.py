"""What the scheduler may do only on a command, and what a command must lead to."""

from collections.abc import Callable
from typing import Any

from hoofprint.domain import events as ev

OUTCOMES: dict[type[ev.Event], tuple[type[ev.Event], ...]] = {
    ev.AppSubmitted: (ev.AppPlaced, ev.AppRejected),
    ev.AppRemovalRequested: (ev.AppRemoved,),
    ev.NodeRemovalRequested: (ev.NodeRemoved,),
    ev.UnbindRequested: (ev.AllocationReleased,),
}
"""One of these must follow such a command before the next command or the end of the batch."""


def _admits(event: ev.AppPlaced | ev.AppRejected, command: ev.Event | None) -> bool:
    return (
        type(command) is ev.AppSubmitted
        and command.app == event.app
        and command.user == event.user
        and command.seq == event.cause
    )


def _reports(event: ev.AskAllocated, command: ev.Event | None) -> bool:
    """A recovered allocation is exempt from every limit, so it must really have been reported."""
    return not event.recovered or (
        isinstance(command, ev.AskAdded | ev.AskResized)
        and (command.key, command.reported_node) == (event.key, event.node)
    )


def _reports_victim(event: ev.VictimMarked, command: ev.Event | None) -> bool:
    return event.kind != "observed" or (
        type(command) is ev.StopReported
        and (command.key, command.stop_cause) == (event.key, "preempted")
        and (event.preemptor is None or event.preemptor.key == command.preemptor_key)
    )


def _ends(event: ev.AllocationReleased, command: ev.Event | None) -> bool:
    if not event.ends_ask:
        return type(command) is ev.UnbindRequested and command.key == event.key
    if type(command) is ev.ReleaseReceived:
        same = command.app == event.app and command.reason == event.reason
        return same and command.key in (None, event.key)
    if type(command) is ev.ConfirmReceived:
        return command.key in (None, event.key) and event.reason != "STOPPED_BY_RM"
    removed = _removes_app(event, command) or _removes_node(event, command)
    return removed and event.reason == "STOPPED_BY_RM"


def _withdraws(event: ev.AskWithdrawn, command: ev.Event | None) -> bool:
    if type(command) is ev.ReleaseReceived:
        return command.app == event.app and command.key in (None, event.key)
    timed_out = type(command) is ev.PlaceholderTimerFired and command.app == event.app
    return timed_out or _removes_app(event, command)


def _ends_foreign(event: ev.ForeignReleased, command: ev.Event | None) -> bool:
    if type(command) is ev.ReleaseReceived:
        return command.app is None and command.key == event.key
    return _removes_node(event, command)


def _removes_app(event: ev.AppEvent, command: ev.Event | None) -> bool:
    return type(command) is ev.AppRemovalRequested and command.app == event.app


def _removes_node(
    event: ev.NodeRemoved | ev.AllocationReleased | ev.ForeignReleased, command: ev.Event | None
) -> bool:
    return type(command) is ev.NodeRemovalRequested and command.node == event.node


def _leaves_out(event: ev.PartitionRemoved, command: ev.Event | None) -> bool:
    return type(command) is ev.Configured and event.partition not in command.partitions


CAUSES: dict[type[ev.Event], Callable[[Any, ev.Event | None], bool]] = {
    ev.AppPlaced: _admits,
    ev.AppRejected: _admits,
    ev.AskAllocated: _reports,
    ev.VictimMarked: _reports_victim,
    ev.AllocationReleased: _ends,
    ev.AskWithdrawn: _withdraws,
    ev.ForeignReleased: _ends_foreign,
    ev.AppRemoved: _removes_app,
    ev.NodeRemoved: _removes_node,
    ev.PartitionRemoved: _leaves_out,
}
"""Whether the latest command, or placeholder timer, of its batch calls for such an event."""
