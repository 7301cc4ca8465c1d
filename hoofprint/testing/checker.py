"""Plays a history, and checks after each batch all that hoofprint promises."""

from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import Any

from hoofprint.domain import events as ev
from hoofprint.domain.codec import decode, encode
from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import SECOND, parse_instant
from hoofprint.projections.invariants import Inspector, check_state, check_totals
from hoofprint.projections.snapshot import dump_state, load_state
from hoofprint.projections.state import INITIAL, REDUCERS, State, fold
from hoofprint.scheduler.recorded_commands import recover_command
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.parts import Command
from hoofprint.testing.properties import leftovers, missed_chances
from hoofprint.testing.script import ACTOR, timed

_WAKE_UPS_BEFORE_REST = 10_000  # far more than the timers of one history can need


class Checker:
    def __init__(self, check: Callable[[list[ev.Event], State, State], None]) -> None:
        self.scheduler = Scheduler(INITIAL)
        self.history: list[Command] = []  # after a failure, what leads to it
        self.ending = False  # the removals that end every history have begun
        self._check = check
        self._views: dict[str, dict[str, Any]] = {name: {} for name in REDUCERS}
        self._inspector = Inspector()
        self._earlier = INITIAL
        self._snapshot = dump_state(INITIAL)

    def play(self, batch: list[Command]) -> None:
        """Commands of one instant, which is later than the last."""
        now = parse_instant(batch[0]["at"])
        self._wait(now)
        self.history += batch
        events, _ = self.scheduler.decide(map(parse_command, batch), now, ACTOR)
        self._review(events)

    def finish(self) -> None:
        """Let the cluster come to rest, and then remove everything."""
        self._rest()
        self.ending = True
        for removals in (_app_removals, _node_removals):
            if batch := list(removals(self.scheduler.state)):
                self.play(timed(batch, self.scheduler.state.at + SECOND))
        self._rest()
        clusters = self.scheduler.state.partitions.values()
        _require(
            "all projections end empty", (rest for each in clusters for rest in leftovers(each))
        )

    def _rest(self) -> None:
        start, wake_ups = self.scheduler.state, 0
        while (deadline := self.scheduler.next_deadline()) is not None:
            if (wake_ups := wake_ups + 1) > _WAKE_UPS_BEFORE_REST:
                self._tick(deadline)
                _require("scheduling comes to rest", ["time alone keeps the scheduler busy"])
            self._wait(deadline)
        if self.scheduler.state is not start:
            self._tick(self.scheduler.state.at)

    def _wait(self, until: int) -> None:
        reached = until
        try:
            for events in self.scheduler.advance(until):
                reached = events[0].at
                self._review(events)
                reached = until
        except Exception:
            self._tick(reached)
            raise

    def _tick(self, at: int) -> None:
        """In a file, only a command moves time on."""
        self.history += timed([{"op": "tick"}], at)

    def _review(self, events: list[ev.Event]) -> None:
        state = self.scheduler.state
        stored = [decode(event.type, encode(event)) for event in events]
        _require("events read back as written", _differences(events, stored))
        self._replay(stored)
        _require("the invariants hold", check_state(state))
        _require("replay equals the live state", _unequal(self._inspector.state, state))
        _require("each projection rebuilds alone", self._rebuild(stored, state))
        _require("the earlier state is untouched", _touched(self._earlier, self._snapshot))
        restored = load_state(self._snapshot) or INITIAL
        _require("snapshot plus tail equals replay", _unequal(fold(stored, restored), state))
        _require(
            "after a restart, the recovered commands are decided the same",
            _differences(events, _decide_again(restored, stored)),
        )
        clusters = state.partitions.values()
        missed = (ask for c in clusters for ask in missed_chances(c, state.rules, state.at))
        _require("at rest, no ask outside a backoff can be placed", missed)
        before, self._earlier, self._snapshot = self._earlier, state, dump_state(state)
        self._check(events, before, state)

    def _replay(self, events: list[ev.Event]) -> None:
        for event in events:
            if problem := self._inspector.inspect(event):
                _require("every event is legal", [f"event {event.seq} ({event.type}): {problem}"])
            if not event.last:
                _require(
                    "the totals match a recount after every event",
                    check_totals(self._inspector.state),
                )

    def _rebuild(self, events: list[ev.Event], state: State) -> Iterator[str]:
        for name, reducer in REDUCERS.items():
            self._views[name] = views = reducer.rebuild(events, self._views[name])
            if views != {key: getattr(each, name) for key, each in state.partitions.items()}:
                yield f"{name} differs after event {state.seq}"


def _require(promise: str, problems: Iterable[str]) -> None:
    if found := sorted(problems):
        raise AssertionError("\n  ".join([f"hoofprint broke its promise that {promise}:", *found]))


def _decide_again(state: State, batch: list[ev.Event]) -> list[ev.Event]:
    scheduler, now = Scheduler(state), batch[0].at
    events = [event for fired in scheduler.advance(now) for event in fired]
    if commands := [recover_command(e) for e in batch if isinstance(e, ev.CommandRecord)]:
        events += scheduler.decide(commands, now, ACTOR)[0]
    return events


def _differences(events: list[ev.Event], others: list[ev.Event]) -> list[str]:
    pairs = zip_longest(events, others)
    return [f"{event!r} became {other!r}" for event, other in pairs if event != other][:1]


def _unequal(state: State, other: State) -> list[str]:
    return [] if state == other else [f"they differ after event {other.seq}"]


def _touched(state: State, snapshot: bytes) -> list[str]:
    return [] if dump_state(state) == snapshot else [f"that after event {state.seq} has changed"]


def _app_removals(state: State) -> Iterator[Command]:
    for partition, cluster in state.partitions.items():
        for name in sorted(name for name, app in cluster.apps.items() if app.live):
            yield {"partition": partition, "op": "remove_app", "app": name}


def _node_removals(state: State) -> Iterator[Command]:
    for partition, cluster in state.partitions.items():
        for name in sorted(cluster.nodes):
            yield {"partition": partition, "op": "remove_node", "node": name}
