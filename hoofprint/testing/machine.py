"""The state machine, and the file that a failure leaves."""

import json
import shlex
from collections.abc import Hashable, Iterable
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from random import Random
from traceback import extract_tb
from typing import Any, ClassVar, NamedTuple

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from hoofprint.output.text import count
from hoofprint.projections.state import State
from hoofprint.testing.checker import Checker
from hoofprint.testing.choices import Choices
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

    def __init__(self) -> None:
        super().__init__()
        self._checker = Checker(self.check)
        self._sound = False  # whether the last batch passed its checks

    def check(self, state: State) -> None:
        """Assert your invariant. This is called at the end of every batch, deadlines included."""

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
    ) -> None:
        """Play random histories. A failure is shrunk, saved as commands, and raised.

        Hypothesis spends most of a run on variants of a few histories. Here each one is new.
        """
        if cls().invariants:
            raise TypeError("`run` calls `check`; only `TestCase` calls an @invariant")
        for number in range(histories):
            if failure := cls._explore(Choices(Random(f"{seed}/{number}").randrange), steps):
                error, history = cls._shrink(failure)
                Path(save_to).write_text("".join(f"{json.dumps(line)}\n" for line in history))
                saved, file = count(len(history), "command"), shlex.quote(str(save_to))
                error.add_note(f"Saved {saved}. To step through them: hoofprint debug {file}")
                raise error

    @initialize(data=st.data())
    def _open(self, data: st.DataObject) -> None:
        self._script = Script.begin(choices_of(data.draw), self.config)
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
    def _explore(cls, choices: Choices, steps: int) -> _Failure | None:
        machine, script = cls(), Script.begin(choices, cls.config)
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
