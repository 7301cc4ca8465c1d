"""The state machine, and the file that a failure leaves."""

import json
import shlex
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from random import Random
from traceback import extract_tb
from types import TracebackType
from typing import Any, ClassVar, NamedTuple

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from hoofprint.api import open_log
from hoofprint.domain.events import Event
from hoofprint.domain.time import format_instant
from hoofprint.engine.replay import replay
from hoofprint.output.narration import describe
from hoofprint.output.text import count
from hoofprint.projections.state import INITIAL, State, fold
from hoofprint.testing.checker import Checker
from hoofprint.testing.choices import Choices
from hoofprint.testing.coverage import Coverage
from hoofprint.testing.script import Script
from hoofprint.testing.shrinking import History, shrink
from hoofprint.testing.strategies import choices_of


class _Failure(NamedTuple):
    error: Exception
    history: History

    @property
    def origin(self) -> Hashable:
        """Tells this failure from others that a shorter history may run into."""
        frames = extract_tb(self.error.__traceback__)[-2:]
        return type(self.error), *((frame.filename, frame.lineno) for frame in frames)


class ClusterMachine(RuleBasedStateMachine):
    """Sends valid and invalid commands, and checks hoofprint's promises and yours after each batch.

    Subclass it, set `config`, override `check`, and call `run`. Its `TestCase` leaves the
    choices and the shrinking to Hypothesis, as for any such machine.
    """

    config: ClassVar[str | None] = None
    """The text of a queues.yaml, or of a file that holds one. Without it, it is random."""

    nodes: ClassVar[Sequence[Mapping[str, Any]]] = ()
    """The fields of `add_node` for each of your nodes. Without any, they are random."""

    reloads: ClassVar[Sequence[str]] = ()
    """Other configurations. Histories switch among these and `config` now and then."""

    def __init__(self) -> None:
        super().__init__()
        self._checker = Checker(self._after_batch)
        self._coverage = Coverage()
        self._sound = False  # whether the last batch passed its checks

    def check(self, state: State) -> None:
        """Assert your invariant. This is called at the end of every batch, deadlines included."""

    def check_events(self, events: list[Event], before: State, after: State) -> None:
        """Assert your invariant of one batch's events, with the states around them."""

    def allows(self, command: dict[str, Any], state: State) -> bool:
        """Whether your resource manager could send this. `state` is that before its batch."""
        return True

    @classmethod
    def run(
        cls,
        *,
        histories: int = 30,
        steps: int = 40,
        seed: int = 0,
        save_to: str | Path = "failure.jsonl",
    ) -> dict[str, int]:
        """Play random histories. A failure is shrunk, saved as commands, and raised.

        A pass prints and returns how often the histories preempted, swapped and so on.

        Hypothesis spends most of a run on variants of a few histories. Here each one is new.
        """
        __tracebackhide__ = True
        if cls().invariants:
            raise TypeError("`run` calls `check`; only `TestCase` calls an @invariant")
        coverage = Coverage()
        for number in range(histories):
            choices = Choices(Random(f"{seed}/{number}").randrange)
            if failure := cls._explore(choices, steps, coverage):
                error, history = cls._shrink(failure)
                Path(save_to).write_text("".join(f"{json.dumps(line)}\n" for line in history))
                saved, file = count(len(history), "command"), shlex.quote(str(save_to))
                error.add_note(f"Saved {saved}. To step through them: hoofprint debug {file}")
                raise error.with_traceback(_from_users_code(error))
        print(coverage)
        return dict(coverage.counts)

    @classmethod
    def check_log(cls, location: str | Path) -> dict[str, int]:
        """Run your checks over a stored log. A failure names the first event that breaks them."""
        __tracebackhide__ = True
        machine, before = cls(), INITIAL
        batch: list[Event] = []
        with open_log(location) as log:
            for event, after in replay(log.events()):
                batch.append(event)
                if event.last:
                    if error := machine._error_after(batch, before, after):
                        first = cls._first_to_break(batch, before)
                        when = f"event {first.seq}, at {format_instant(first.at)}"
                        error.add_note(f"It first breaks with {when}: {describe(first)}")
                        raise error.with_traceback(_from_users_code(error))
                    before, batch = after, []
        print(machine._coverage)
        return dict(machine._coverage.counts)

    def _after_batch(self, events: list[Event], before: State, after: State) -> None:
        self.check(after)
        self.check_events(events, before, after)
        if not self._checker.ending:
            self._coverage.add(events)

    def _error_after(self, events: list[Event], before: State, after: State) -> Exception | None:
        try:
            self._after_batch(events, before, after)
        except Exception as error:
            return error
        return None

    @classmethod
    def _first_to_break(cls, batch: list[Event], before: State) -> Event:
        """Of a batch that fails: the event with which a part of it starts to fail."""

        def fails(last: int) -> bool:
            part = batch[: last + 1]
            return cls()._error_after(part, before, fold(part, before)) is not None

        return batch[bisect_left(range(len(batch) - 1), True, key=fails)]

    @classmethod
    def _begin(cls, choices: Choices) -> Script:
        return Script.begin(choices, cls.config, nodes=cls.nodes, reloads=cls.reloads)

    @initialize(data=st.data())
    def _open(self, data: st.DataObject) -> None:
        self._script = self._begin(choices_of(data.draw))
        self._play(self._script.opening)

    @rule(data=st.data())
    def _step(self, data: st.DataObject) -> None:
        self._play(self._script.next_batch(choices_of(data.draw), self._checker.scheduler))

    def teardown(self) -> None:
        if self._sound:
            self._checker.finish()

    def _play(self, batch: History) -> None:
        self._sound = False
        state = self._checker.scheduler.state
        if state.seq:  # the first batch only sets the cluster up
            batch = [command for command in batch if self.allows(command, state)]
        if batch:
            self._checker.play(batch)
        self._sound = True

    def _attempt(self, batches: Iterable[History]) -> _Failure | None:
        try:
            for batch in batches:
                self._play(batch)
            self.teardown()
        except Exception as error:
            return _Failure(error, self._checker.history)
        return None

    @classmethod
    def _explore(cls, choices: Choices, steps: int, coverage: Coverage) -> _Failure | None:
        machine, script = cls(), cls._begin(choices)
        machine._coverage = coverage
        return machine._attempt(script.batches(choices, machine._checker.scheduler, steps))

    @classmethod
    def _replay(cls, history: History) -> _Failure | None:
        return cls()._attempt(list(batch) for _, batch in groupby(history, itemgetter("at")))

    @classmethod
    def _shrink(cls, found: _Failure) -> _Failure:
        """It stays as it is if it does not happen again, as with a `check` that is flaky."""
        shortest = found

        def fails(history: History) -> bool:
            nonlocal shortest
            failure = cls._replay(found.history[:1] + history)
            if failure is None or failure.origin != found.origin:
                return False
            shortest = failure
            return True

        shrink(found.history[1:], fails)  # the first is the configuration
        return shortest


def _from_users_code(error: Exception) -> TracebackType | None:
    """Without this package's frames at its start, unless the failure is hoofprint's own."""
    rest = error.__traceback__
    while rest and rest.tb_frame.f_globals.get("__package__") == __package__:
        rest = rest.tb_next
    return rest or error.__traceback__
