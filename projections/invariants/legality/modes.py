"""What may happen while a log observes or is paused."""

from hoofprint.domain import events as ev
from hoofprint.projections.state import State

_DECISIONS = frozenset(
    {
        ev.AskAllocated,
        ev.NodeReserved,
        ev.SwapStarted,
        ev.ReleaseDemanded,
        ev.VictimMarked,
        ev.AttemptsStarted,
        ev.BackoffStarted,
        ev.PlaceholderTimerFired,
        ev.QuotaTimerFired,
    }
)


def check_mode(state: State, event: ev.Event) -> str | None:
    mode = state.origin.mode
    if type(event) is ev.ModeSet:
        if state.seq and (event.mode == "observe") != (mode == "observe"):
            return "a log either observes or decides, from its first event on"
        if event.cluster and state.origin.cluster not in (None, event.cluster):
            return f"the log is that of cluster {state.origin.cluster}"
    elif type(event) is ev.GapReported and event.until < event.at:
        return "the gap ends before it starts"
    elif mode != "decide" and type(event) in _DECISIONS and not _is_reported(event):
        return f"it is a decision, and the log's mode is {mode}"
    return None


def _is_reported(event: ev.Event) -> bool:
    if type(event) is ev.AskAllocated:
        return event.recovered
    return type(event) is ev.VictimMarked and event.kind == "observed"
