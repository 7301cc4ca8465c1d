"""One life of an application: its state, and its waiting asks grouped by their reasons."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hoofprint.accounting.job_records import outcome_of_removal
from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import ENDED, JobResult
from hoofprint.explain.asks import Wait, explain_wait
from hoofprint.explain.history import History
from hoofprint.explain.reasons import Bound
from hoofprint.explain.survey import Survey
from hoofprint.projections.workload import App, Ask
from hoofprint.scheduler.ordering import oldest_first


class Group(NamedTuple):
    """Asks that wait for the same reasons. The figures are those of the oldest."""

    keys: list[str]
    wait: Wait


class Start(NamedTuple):
    placed: ev.AskAllocated | ev.SwapCompleted  # its first real allocation
    last_waiting: int | None


@dataclass(frozen=True)
class AppLifecycle:
    name: str
    user: str
    queue: str
    submitted: int
    state: str  # also `Expired` or `Removed`
    seq: int  # of its submission
    record: App | None = None  # while it is in the state
    start: Start | None = None
    ended: int | None = None
    ended_as: str | None = None
    rejection: str | None = None
    results: Counter[JobResult] = field(default_factory=Counter)  # as its releases reported them
    asks: Counter[str] = field(default_factory=Counter)  # the live ones, by state
    groups: Sequence[Group] = ()
    preempted: Sequence[ev.VictimMarked] = ()  # its own asks
    evicted: Sequence[ev.VictimMarked] = ()  # its asks' victims

    @property
    def title(self) -> str:
        return self.name

    @property
    def placed(self) -> ev.AskAllocated | ev.SwapCompleted | None:
        return self.start.placed if self.start else None


def live_app(history: History, app: App) -> AppLifecycle:
    """One that is in the state, where it stays for three days after its end."""
    cluster = history.cluster
    asks = oldest_first(cluster, app.asks)
    end = app.state_timer.seq if app.state_timer and not app.live else None
    row = history.store.row(end) if end else None
    preempted, evicted = (
        _preemptions(history, app.name, app.seq, end) if cluster.partition.preemptions else ([], [])
    )
    return AppLifecycle(
        app.name,
        app.user,
        app.queue,
        app.at,
        app.state,
        app.seq,
        record=app,
        start=_start(history, app.name, app.seq, end) if app.peak else None,
        ended=row.at if row else None,
        ended_as=None if app.live else app.state,
        rejection=app.rejection,
        results=Counter() if asks else _results(history, app.name, app.seq, end),
        asks=Counter(ask.state for ask in asks),
        groups=_group(history, [ask for ask in asks if ask.state != "allocated"]),
        preempted=preempted,
        evicted=evicted,
    )


def ended_app(history: History, submitted: ev.AppSubmitted) -> AppLifecycle:
    """One that has left the state. In mid-batch, it may also be one that has yet to enter it."""
    name, queue, rejection = submitted.app, "", None
    state, ended_as = "New", None
    end: ev.Event | None = None
    kinds = ev.AppPlaced, ev.AppRejected, ev.AppStateChanged, ev.AppRemoved
    for event in history.events(name, *kinds, after=submitted.seq):
        if not isinstance(event, kinds) or event.app != name:
            continue
        match event:
            case ev.AppPlaced():
                queue, state = event.queue, "Removed"  # if only with its partition
            case ev.AppRejected():
                state, ended_as, end, rejection = "Rejected", "Rejected", event, event.reason
            case ev.AppStateChanged(state="Expired"):
                state = "Expired"
                break
            case ev.AppStateChanged() if event.state in ENDED:
                ended_as, end = event.state, event
            case ev.AppRemoved():
                if end is None:
                    ended_as, end = outcome_of_removal(event), event
                break
    upto = end.seq if end else None
    preempted, evicted = _preemptions(history, name, submitted.seq, upto)
    return AppLifecycle(
        name,
        submitted.user,
        queue,
        submitted.at,
        state,
        submitted.seq,
        start=_start(history, name, submitted.seq, upto),
        ended=end.at if end else None,
        ended_as=ended_as,
        rejection=rejection,
        results=_results(history, name, submitted.seq, upto),
        preempted=preempted,
        evicted=evicted,
    )


def _start(history: History, name: str, after: int, upto: int | None) -> Start | None:
    kinds = ev.AskAllocated, ev.SwapCompleted
    for event in history.events(name, *kinds, after=after, upto=upto):
        if isinstance(event, kinds) and event.app == name and not event.placeholder:
            return Start(event, history.last_waiting(event, after))
    return None


def _results(history: History, name: str, after: int, upto: int | None) -> Counter[JobResult]:
    releases = history.events(name, ev.ReleaseReceived, after=after, upto=upto)
    return Counter(each.result for each in releases if each.app == name and each.result)


def _preemptions(
    history: History, name: str, after: int, upto: int | None
) -> tuple[list[ev.VictimMarked], list[ev.VictimMarked]]:
    marks = list(history.events(name, ev.VictimMarked, after=after, upto=upto))
    return (
        [mark for mark in marks if mark.app == name],
        [mark for mark in marks if mark.preemptor and mark.preemptor.app == name],
    )


def _group(history: History, asks: list[Ask]) -> list[Group]:
    situation = history.situation
    survey = Survey(situation)
    groups: dict[Hashable, Group] = {}
    for ask in asks:
        reasons, never = survey.of(ask)
        cause = never, *((r.code, isinstance(r, Bound) and r.queue) for r in reasons)
        if cause not in groups:
            groups[cause] = Group([], explain_wait(situation, ask))
        groups[cause].keys.append(ask.key)
    return list(groups.values())
