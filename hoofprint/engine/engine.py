"""The one impure loop: take commands, decide, fold, commit, and only then answer."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from hoofprint.domain.commands import Command
from hoofprint.domain.events import Event
from hoofprint.engine.receipts import Receipt, Receipts
from hoofprint.engine.replay import StateCache, snapshot_is_due
from hoofprint.engine.unwrapping import unwrapped
from hoofprint.eventstore import EventStore, Head, LogMoved, StoreError
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from hoofprint.projections.state import State
from hoofprint.scheduler.effects import EFFECT_TYPES, Effect, effects_of
from hoofprint.scheduler.intake import Outcome
from hoofprint.scheduler.scheduler import Scheduler

_EVENTS_PER_COMMIT = 2500
_TRIES_AGAINST_OTHER_WRITERS = 50


def wall_clock() -> int:
    return time.time_ns() // 1000


class Staged(NamedTuple):
    """A batch that is decided, but perhaps not committed yet. Deadlines have no outcomes."""

    events: list[Event]
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Result:
    """What a call committed: the events after `after`, up to `upto`."""

    outcomes: list[Outcome]  # one for each command, in order
    after: int
    upto: int
    _store: EventStore = field(repr=False)

    def events(self) -> list[Event]:
        return list(self._store.events(self.after, self.upto))

    def effects(self) -> list[Effect]:
        """What the resource manager must be told."""
        return list(effects_of(self._store.events(self.after, self.upto, types=EFFECT_TYPES)))


class Engine:
    """Writes one log. Use it from one thread; `state` may be read from any."""

    committed: tuple[State, Head]
    _scheduler: Scheduler
    _staged: list[Event]
    _receipts: Receipts

    def __init__(
        self, store: EventStore, actor: str, clock: Callable[[], int] = wall_clock
    ) -> None:
        self.store = store
        self._states = StateCache(store)
        self._actor = actor
        self._clock = clock
        self.catch_up()

    @property
    def state(self) -> State:
        """As committed."""
        return self.committed[0]

    def is_current(self) -> bool:
        """False if another writer has appended, or the log was rewound."""
        return self.store.head() == self.committed[1]

    def catch_up(self) -> None:
        """Forget what is not committed, and read what other writers have appended."""
        head = self.store.head()
        self.committed = self._states.at(head.seq), head
        self._last_snapshot = max(self.store.snapshot_seqs(SNAPSHOT_VERSION), default=0)
        self._forget_staged()

    def apply(self, commands: Iterable[Command]) -> Result:
        """Decide and commit. `commands` is read again if another writer gets in first."""
        for _ in range(_TRIES_AGAINST_OTHER_WRITERS):
            start = self.state.seq
            try:
                outcomes = [outcome for batch in self.stage(commands) for outcome in batch.outcomes]
                self.commit()
            except LogMoved:
                if self.state.seq != start or isinstance(commands, Iterator):
                    raise
                self.catch_up()
            else:
                return Result(outcomes, start, self.state.seq, self.store)
        raise LogMoved("other writers keep changing the log", self.store.location)

    def advance(self, to: int) -> Result:
        """Fire and commit the deadlines up to `to`. Fruitless ones leave no trace."""
        start = self.state.seq
        for _ in self.stage_deadlines(to):
            pass
        self.commit()
        return Result([], start, self.state.seq, self.store)

    @property
    def staged_state(self) -> State:
        """With the batches that are not committed yet. Only for the writing thread."""
        return self._scheduler.state

    def next_deadline(self) -> int | None:
        return self._scheduler.next_deadline()

    def stage(self, commands: Iterable[Command]) -> Iterator[Staged]:
        """Decide batch after batch. Commits come as events pile up; the caller makes the last.

        Read it to its end: stopping early, like any failure, drops what is not committed.
        """
        with self._all_or_nothing():
            issued = self._receipts.issue(map(unwrapped, commands))
            for now, group in groupby(issued, key=self._timekeeper()):
                receipts = list(group)
                events: list[Event] = []
                if fresh := [receipt for receipt in receipts if receipt.first is None]:
                    yield from self.stage_deadlines(now)
                    batch = [receipt.command for receipt in fresh]
                    events, outcomes = self._scheduler.decide(batch, now, self._actor)
                    for receipt, outcome in zip(fresh, outcomes, strict=True):
                        receipt.outcome = outcome
                self._hold(events)
                yield Staged(events, [receipt.read() for receipt in receipts])

    def stage_batch(self, commands: list[Command], now: int) -> list[Event]:
        """As `stage`, for one batch that hoofprint made itself: no ids, and no deadline is due."""
        with self._all_or_nothing():
            events, _ = self._scheduler.decide(commands, now, self._actor)
            self._hold(events)
        return events

    def stage_deadlines(self, to: int) -> Iterator[Staged]:
        with self._all_or_nothing():
            for events in self._scheduler.advance(to):
                self._hold(events)
                yield Staged(events, [])

    def commit(self) -> None:
        if not self._staged:
            return
        with self._all_or_nothing():
            head = self.store.append(self._staged, self.committed[1])
        self.committed, self._staged = (self._scheduler.state, head), []
        self._states.offer(*self.committed)
        self._receipts.committed()
        if snapshot_is_due(self.state, self._last_snapshot):
            self._last_snapshot = self.state.seq
            with suppress(StoreError):  # only a cache; the next append reports what is wrong
                self.store.save_snapshot(head, SNAPSHOT_VERSION, dump_state(self.state))

    def _hold(self, events: list[Event]) -> None:
        self._staged += events
        if len(self._staged) >= _EVENTS_PER_COMMIT:
            self.commit()

    def _forget_staged(self) -> None:
        self._scheduler = Scheduler(self.state)
        self._staged = []
        self._receipts = Receipts(self.store)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._forget_staged()
            raise

    def _timekeeper(self) -> Callable[[Receipt], int]:
        """Tells the time of each command's batch. Neither a repeat nor an early `at` moves it."""
        clock, now = self._clock(), self._scheduler.state.at

        def time_of(receipt: Receipt) -> int:
            nonlocal now
            if receipt.first is None:
                now = max(now, clock if receipt.command.at is None else receipt.command.at)
            return now

        return time_of
