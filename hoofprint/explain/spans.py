"""A whole wait, split into spans by the first reason that `explain` gives at each moment."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hoofprint.configuration.changes import PARTITION
from hoofprint.domain import events as ev
from hoofprint.domain.settings import lineage
from hoofprint.engine.replay import replay, state_at
from hoofprint.explain.answers import Cause, WaitEnd
from hoofprint.explain.applications import AppLifecycle
from hoofprint.explain.asks import AskLifecycle
from hoofprint.explain.changes import change_of, limit_change
from hoofprint.explain.history import History
from hoofprint.explain.node_samples import TrackedNodes
from hoofprint.explain.reasons import (
    CODES,
    Bound,
    NoHeadroom,
    Reason,
    Reserved,
    Situation,
    first_reason,
    held_until,
)
from hoofprint.explain.subjects import app_and_key
from hoofprint.explain.survey import likeness
from hoofprint.projections.state import Cluster, State
from hoofprint.projections.workload import Ask

NOTHING_ASKED = "nothing_asked"  # an application has no waiting ask, as when its gang has gathered
BINDING = "binding"  # an ask has a node on which it will turn out not to start
_SAMPLING = 20  # who holds what is looked up whenever a span has grown by a twentieth


@dataclass
class Stretch:
    """A span while it is found. The counters hold microseconds, or amounts times those."""

    start: int
    end: int
    code: str
    places: Counter[str] = field(default_factory=Counter)  # limits, or reserved nodes
    lacking: Counter[str] = field(default_factory=Counter)  # resource types
    held: Counter[str] = field(default_factory=Counter)  # of the first such type, by leaf queue
    sampled: int = 0  # how much of it `held` covers
    changes: dict[int, Cause] = field(default_factory=dict)


class WholeWait(NamedTuple):
    start: int
    end: int
    outcome: WaitEnd
    stretches: list[Stretch]


def split_wait(history: History, subject: AskLifecycle | AppLifecycle) -> WholeWait:
    """An application waits from its first ask, placeholders too, to its first real allocation."""
    arrival, start = _arrival(history, subject)
    last, end, outcome = _ending(history, subject)
    if start is None or start >= end:
        return WholeWait(end, end, outcome, [])
    stretches = _Splitter(history, subject).run(state_at(history.store, arrival), last, end)
    if outcome == "ended" and stretches and stretches[-1].code == NOTHING_ASKED:
        end = stretches.pop().start  # it gave up then
    return WholeWait(start, end, outcome, stretches)


def _arrival(history: History, subject: AskLifecycle | AppLifecycle) -> tuple[int, int | None]:
    if isinstance(subject, AskLifecycle):
        return subject.seq, subject.arrived
    upto = None if subject.ended is None else history.store.seq_at(subject.ended)
    for event in history.events(subject.name, ev.AskAdded, after=subject.seq, upto=upto):
        if event.app == subject.name:
            return event.seq, event.at
    return subject.seq, None


def _ending(history: History, subject: AskLifecycle | AppLifecycle) -> tuple[int, int, WaitEnd]:
    """The last event that matters, the time at which the wait is over, and how."""
    if placed := subject.placed:
        return placed.seq, placed.at, "started"
    if isinstance(subject, AskLifecycle) and subject.end:
        return subject.end.seq, subject.end.at, "ended"
    if isinstance(subject, AppLifecycle) and subject.ended is not None:
        return min(history.store.seq_at(subject.ended), history.state.seq), subject.ended, "ended"
    if subject.state in ("withdrawn", "Removed"):  # with its partition
        removals = history.events(history.partition, ev.PartitionRemoved, after=subject.seq)
        for removal in removals:
            return removal.seq, removal.at, "ended"
    if isinstance(subject, AppLifecycle) and subject.state == "Completing":
        return history.state.seq, history.now, "ended"
    return history.state.seq, history.now, "waiting"


class _Splitter:
    def __init__(self, history: History, subject: AskLifecycle | AppLifecycle) -> None:
        self._history = history
        self._app, self._key = app_and_key(subject)
        self._own_settings = [PARTITION, *lineage(subject.queue)]
        self._unlike: list[str] | None = None  # one key for each kind of waiting ask
        self._nodes = TrackedNodes()
        self._limits: dict[tuple[str, str, int], Cause | None] = {}
        self._stretches: list[Stretch] = []

    def run(self, state: State, last: int, end: int) -> list[Stretch]:
        partition = self._history.partition
        for event, after in replay(self._history.store.events(state.seq, last), state):
            if event.at > state.at:
                self._cover(state, event.at)
            self._nodes.notice(event)
            if isinstance(event, ev.Configured) and self._stretches:
                before = state.partitions[partition].partition.settings
                if change := change_of(event, partition, before, self._own_settings):
                    self._stretches[-1].changes[event.seq] = change
            elif getattr(event, "app", None) == self._app or isinstance(event, _PREEMPTIONS):
                self._unlike = None
            state = after
        if end > state.at:
            self._cover(state, end)
        return self._stretches

    def _cover(self, state: State, end: int) -> None:
        """From the state's time on. Without an event, only a hold or a delay can run out."""
        situation = Situation.of(state, self._history.partition, state.at)
        asks = list(self._waiting(situation))
        times = (time for ask in asks for time in (ask.not_before, held_until(ask, state.mode)))
        start = state.at
        for until in (*sorted({time for time in times if start < time < end}), end):
            at_start = situation._replace(now=start, nodes=self._nodes)
            reasons = (first_reason(at_start, ask) for ask in asks)
            idle = Reason(BINDING if self._key else NOTHING_ASKED)
            reason = min(reasons, key=lambda it: CODES.index(it.code), default=idle)
            self._extend(state, reason, start, until)
            start = until

    def _waiting(self, situation: Situation) -> Iterator[Ask]:
        cluster = situation.cluster
        if self._unlike is None:
            app = cluster.apps.get(self._app)
            keys = [self._key] if self._key else app.asks if app else ()
            asks = sorted((cluster.asks[key] for key in keys), key=lambda ask: -ask.seq)
            waiting = (ask for ask in asks if ask.state != "allocated")
            self._unlike = list({likeness(situation, ask): ask.key for ask in waiting}.values())
        return (cluster.asks[key] for key in self._unlike)

    def _extend(self, state: State, reason: Reason, start: int, end: int) -> None:
        if not self._stretches or self._stretches[-1].code != reason.code:
            self._stretches.append(Stretch(start, end, reason.code))
        stretch = self._stretches[-1]
        stretch.end = end
        if isinstance(reason, Reserved):
            stretch.places[reason.node.name] += end - start
        elif isinstance(reason, Bound) and reason.code != "cluster_full":
            stretch.places[reason.title] += end - start
            if change := self._limit_change(state, reason):
                stretch.changes[change.seq] = change
        if isinstance(reason, NoHeadroom):
            stretch.lacking.update(dict.fromkeys(reason.asked, end - start))
            if reason.owner == "queue":
                _sample_holders(stretch, state.partitions[self._history.partition], reason)

    def _limit_change(self, state: State, bound: Bound) -> Cause | None:
        assert state.configuration
        key = bound.code, bound.title, state.configuration.seq
        if key not in self._limits:
            self._limits[key] = limit_change(self._history, bound, state.configuration.seq)
        return self._limits[key]


_PREEMPTIONS = ev.VictimMarked, ev.VictimSpared


def _sample_holders(stretch: Stretch, cluster: Cluster, bound: NoHeadroom) -> None:
    length = stretch.end - stretch.start
    if (weight := length - stretch.sampled) * _SAMPLING < length:
        return
    stretch.sampled = length
    kind = max(bound.asked, key=lambda kind: stretch.lacking[kind])
    paths, whole = [bound.queue], cluster.queues[bound.queue].allocated.get(kind, 0)
    while paths:
        queue = cluster.queues[paths.pop()]
        if amount := queue.allocated.get(kind, 0):
            paths += queue.children
            if not queue.children:
                stretch.held[queue.path] += weight * amount // whole
