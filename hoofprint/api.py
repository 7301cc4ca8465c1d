"""What `import hoofprint` gives. Every name and argument here is promised for ever."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from hoofprint.domain.commands import Command, parse_command
from hoofprint.domain.errors import HoofprintError as HoofprintError
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import Event as Event
from hoofprint.domain.time import SECOND, parse_instant
from hoofprint.engine import engine
from hoofprint.engine.replay import StateCache, replay
from hoofprint.engine.time_jumps import find_time_jump
from hoofprint.eventstore import EventStore, StoreError, memory_store, open_store
from hoofprint.projections.invariants import check_state
from hoofprint.projections.state import INITIAL
from hoofprint.projections.state import State as State
from hoofprint.query.moments import find_moment
from hoofprint.scheduler.effects import Effect as Effect
from hoofprint.scheduler.effects import effects_of
from hoofprint.scheduler.intake import Outcome as Outcome


class Result(NamedTuple):
    """What one call committed."""

    outcomes: list[Outcome]  # one for each command, in order
    events: list[Event]
    effects: list[Effect]  # what the resource manager must be told, in order


class Log:
    """Made by `open_log`. Use it from one thread; other processes may share its database."""

    def __init__(self, store: EventStore, writer: engine.Engine | None, now: Callable[[], int]):
        self._store, self._writer, self._now = store, writer, now
        self._states = StateCache(store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def apply(
        self,
        commands: Mapping[str, Any] | Iterable[Mapping[str, Any]],
        *,
        allow_time_jump: bool = False,
    ) -> Result:
        """Decide one command or many, and commit. If one is malformed, none is applied.

        A stored log refuses an `at` over a year past both its time and the clock, unless allowed.
        """
        several = [commands] if isinstance(commands, Mapping) else commands
        parsed = [_parse(number, command) for number, command in enumerate(several, 1)]
        writer = self._engine()
        if not allow_time_jump and self._store.location != ":memory:":
            reached = max(writer.state.at, self._now(), engine.wall_clock())
            if jump := find_time_jump((command.at for command in parsed), reached):
                raise InputError(f"command {jump[0] + 1}: {jump[1]}; see `allow_time_jump`")
        return _result(writer.apply(parsed))

    def advance(self) -> Result:
        """Fire the deadlines that are due by the clock. If none matters, nothing is appended."""
        return _result(self._engine().advance(self._now()))

    def next_deadline(self) -> float | None:
        """The clock's time at which `advance` may next have something to do."""
        deadline = self._engine().next_deadline()
        return None if deadline is None else deadline / SECOND

    def state(self, at: int | str | datetime | None = None) -> State:
        """The state after an event's number, or at a time. By default, the latest."""
        seq = find_moment(self._store, None if at is None else str(at)).seq
        if self._writer and self._writer.state.seq == seq:
            self._states.offer(*self._writer.committed)
        return self._states.at(seq)

    def events(
        self, after: int | str | datetime = 0, upto: int | str | datetime | None = None
    ) -> Iterator[Event]:
        """Streams the events with `after < seq <= upto`. A time stands for its last event."""
        return self._store.events(self._seq(after), None if upto is None else self._seq(upto))

    def _seq(self, moment: int | str | datetime) -> int:
        return moment if isinstance(moment, int) else find_moment(self._store, str(moment)).seq

    def _engine(self) -> engine.Engine:
        if self._writer is None:
            raise StoreError("open the log with write=True to schedule", self._store.location)
        if not self._writer.is_current():
            self._writer.catch_up()
        return self._writer


def open_log(
    location: str | Path | None = None,
    *,
    write: bool = False,
    clock: Callable[[], float] = time.time,
    actor: str = "python",
) -> Log:
    """Open the log at a path or URL, or without one start a writable log in memory.

    Only with `write` is a log created or changed. `clock`, in seconds since the Unix epoch, is
    for commands without `at`, and `actor` is for those that name none.
    """

    def now() -> int:
        return parse_instant(clock())

    parse_command({"op": "tick", "actor": actor})  # held to the same rules as a command's own
    store = memory_store() if location is None else open_store(location, write=write)
    try:
        writer = engine.Engine(store, actor, now) if write or location is None else None
    except BaseException:
        store.close()
        raise
    return Log(store, writer, now)


def fold(events: Iterable[Event], state: State = INITIAL) -> State:
    """The state after these events. The one that is given, by default empty, stays as it was."""
    for _, later in replay(events, state):
        state = later
    return state


def check_invariants(state: State) -> list[str]:
    """Each invariant that a state at the end of a batch breaks, in words. Empty if it is sound."""
    return check_state(state)


def _parse(number: int, command: object) -> Command:
    if not isinstance(command, Mapping):
        raise InputError(f"command {number}: expected a mapping, not {type(command).__name__}")
    try:
        return parse_command(dict(command))
    except InputError as error:
        raise InputError(f"command {number}: {error}") from None


def _result(committed: engine.Result) -> Result:
    events = committed.events()
    return Result(committed.outcomes, events, list(effects_of(events)))
