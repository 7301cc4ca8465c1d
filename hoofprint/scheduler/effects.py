"""What the resource manager must be told. Each follows from one event, so none can be lost."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import ReleaseReason
from hoofprint.domain.resources import Resources


class Effect(NamedTuple):
    seq: int
    at: int
    action: Literal["start", "stop"]
    partition: str
    app: str
    key: str
    node: str | None  # None for an ask that never ran
    resources: Resources | None = None  # of a start
    placeholder: bool = False
    reason: ReleaseReason | None = None  # of a stop
    confirm: bool = False  # the room stays taken until this stop is confirmed


EFFECT_TYPES = (
    "ask_allocated",
    "swap_completed",
    "swap_started",
    "release_demanded",
    "victim_marked",
    "allocation_released",
    "ask_withdrawn",
)


def effects_of(events: Iterable[ev.Event]) -> Iterator[Effect]:
    for event in events:
        if event.type in EFFECT_TYPES and (effect := _effect(event)):
            yield effect


def _effect(event: ev.Event) -> Effect | None:
    match event:
        case ev.AskAllocated(recovered=False) | ev.SwapCompleted():
            about = event.partition, event.app, event.key, event.node
            return Effect(event.seq, event.at, "start", *about, event.resources, event.placeholder)
        case ev.AllocationReleased(announce=True) if event.reason != "UNBOUND":
            return _stop(event, event.node, event.reason, confirm=False)
        case ev.SwapStarted():
            stop = _stop(event, event.placeholder_node, "PLACEHOLDER_REPLACED", confirm=True)
            return stop._replace(key=event.placeholder_key, placeholder=True)
        case ev.ReleaseDemanded():
            return _stop(event, event.node, "TIMEOUT", confirm=True)
        case ev.VictimMarked() if event.kind != "observed":
            return _stop(event, event.node, "PREEMPTED_BY_SCHEDULER", confirm=True)
        case ev.AskWithdrawn(announce=True):
            return _stop(event, None, event.reason, confirm=False)
    return None


def _stop(event: ev.AskEvent, node: str | None, reason: ReleaseReason, *, confirm: bool) -> Effect:
    about = event.partition, event.app, event.key, node
    return Effect(event.seq, event.at, "stop", *about, None, event.placeholder, reason, confirm)
