"""One life of an ask: why it waits, how it was placed, and how it ended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources
from hoofprint.explain.answers import Holder
from hoofprint.explain.history import History
from hoofprint.explain.holders import find_holders
from hoofprint.explain.preemption import PreemptionCheck, check_preemption
from hoofprint.explain.reasons import Reason, Situation, can_never_run, find_reasons
from hoofprint.projections.workload import Ask


class Wait(NamedTuple):
    ask: Ask
    reasons: list[tuple[Reason, list[Holder]]]
    never: bool  # as configured
    preemption: PreemptionCheck | None


@dataclass(frozen=True)
class AskLifecycle:
    key: str
    app: str
    user: str
    queue: str
    resources: Resources
    placeholder: bool
    arrived: int
    state: str  # as in the state while it lives; then `released`, `preempted` or `withdrawn`
    seq: int  # of its arrival
    name: str | None
    wait: Wait | None = None
    placed: ev.AskAllocated | ev.SwapCompleted | None = None
    last_waiting: int | None = None
    evicted: Sequence[ev.VictimMarked] = ()
    release_demand: ev.VictimMarked | ev.ReleaseDemanded | ev.SwapStarted | None = None
    end: ev.AllocationReleased | ev.AskWithdrawn | None = None
    end_cause: ev.Event | None = None
    stops: Sequence[ev.StopReported] = ()  # what others said of its end, perhaps after it
    setbacks: Sequence[ev.UnbindRequested | ev.VictimSpared] = ()

    @property
    def title(self) -> str:
        return self.name or self.key


def explain_wait(situation: Situation, ask: Ask) -> Wait:
    cluster, reasons = situation.cluster, find_reasons(situation, ask)
    return Wait(
        ask,
        [(reason, find_holders(cluster, ask, reason)) for reason in reasons],
        can_never_run(ask, reasons),
        check_preemption(cluster, ask, reasons, situation.now),
    )


def live_ask(history: History, ask: Ask) -> AskLifecycle:
    """The state tells where in the log to look, so little of it is read."""
    cluster, store = history.cluster, history.store
    app = cluster.apps[ask.app]
    lifecycle = AskLifecycle(
        ask.key,
        app.name,
        app.user,
        app.queue,
        ask.resources,
        ask.placeholder,
        ask.at,
        ask.state,
        ask.seq,
        ask.name,
    )
    if ask.allocated_at is None:
        # It reserves after marking its victims, unless it requires its node.
        last_decision = ask.reservation.seq if ask.reservation and not ask.required_node else None
        lifecycle = replace(lifecycle, wait=explain_wait(history.situation, ask))
    else:
        after, upto = store.seq_at(ask.allocated_at - 1), store.seq_at(ask.allocated_at)
        kinds = ev.AskAllocated, ev.SwapCompleted
        for event in history.events(ask.key, *kinds, after=max(after, ask.seq), upto=upto):
            if isinstance(event, kinds) and event.key == ask.key:
                lifecycle = _placed(history, lifecycle, event, ask.seq)
                break
        last_decision = upto
    if ask.stopping or ask.victim:
        reports = history.events(ask.key, ev.StopReported, after=ask.seq)
        lifecycle = replace(lifecycle, stops=[stop for stop in reports if stop.key == ask.key])
    if ask.unbinds or ask.spared:
        found = history.events(ask.key, *_SETBACKS, after=ask.seq)
        own_setbacks = [e for e in found if isinstance(e, _SETBACKS) and e.key == ask.key]
        lifecycle = replace(lifecycle, setbacks=own_setbacks)
    if ask.victims:
        marks = history.events(
            ask.key, ev.VictimMarked, after=ask.seq, upto=last_decision, reverse=True
        )
        own = (mark for mark in marks if mark.preemptor and mark.preemptor.key == ask.key)
        lifecycle = replace(lifecycle, evicted=list(islice(own, len(ask.victims)))[::-1])
    if seq := cluster.workload.unconfirmed.get(ask.key):
        (demand,) = store.events(seq - 1, seq)
        assert isinstance(demand, ev.VictimMarked | ev.ReleaseDemanded | ev.SwapStarted)
        lifecycle = replace(lifecycle, release_demand=demand)
    return lifecycle


_SETBACKS = ev.UnbindRequested, ev.VictimSpared
_LIFE = (
    *_SETBACKS,
    ev.AskAllocated,
    ev.SwapStarted,
    ev.SwapCompleted,
    ev.VictimMarked,
    ev.ReleaseDemanded,
    ev.AllocationReleased,
    ev.AskWithdrawn,
)


def ended_ask(
    history: History, added: ev.AskAdded, stops: Sequence[ev.StopReported]
) -> AskLifecycle:
    key = added.key
    lifecycle = AskLifecycle(
        key,
        added.app,
        added.user,
        added.queue,
        added.resources,
        added.placeholder,
        added.at,
        "",
        added.seq,
        added.details.name if added.details else None,
        stops=stops,
    )
    for event in history.events(key, *_LIFE, after=added.seq):
        match event:
            case ev.VictimMarked(preemptor=ev.Preemptor(key=preemptor)) if preemptor == key:
                lifecycle = replace(lifecycle, evicted=[*lifecycle.evicted, event])
            case ev.SwapStarted() if event.placeholder_key == key and not lifecycle.release_demand:
                lifecycle = replace(lifecycle, release_demand=event)
            case _ if event.key != key:
                pass
            case ev.AskAllocated() | ev.SwapCompleted():
                lifecycle = _placed(history, lifecycle, event, added.seq)
            case ev.VictimMarked() | ev.ReleaseDemanded():
                lifecycle = replace(lifecycle, release_demand=event)
            case ev.UnbindRequested() | ev.VictimSpared():
                setbacks = [*lifecycle.setbacks, event]
                lifecycle = replace(lifecycle, setbacks=setbacks, release_demand=None)
            case ev.AllocationReleased(reason="UNBOUND"):  # it is pending again
                lifecycle = replace(lifecycle, placed=None)
            case ev.AllocationReleased() | ev.AskWithdrawn():
                return _ended(history, lifecycle, event, added.seq)
    return replace(lifecycle, state="withdrawn")  # its partition was removed


def _placed(
    history: History,
    lifecycle: AskLifecycle,
    event: ev.AskAllocated | ev.SwapCompleted,
    arrival: int,
) -> AskLifecycle:
    return replace(lifecycle, placed=event, last_waiting=history.last_waiting(event, arrival))


def _ended(
    history: History,
    lifecycle: AskLifecycle,
    end: ev.AllocationReleased | ev.AskWithdrawn,
    arrival: int,
) -> AskLifecycle:
    if isinstance(end, ev.AskWithdrawn):
        lifecycle = replace(lifecycle, last_waiting=history.last_waiting(end, arrival))
        state = "withdrawn"
    else:
        reported = any(stop.stop_cause == "preempted" for stop in lifecycle.stops)
        state = "preempted" if end.victim or reported else "released"
    cause = next(history.store.events(end.cause - 1, end.cause)) if end.cause else None
    if (
        state == "released"
        and isinstance(cause, ev.ReleaseReceived)
        and cause.result == "preempted"
    ):
        state = "preempted"
    return replace(lifecycle, state=state, resources=end.resources, end=end, end_cause=cause)
