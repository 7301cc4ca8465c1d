"""Replays recorded applications and their asks. An ask runs as long as it did, whenever it starts.

While an ask starts or is stopped when it was, the recorded command ends it, in its recorded batch.
Only otherwise does its controller act. So a replay that changes nothing sends what the log holds.
"""

from collections.abc import Callable
from typing import cast

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.commands import Command
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.recorded_commands import recover_command
from hoofprint.simulator.jobs import MAX_RESTARTS
from hoofprint.simulator.manager import DEFAULT_GRACE, Controller, ResourceManager
from hoofprint.simulator.outcomes import REVIVED_TAG
from hoofprint.whatif.lives import Life


def resend(record: ev.CommandRecord, manager: ResourceManager, **changes: object) -> Command:
    """The whole command, now. It loses its `id`, since it may be sent more than once."""
    return recover_command(record).model_copy(update={"at": manager.now, "id": None, **changes})


class ReplayedApp:
    def __init__(self, name: str, record: ev.AppSubmitted) -> None:
        self.name, self.record = name, record
        self.asks: dict[AskController, None] = {}  # those that have not ended, oldest first
        self.removal: ev.AppRemovalRequested | None = None  # sent once its real asks have ended
        self.is_removed = False
        self._added_after: object = None  # the cluster as it was when this was last added

    def submit(self, manager: ResourceManager, **changes: object) -> Command:
        self._added_after = manager.cluster
        return resend(self.record, manager, app=self.name, **changes)

    def is_live(self, manager: ResourceManager) -> bool:
        known = manager.cluster.apps.get(self.name)
        just_added = self._added_after is manager.cluster
        return not self.is_removed and (just_added or bool(known and known.live))

    def revive(self, manager: ResourceManager) -> list[Command]:
        """It may have run sooner than it did, and have completed meanwhile."""
        known = manager.cluster.apps.get(self.name)
        if self.is_live(manager) or (known and known.state != "Completed"):
            return []
        tags = dict(sorted({**self.record.tags, REVIVED_TAG: "true"}.items()))
        return [self.submit(manager, gang=None, tags=tags)]

    def remove_if_done(self, manager: ResourceManager) -> list[Command]:
        if not self.removal or self.is_removed or not all(a.ask.placeholder for a in self.asks):
            return []
        for placeholder in list(self.asks):
            placeholder.finish(manager)
        was_live, self.is_removed = self.is_live(manager), True
        return [resend(self.removal, manager, app=self.name)] if was_live else []


