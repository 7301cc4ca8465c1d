"""What `import hoofprint` gives. Every name and argument here is promised for ever."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from hoofprint.domain.commands import Command, parse_command
from hoofprint.domain.errors import HoofprintError as HoofprintError
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import Event as Event
from hoofprint.domain.time import SECOND, parse_instant
from hoofprint.engine import engine
from hoofprint.engine.replay import StateCache
from hoofprint.engine.time_jumps import find_time_jump
from hoofprint.eventstore import EventStore, StoreError, memory_store, open_store
from hoofprint.output.zones import in_zone
from hoofprint.projections.invariants import check_state
from hoofprint.projections.state import State as State
from hoofprint.projections.state import fold as fold
from hoofprint.query.moments import find_moment
from hoofprint.query.scope import Scope, find_scope
from hoofprint.scheduler.effects import Effect as Effect
from hoofprint.scheduler.effects import effects_of
from hoofprint.scheduler.intake import Outcome as Outcome

if TYPE_CHECKING:
    from hoofprint.accounting.answers import Bill, JobAnswer, UsageAnswer
    from hoofprint.configuration.answers import ConfigRevision
    from hoofprint.explain.answers import Eta, Explanation, Waited
    from hoofprint.timetravel.answers import Diff, Story, When
    from hoofprint.whatif.answers import Comparison

_When = int | str | datetime | None
_Words = str | Iterable[str]


class Result(NamedTuple):
    """What one call committed."""

    outcomes: list[Outcome]  # one for each command, in order
    events: list[Event]
    effects: list[Effect]  # what the resource manager must be told, in order


class Log:
    """Made by `open_log`. Use it from one thread; other processes may share its database."""

    def __init__(
        self,
        store: EventStore,
        writer: engine.Engine | None,
        now: Callable[[], int],
        *,
        in_memory: bool = False,
    ):
        self._store, self._writer, self._now, self._in_memory = store, writer, now, in_memory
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
        if not (allow_time_jump or self._in_memory):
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
        seq = find_moment(self._store, _text(at)).seq
        if self._writer and self._writer.state.seq == seq:
            self._states.offer(*self._writer.committed)
        return self._states.at(seq)

    def events(
        self, after: int | str | datetime = 0, upto: int | str | datetime | None = None
    ) -> Iterator[Event]:
        """Streams the events with `after < seq <= upto`. A time stands for its last event."""
        return self._store.events(self._seq(after), None if upto is None else self._seq(upto))

    # The questions. Each takes its command's options, and its result has the fields of `--json`.
    # They import what they need when they are asked, since a caller that schedules needs none.

    def explain(
        self, name: str, at: _When = None, *, partition: str | None = None
    ) -> "Explanation":
        """Why an ask or application waits, or what became of it."""
        from hoofprint.explain.explanation import explain

        return explain(self._store, name, find_moment(self._store, _text(at)), partition)

    def explain_wait(
        self, name: str, at: _When = None, *, partition: str | None = None
    ) -> "Waited":
        """Its whole wait, split by reason."""
        from hoofprint.explain.explanation import explain_whole_wait

        return explain_whole_wait(self._store, name, find_moment(self._store, _text(at)), partition)

    def explain_eta(self, name: str, at: _When = None, *, partition: str | None = None) -> "Eta":
        """When it starts if nothing new arrives, and what it waits for."""
        from hoofprint.explain.explanation import explain_eta

        return explain_eta(self._store, name, find_moment(self._store, _text(at)), partition)

    def story(
        self,
        name: str,
        *,
        kind: str | None = None,
        start: _When = None,
        end: _When = None,
        partition: str | None = None,
    ) -> "Story":
        """The life of an application, ask, node, queue or user."""
        from hoofprint.timetravel.questions import whole_story

        return whole_story(self._store, name, _text(start), _text(end), kind, partition)

    def diff(
        self, start: int | str | datetime, end: _When = None, *, partition: str | None = None
    ) -> "Diff":
        """What changed between two moments."""
        from hoofprint.timetravel.diff import find_diff

        return find_diff(self._store, str(start), _text(end), partition)

    def when(
        self,
        condition: str,
        *,
        start: _When = None,
        end: _When = None,
        partition: str | None = None,
    ) -> "When":
        """The periods in which a condition such as `queue root.a pending cores > 8` held."""
        from hoofprint.timetravel.questions import whole_when

        return whole_when(self._scope(start, end, partition), condition)

    def usage(
        self,
        by: str = "user",
        *,
        start: _When = None,
        end: _When = None,
        partition: str | None = None,
    ) -> "UsageAnswer":
        """Who used how much, by `user`, `group`, `queue` or `app`."""
        from hoofprint.accounting.questions import find_usage

        return find_usage(self._scope(start, end, partition), by)

    def jobs(
        self,
        *,
        app: str | None = None,
        user: str | None = None,
        group: str | None = None,
        queue: str | None = None,
        outcome: _Words = (),
        sort: str | None = None,
        limit: int | None = None,
        start: _When = None,
        end: _When = None,
        partition: str | None = None,
    ) -> "Iterator[JobAnswer]":
        """Streams the applications, with their wait, run time and outcome."""
        from hoofprint.accounting.jobs import JobFilter
        from hoofprint.accounting.questions import find_jobs

        wanted = JobFilter(app, user, group, queue, _words(outcome))
        return find_jobs(self._scope(start, end, partition), wanted, sort, limit)

    def bill(
        self,
        month: str | None = None,
        *,
        by: _Words = ("queue", "user"),
        rates: Mapping[str, Any] | None = None,
        per: str | None = None,
        depth: int | None = None,
        tz: str | None = None,
        start: _When = None,
        end: _When = None,
        partition: str | None = None,
    ) -> "Bill":
        """Who owes what. `rates` holds what a rates file does, and `tz` is the months' zone."""
        from hoofprint.accounting.questions import billed_period, find_bill, parse_rates

        prices = None if rates is None else parse_rates(json.dumps(dict(rates), default=str))
        with in_zone(tz):
            first, last, split = billed_period(month, _text(start), _text(end), per)
            return find_bill(self._scope(first, last, partition), _words(by), prices, split, depth)

    def config_history(
        self, *, start: _When = None, end: _When = None
    ) -> "Iterator[ConfigRevision]":
        """Streams the changes of configuration, and the attempts that were rejected."""
        from hoofprint.configuration.revisions import find_history

        return find_history(self._store, _text(start), _text(end))

    def whatif(
        self,
        settings: _Words = (),
        *,
        config: str | None = None,
        add_nodes: _Words = (),
        remove_nodes: _Words = (),
        app: str | None = None,
        start: _When = None,
        end: _When = None,
        partition: str | None = None,
    ) -> "Comparison":
        """The log against its replay under settings such as `root.ml:max.vcore=24`."""
        from hoofprint.whatif.questions import find_whatif

        changes = _words(settings), _words(add_nodes), _words(remove_nodes)
        return find_whatif(self._scope(start, end, partition), *changes, app, config)

    def _scope(self, start: _When, end: _When, partition: str | None) -> Scope:
        return find_scope(self._store, _text(start), _text(end), partition)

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

    The http URL of a running server opens its log for reading, with the token in HOOFPRINT_TOKEN.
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
    return Log(store, writer, now, in_memory=location is None)


def check_invariants(state: State) -> list[str]:
    """Each invariant that a state at the end of a batch breaks, in words. Empty if it is sound."""
    return check_state(state)


def _text(moment: _When) -> str | None:
    return None if moment is None else str(moment)


def _words(given: _Words) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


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
