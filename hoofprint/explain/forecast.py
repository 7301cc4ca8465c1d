"""The real scheduler, run forward from a moment as if nothing new arrived."""

from collections.abc import Iterable
from functools import partial
from heapq import heappop, heappush
from typing import NamedTuple

from msgspec.structs import replace

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.explain.answers import ForecastOutcome
from hoofprint.explain.node_samples import TrackedNodes
from hoofprint.explain.reasons import (
    Bound,
    Reason,
    Reserved,
    Situation,
    counts_against,
    first_reason,
    held_until,
)
from hoofprint.projections.state import Cluster, State
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.scheduler import Scheduler

MAX_EVENTS = 300_000
_ACTOR = "forecast"


class End(NamedTuple):
    ask: Ask
    at: int | None  # None if it has no estimate
    overdue: bool
    held_limit: bool  # it had some of the limit that was in the way


class Forecast(NamedTuple):
    outcome: ForecastOutcome
    at: int | None
    nodes: list[str]
    ends: list[End]  # those that it waits for, in order
    ahead: int  # the other asks that start before it
    last_reason: Reason | None  # if it never starts


def forecast(state: State, partition: str, now: int, app: str, key: str | None) -> Forecast:
    """For one ask or, without a `key`, the application's first real allocation.

    `state` is at the end of a batch. Allocations end at their estimates, and releases are confirmed
    at once. If that is not enough, those without an estimate end one by one, to learn which matter.
    """
    found = _Run(state, partition, now, app, key).run(timers_first=True)
    if found.outcome == "timed_out":  # unless what has no estimate ends before that
        sooner = _Run(state, partition, now, app, key).run(timers_first=False)
        return sooner if sooner.outcome == "unknown" else found
    return found


def _deciding(state: State, partition: str) -> State:
    """One partition that hoofprint schedules, in which an observed hold is a delay."""
    cluster = state.partitions[partition]
    asks = cluster.asks
    for ask in cluster.asks.values():
        if ask.state == "pending" and (until := held_until(ask, state.mode)):
            asks = asks.set(ask.key, replace(ask, not_before=until))
    cluster = replace(cluster, workload=replace(cluster.workload, asks=asks))
    origin = replace(state.origin, mode="decide")
    return replace(state, partitions={partition: cluster}, origin=origin)


