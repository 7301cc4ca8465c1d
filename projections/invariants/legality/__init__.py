"""Whether an event is legal where it stands. No check looks beyond what the event names."""

from hoofprint.domain.events import Event
from hoofprint.domain.time import LATEST_INSTANT
from hoofprint.projections.invariants.legality import applications, asks, cluster
from hoofprint.projections.invariants.legality.modes import check_mode
from hoofprint.projections.invariants.legality.rules import Illegal
from hoofprint.projections.state import State

RULES = applications.rules | asks.rules | cluster.rules


def check_event(state: State, event: Event) -> str | None:
    """Why `event` cannot follow `state`, in words. None if it can."""
    seq, cause = event.seq, event.cause
    if seq != state.seq + 1:
        return f"it is numbered {seq}, but follows event {state.seq}"
    if not state.at <= event.at < LATEST_INSTANT:
        return "its time is earlier than that of the event before it, or is no date"
    if cause is not None and not 0 < cause < seq:
        return f"its cause, event {cause}, does not precede it"
    if event.rules < 1:
        return f"there is no version {event.rules} of the rules"
    if (rule := RULES.get(type(event))) is None:
        return check_mode(state, event) or cluster.check_global(event)
    if state.origin.mode != "decide" and (problem := check_mode(state, event)):
        return problem
    name: str = event.partition  # type: ignore[attr-defined]
    if (partition := state.partitions.get(name)) is None:
        return f"there is no partition {name}"
    try:
        rule(partition, event)
    except Illegal as illegal:
        return str(illegal)
    return None
