"""One life of an ask: why it waits, how it was placed, and how it ended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources
from hoofprint.explain.history import History
from hoofprint.explain.holders import Holder, find_holders
from hoofprint.explain.preemption import Prospect, find_prospect
from hoofprint.explain.reasons import Reason, find_reasons, is_hopeless
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask


class Wait(NamedTuple):
    ask: Ask
    reasons: list[tuple[Reason, list[Holder]]]
    never: bool  # as configured
    prospect: Prospect | None


@dataclass(frozen=True)
class AskAccount:
    key: str
    app: str
    user: str
    queue: str
    resources: Resources
    placeholder: bool
    arrived: int
    state: str  # as in the state while it lives; then `released`, `preempted` or `withdrawn`
    wait: Wait | None = None
    placed: ev.AskAllocated | ev.SwapCompleted | None = None
    last_waiting: int | None = None
    evicted: Sequence[ev.VictimMarked] = ()
    dismissal: ev.VictimMarked | ev.ReleaseDemanded | ev.SwapStarted | None = None
    end: ev.AllocationReleased | ev.AskWithdrawn | None = None
    end_cause: ev.Event | None = None


def explain_wait(cluster: Cluster, ask: Ask, now: int) -> Wait:
    reasons = find_reasons(cluster, ask, now)
    return Wait(
        ask,
        [(reason, find_holders(cluster, ask, reason)) for reason in reasons],
        is_hopeless(ask, reasons),
        find_prospect(cluster, ask, reasons, now),
    )


def live_ask(trail: History, ask: Ask) -> AskAccount:
    """The state tells where in the log to look, so little of it is read."""
    cluster, store = trail.cluster, trail.store
    app = cluster.apps[ask.app]
    account = AskAccount(
        ask.key, app.name, app.user, app.queue, ask.resources, ask.placeholder, ask.at, ask.state
    )
    if ask.allocated_at is None:
        # It reserves after marking its victims, unless it requires its node.
        last_decision = ask.reservation.seq if ask.reservation and not ask.required_node else None
        account = replace(account, wait=explain_wait(cluster, ask, trail.now))
    else:
        after, upto = store.seq_at(ask.allocated_at - 1), store.seq_at(ask.allocated_at)
        kinds = ev.AskAllocated, ev.SwapCompleted
        for event in trail.events(ask.key, *kinds, after=max(after, ask.seq), upto=upto):
            if isinstance(event, kinds) and event.key == ask.key:
                account = _placed(trail, account, event, ask.seq)
                break
        last_decision = upto
    if ask.victims:
        marks = trail.events(
            ask.key, ev.VictimMarked, after=ask.seq, upto=last_decision, reverse=True
        )
        own = (mark for mark in marks if mark.preemptor and mark.preemptor.key == ask.key)
        account = replace(account, evicted=list(islice(own, len(ask.victims)))[::-1])
    if seq := cluster.workload.unconfirmed.get(ask.key):
        (demand,) = store.events(seq - 1, seq)
        assert isinstance(demand, ev.VictimMarked | ev.ReleaseDemanded | ev.SwapStarted)
        account = replace(account, dismissal=demand)
    return account


_LIFE = (
    ev.AskAllocated,
    ev.SwapStarted,
    ev.SwapCompleted,
    ev.VictimMarked,
    ev.ReleaseDemanded,
    ev.AllocationReleased,
    ev.AskWithdrawn,
)


def ended_ask(trail: History, added: ev.AskAdded) -> AskAccount:
    key = added.key
    account = AskAccount(
        key, added.app, added.user, added.queue, added.resources, added.placeholder, added.at, ""
    )
    for event in trail.events(key, *_LIFE, after=added.seq):
        match event:
            case ev.VictimMarked(preemptor=ev.Preemptor(key=preemptor)) if preemptor == key:
                account = replace(account, evicted=[*account.evicted, event])
            case ev.SwapStarted() if event.placeholder_key == key and not account.dismissal:
                account = replace(account, dismissal=event)
            case _ if event.key != key:
                pass
            case ev.AskAllocated() | ev.SwapCompleted():
                account = _placed(trail, account, event, added.seq)
            case ev.VictimMarked() | ev.ReleaseDemanded():
                account = replace(account, dismissal=event)
            case ev.AllocationReleased() | ev.AskWithdrawn():
                return _ended(trail, account, event, added.seq)
    return replace(account, state="withdrawn")  # its partition was removed


def _placed(
    trail: History, account: AskAccount, event: ev.AskAllocated | ev.SwapCompleted, arrival: int
) -> AskAccount:
    return replace(account, placed=event, last_waiting=trail.last_waiting(event, arrival))


def _ended(
    trail: History, account: AskAccount, end: ev.AllocationReleased | ev.AskWithdrawn, arrival: int
) -> AskAccount:
    if isinstance(end, ev.AskWithdrawn):
        account = replace(account, last_waiting=trail.last_waiting(end, arrival))
        state = "withdrawn"
    else:
        state = "preempted" if end.victim else "released"
    cause = next(trail.store.events(end.cause - 1, end.cause)) if end.cause else None
    return replace(account, state=state, resources=end.resources, end=end, end_cause=cause)