class _Run:
    def __init__(self, state: State, partition: str, now: int, app: str, key: str | None) -> None:
        self._scheduler = Scheduler(_deciding(state, partition), state.rules)
        self._partition, self._now, self._app, self._key = partition, now, app, key
        self._was_deciding = state.mode == "decide"
        self._last_seq = state.seq + MAX_EVENTS
        self._due: list[tuple[int, int, str]] = []  # a heap: time, the ask's age, its key
        self._open_ended: list[str] = []
        self._guessing = False  # whether something without an estimate has been ended
        self._ends: list[End] = []
        self._ahead = 0
        self._nodes = TrackedNodes()
        self._own_nodes: list[str] = []
        self._result: tuple[ForecastOutcome, int | None] | None = None

    @property
    def _cluster(self) -> Cluster:
        return self._scheduler.state.partitions[self._partition]

    def run(self, *, timers_first: bool) -> Forecast:
        for ask in sorted(self._cluster.asks.values(), key=lambda ask: ask.seq):
            self._expect_end(ask)
        if self._was_deciding:
            self._reach(self._now)
        else:
            self._decide([])
        while self._result is None:
            if self._scheduler.state.seq > self._last_seq:
                self._result = "too_far", None
            elif not self._step(timers_first):
                return Forecast("never", None, [], [], self._ahead, self._reason())
        outcome, at = self._result
        if self._guessing and outcome in ("starts", "gathers"):
            outcome, at = "unknown", None
        ends = [end for end in self._ends if end.held_limit or end.ask.node in self._own_nodes]
        return Forecast(outcome, at, self._own_nodes, ends, self._ahead, None)

    def _step(self, timers_first: bool) -> bool:
        """On to the next deadline or end. False if there is none."""
        times = [self._due[0][0]] if self._due else []
        deadline = self._scheduler.next_deadline()
        guess = self._open_ended and (self._guessing or not timers_first)
        if deadline is not None and (times or not guess):
            times.append(deadline)
        if times:
            self._reach(min(times))
        elif self._open_ended:
            if not self._guessing:
                self._guessing = True
                self._open_ended.sort(key=partial(self._urgency, self._reason()))
            self._decide(self._releases([self._open_ended.pop()], None))
        else:
            return False
        return True

    def _reach(self, now: int) -> None:
        """Deadlines fire before the commands of their instant."""
        self._now, keys = now, []
        for events in self._scheduler.advance(now):
            self._notice(events)
        while self._due and self._due[0][0] <= now:
            keys.append(heappop(self._due)[2])
        if self._result is None and (keys or self._cluster.workload.unconfirmed):
            self._decide(self._releases(keys, now))

    def _decide(self, commands: list[cmd.Command]) -> None:
        while self._result is None:
            if self._cluster.workload.unconfirmed:
                commands.insert(0, cmd.Confirm(partition=self._partition))
            self._notice(self._scheduler.decide(commands, self._now, _ACTOR)[0])
            if not self._cluster.workload.unconfirmed:
                break
            commands = []

    def _notice(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            self._nodes.notice(event)
            if self._result is None and isinstance(event, ev.AskAllocated | ev.SwapCompleted):
                self._started(event)
        if self._result is None and not self._waiting():
            app = self._cluster.apps.get(self._app)
            held = app and any(not self._cluster.asks[key].releasing for key in app.asks)
            gathered = held and self._key is None
            self._result = ("gathers", self._now) if gathered else ("timed_out", None)

    def _started(self, event: ev.AskAllocated | ev.SwapCompleted) -> None:
        if event.app == self._app and self._key in (None, event.key):
            self._own_nodes.append(event.node)
            if self._key or not event.placeholder:
                self._result = "starts", event.at
        elif not event.placeholder:
            self._ahead += 1
        if ask := self._cluster.asks.get(event.key):
            self._expect_end(ask)

    def _expect_end(self, ask: Ask) -> None:
        if ask.state != "allocated" or ask.allocated_at is None:
            return
        if ask.stopping:
            heappush(self._due, (self._now, ask.seq, ask.key))
        elif ask.placeholder:
            pass  # a swap or its timeout ends it
        elif ask.details and ask.details.expected is not None:
            end = max(self._now, ask.allocated_at + ask.details.expected)
            heappush(self._due, (end, ask.seq, ask.key))
        else:
            self._open_ended.append(ask.key)

    def _releases(self, keys: list[str], at: int | None) -> list[cmd.Command]:
        cluster, reason = self._cluster, self._reason()
        commands: list[cmd.Command] = []
        for ask in filter(None, map(cluster.asks.get, keys)):  # the others were preempted
            if ask.releasing:
                continue
            expected = ask.details and ask.details.expected
            overdue = bool(at and expected and (ask.allocated_at or 0) + expected < at)
            self._ends.append(End(ask, at, overdue, _holds(cluster, ask, reason)))
            commands.append(cmd.Release(partition=self._partition, app=ask.app, key=ask.key))
        return commands

    def _urgency(self, reason: Reason | None, key: str) -> tuple[bool, bool, int]:
        """The last in this order ends first: what is in the way, and of that the oldest."""
        if (ask := self._cluster.asks.get(key)) is None:
            return False, False, 0
        on_its_node = isinstance(reason, Reserved) and ask.node == reason.node.name
        return on_its_node, _holds(self._cluster, ask, reason), -ask.seq

    def _waiting(self) -> Ask | None:
        """The ask itself, or one of the application's."""
        cluster = self._cluster
        app = cluster.apps.get(self._app)
        keys = [self._key] if self._key else app.asks if app else ()
        asks = (ask for ask in map(cluster.asks.get, keys) if ask and ask.state != "allocated")
        return min(asks, key=lambda ask: (not ask.placeholder, ask.seq), default=None)

    def _reason(self) -> Reason | None:
        situation = Situation.of(self._scheduler.state, self._partition, self._now)
        ask = self._waiting()
        return first_reason(situation._replace(nodes=self._nodes), ask) if ask else None


def _holds(cluster: Cluster, ask: Ask, reason: Reason | None) -> bool:
    return isinstance(reason, Bound) and counts_against(cluster, cluster.apps[ask.app], reason)
