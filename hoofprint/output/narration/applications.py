"""Sentences about applications."""

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import AppState
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import format_duration
from hoofprint.output.narration.phrases import one_line, tells
from hoofprint.output.text import count, listed

_STATE_MEANINGS: dict[AppState, str] = {
    "Completing": ": it has no work left",
    "Resuming": ": its gang did not gather in time, so it goes on without placeholders",
    "Failing": ": its gang did not gather in time",
    "Expired": ": it leaves the state and stays in the log",
}


@tells(ev.AppSubmitted)
def _app_submitted(event: ev.AppSubmitted) -> str:
    target = f" to {event.requested_queue}" if event.requested_queue else ""
    return listed(
        f"{event.user} submitted application {event.app}{target}",
        event.gang and f"a {event.gang.style} gang of {format_resources(event.gang.resources)}",
    )


@tells(ev.AppPlaced)
def _app_placed(event: ev.AppPlaced) -> str:
    return f"application {event.app} was placed in {event.queue} by {event.rule}"


@tells(ev.AppRejected)
def _app_rejected(event: ev.AppRejected) -> str:
    return f"application {event.app} of {event.user} was rejected: {one_line(event.reason)}"


@tells(ev.AppStateChanged)
def _app_state_changed(event: ev.AppStateChanged) -> str:
    meaning = _STATE_MEANINGS.get(event.state, "")
    return f"application {event.app} went from {event.previous} to {event.state}{meaning}"


@tells(ev.AppRemovalRequested)
def _app_removal_requested(event: ev.AppRemovalRequested) -> str:
    return f"the removal of application {event.app} was requested"


@tells(ev.AppRemoved)
def _app_removed(event: ev.AppRemoved) -> str:
    return f"application {event.app} was removed while {event.state}"


@tells(ev.SlotTaken)
def _slot_taken(event: ev.SlotTaken) -> str:
    return f"application {event.app} counts against the maxapplications of {event.queue} from now"


@tells(ev.AppRegrouped)
def _app_regrouped(event: ev.AppRegrouped) -> str:
    group = f"group {event.group}" if event.group else "no group"
    return f"application {event.app} is charged to {group} instead of {event.previous}"


@tells(ev.CompletingTimedOut)
def _completing_timed_out(event: ev.CompletingTimedOut) -> str:
    return f"application {event.app} would be Completed, but still holds placeholders"


@tells(ev.BackoffStarted)
def _backoff_started(event: ev.BackoffStarted) -> str:
    return (
        f"application {event.app} backs off after {count(event.unschedulable, 'ask')} found no "
        f"room: it is tried only every {format_duration(event.period)}"
    )


@tells(ev.BackoffEnded)
def _backoff_ended(event: ev.BackoffEnded) -> str:
    return f"application {event.app} no longer backs off"
