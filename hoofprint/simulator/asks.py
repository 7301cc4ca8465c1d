"""Replays a recorded ask: it runs as long as it did, whenever it starts."""

from dataclasses import dataclass

from hoofprint.domain import commands as cmd
from hoofprint.domain.commands import Command
from hoofprint.projections.workload import Ask
from hoofprint.simulator.jobs import MAX_RESTARTS
from hoofprint.simulator.manager import ACTOR, DEFAULT_GRACE, Controller, ResourceManager


@dataclass(slots=True)
class Ending:
    """What became of an ask in the log."""

    run_time: int | None = None  # if it ran and ended; a victim's lasts until its application ends
    withdrawn: int | None = None  # when, if it never ran
    was_stopped: bool = False  # by the scheduler: preempted, swapped or timed out
    was_preempted: bool = False
    grace: int | None = None  # how long it took to stop, if it was told to and did


class AskController(Controller):
    def __init__(self, ask: cmd.AddAsk, ending: Ending) -> None:
        self.app, self.key, self.ask, self._ending = ask.app, ask.key, ask, ending
        self._is_running = False
        self._restarts = 0

    @property
    def ends(self) -> bool:
        return self._ending.run_time is not None

    def reconcile(self, manager: ResourceManager) -> list[Command]:
        ask = manager.cluster.workload.asks.get(self.ask.key)
        if ask is None:
            self.done = not self._is_running  # or else its node has gone
            return [] if self.done else self._restart(manager)
        self._is_running = ask.allocated_at is not None
        end, stop = self._end(ask), self._stop(manager, ask)
        self.wake_at = min((at for at in (end, stop) if at is not None), default=None)
        if self.wake_at is None or self.wake_at > manager.now:
            return []
        self.done, self.wake_at = end is not None and end <= manager.now, None
        if not ask.releasing:
            return [manager.command(cmd.Release, app=self.app, key=ask.key)]
        confirm = manager.command(cmd.Confirm, key=ask.key)
        return [confirm] if self.done else [confirm, *self._restart(manager)]

    def _end(self, ask: Ask) -> int | None:
        if self._ending.run_time is None or ask.allocated_at is None:
            return self._ending.withdrawn
        return ask.allocated_at + self._ending.run_time

    def _stop(self, manager: ResourceManager, ask: Ask) -> int | None:
        if not ask.releasing:
            return None
        grace = self._ending.grace
        if not self._ending.was_stopped:
            grace = DEFAULT_GRACE if ask.victim else 0
        return None if grace is None else manager.stopped_at[ask.key] + grace

    def _restart(self, manager: ResourceManager) -> list[Command]:
        """If it was preempted in the log too, whatever was sent in its place is in the log."""
        self._is_running = False
        self._restarts += 1
        if self.ask.placeholder or self._ending.was_preempted or self._restarts > MAX_RESTARTS:
            self.done = True
            return []
        return [self.ask.model_copy(update={"at": manager.now, "actor": ACTOR, "node": None})]


class RemovalController(Controller):
    """Removes an application once its asks have ended."""

    def __init__(self, app: str) -> None:
        self.app = app

    def reconcile(self, manager: ResourceManager) -> list[Command]:
        app, asks = manager.cluster.apps.get(self.app), manager.cluster.asks
        if app and not all(asks[key].placeholder for key in app.asks):
            return []
        self.done = True
        return [manager.command(cmd.RemoveApp, app=self.app)] if app and app.live else []
