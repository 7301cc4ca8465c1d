"""The two things that a virtual resource manager can drive."""

from collections.abc import Iterator
from typing import Protocol

from hoofprint.domain.commands import Command
from hoofprint.domain.events import Event
from hoofprint.engine.engine import Engine
from hoofprint.projections.state import State
from hoofprint.scheduler.scheduler import Scheduler


class Driver(Protocol):
    @property
    def state(self) -> State: ...

    def next_deadline(self) -> int | None: ...

    def advance(self, to: int) -> Iterator[list[Event]]: ...

    def send(self, commands: list[Command], now: int) -> list[Event]:
        """One batch. No deadline is due."""


class Logged:
    """The engine commits as events pile up. The caller makes the last commit."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.next_deadline = engine.next_deadline
        self.send = engine.stage_batch

    @property
    def state(self) -> State:
        return self._engine.staged_state

    def advance(self, to: int) -> Iterator[list[Event]]:
        return (batch.events for batch in self._engine.stage_deadlines(to))


class Unlogged(Scheduler):
    """Decides from any state, and stores nothing."""

    def use_rules(self, rules: int) -> None:
        if rules != self.rules:
            self.rules, self._caches = rules, {}

    def send(self, commands: list[Command], now: int) -> list[Event]:
        return self.decide(commands, now, actor="")[0]