class AskController(Controller):
    key: str

    def __init__(self, owner: ReplayedApp, life: Life, ask: cmd.AddAsk) -> None:
        self.app, self.key, self.ask, self.owner, self.life = owner.name, ask.key, ask, owner, life
        self.is_sent = False
        self.send_at: int | None = None  # None while it waits for its gang
        self.settled_at: int | None = None  # when it first started, or else ended
        self.stopped_as_recorded = False
        self.stopped_from_outside = False
        self.is_on_its_own = False  # the command that ended it in the log came, and did not apply
        self.is_overdue = False  # that command applied, but may have missed it
        self.on_settled: Callable[[], None] = lambda: None
        self._work = life.work
        self._is_running = False
        self._restarts = 0
        owner.asks[self] = None

    @property
    def ends(self) -> bool:
        return self._work is not None and not self.done

    def send(self, manager: ResourceManager, **changes: object) -> list[Command]:
        self.is_sent = True
        ask = self.ask.model_copy(update={"at": manager.now, **changes})
        return [*self.owner.revive(manager), ask]

    def take_over(self, ask: Ask) -> None:
        self.is_sent, self._is_running = True, ask.allocated_at is not None

    def ends_as_recorded(self, manager: ResourceManager) -> bool:
        """Whether the command that ended it in the log should end it here too."""
        life, ask = self.life, manager.cluster.asks.get(self.key)
        if self.stopped_as_recorded or self.stopped_from_outside:
            return True
        if self._work is None:
            return not life.was_stopped and not life.was_preempted
        return self.is_sent and ask is not None and self._end(ask) == life.ended

    def release(self, manager: ResourceManager) -> Command:
        if isinstance(record := self.life.ended_by, ev.ReleaseReceived):
            changes = {"result": None} if self.life.was_preempted else {}
            return resend(
                record, manager, app=self.app, key=self.key, reason="STOPPED_BY_RM", **changes
            )
        return manager.command(cmd.Release, app=self.app, key=self.key)

    def finish(self, manager: ResourceManager) -> None:
        self.done, self.wake_at = True, None
        self.owner.asks.pop(self, None)
        self._settle(manager.now)
        manager.wake(self.app, self.key)

    def reconcile(self, manager: ResourceManager) -> list[Command]:
        if self.done:
            return []
        if not self.is_sent:
            if self.send_at is not None and self.send_at <= manager.now:
                manager.wake(self.app, self.key)
                return self.send(manager)
            self.wake_at = self.send_at
            return []
        ask = manager.cluster.workload.asks.get(self.key)
        if ask is None:
            lost_its_node = self._is_running and not self.is_overdue
            return self._restart(manager) if lost_its_node else self._close(manager)
        self._is_running = ask.allocated_at is not None
        if ask.allocated_at is not None:
            self._settle(ask.allocated_at)
        end, stop = self._own_end(manager, ask), self._own_stop(manager, ask)
        due = min((at for at in (end, stop) if at is not None), default=None)
        if due is None or due > manager.now:
            self.wake_at = due
            return []
        ending = manager.command(cmd.Confirm, key=self.key) if ask.releasing else None
        is_over = end is not None and end <= manager.now
        return [
            ending or self.release(manager),
            *(self._close if is_over else self._restart)(manager),
        ]

    def _end(self, ask: Ask) -> int | None:
        if self._work is None or ask.allocated_at is None:
            return None
        return None if ask.allocated_at in self.life.starts[:-1] else ask.allocated_at + self._work

    def _own_end(self, manager: ResourceManager, ask: Ask) -> int | None:
        life = self.life
        if self.is_overdue:
            return manager.now
        if life.ended is not None and not life.ended_by:  # its gang timed out
            return None if self.ask.placeholder else life.ended
        self._notice_stop(manager, ask)
        end = self._end(ask)
        is_on_time = self.stopped_as_recorded or end == life.ended
        return None if is_on_time and not self.is_on_its_own else end

    def _notice_stop(self, manager: ResourceManager, ask: Ask) -> None:
        if ask.releasing and self.life.was_stopped and not (self._restarts or self.is_on_its_own):
            self.stopped_as_recorded = manager.stopped_at[self.key] == self.life.stops[-1]

    def _own_stop(self, manager: ResourceManager, ask: Ask) -> int | None:
        if not ask.releasing or self.stopped_from_outside:
            return None
        life, since = self.life, manager.stopped_at[self.key]
        if since in life.stops and not (self._restarts or self.is_on_its_own):
            return None
        if life.was_stopped and life.ended is not None:
            return since + life.ended - life.stops[-1]
        return since + (DEFAULT_GRACE if ask.victim else 0)

    def _restart(self, manager: ResourceManager) -> list[Command]:
        self._is_running = False
        self._restarts += 1
        was_given_up = self.life.was_preempted and not self.life.retry
        if self.ask.placeholder or was_given_up or self._restarts > MAX_RESTARTS:
            return self._close(manager)
        manager.wake(self.app, self.key)
        return self.send(manager, node=None, retry_of=self.key)

    def _close(self, manager: ResourceManager) -> list[Command]:
        self.finish(manager)
        return self.owner.remove_if_done(manager)

    def _settle(self, at: int) -> None:
        if self.settled_at is None:
            self.settled_at = at
            self.on_settled()


def ask_of(life: Life, manager: ResourceManager, **changes: object) -> cmd.AddAsk:
    return cast(cmd.AddAsk, resend(life.record, manager, **changes))
