"""The life of a simulated job: one ask or, if no node holds it, a Hard gang."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from hoofprint.domain import commands as cmd
from hoofprint.domain.commands import Command
from hoofprint.domain.resources import Resources, add
from hoofprint.domain.time import DAY, MINUTE, SECOND
from hoofprint.projections.workload import App
from hoofprint.simulator.gang_queue import GangQueue
from hoofprint.simulator.job_spec import TAG, JobSpec, as_tag
from hoofprint.simulator.manager import Controller, ResourceManager
from hoofprint.simulator.obstacles import find_obstacle

MAX_RESTARTS = 1000
LONGEST_TIMEOUT = 32 * DAY
SHORTEST_RUN_FOR_SLOWDOWN = 10 * SECOND


class Owner(NamedTuple):
    """What the placement rules see."""

    user: str
    groups: tuple[str, ...]
    queue: str | None
    tags: dict[str, str]


@dataclass
class JobTracker:
    """The gang queue and the totals that the jobs of one run share."""

    gang_queue: GangQueue = field(default_factory=GangQueue)
    finished: int = 0
    gangs: int = 0
    resubmitted: int = 0
    slowdowns: float = 0  # their sum
    useful: Resources = field(default_factory=dict)  # finished runs, times microseconds
    unschedulable: Counter[str] = field(default_factory=Counter)  # by reason
    examples: dict[str, str] = field(default_factory=dict)  # the first for each reason


class SimulatedJob(Controller):
    def __init__(
        self, name: str, owner: Owner, spec: JobSpec, tracker: JobTracker, at: int
    ) -> None:
        self.app = name
        self._owner, self._spec, self._tracker, self._submitted = owner, spec, tracker, at
        self._members: list[Resources] = []  # none unless it is a gang
        self._admitted = False
        self._preemptions = 0

    @property
    def ends(self) -> bool:
        return True

    def submit(self, manager: ResourceManager) -> Command:
        self._lay_out(manager)
        self._tracker.gangs += bool(self._members)
        manager.register(self)
        return self._add_app(manager)

    def resume(self, manager: ResourceManager) -> None:
        """Take over an application that is in the cluster. Call it on the oldest first."""
        self._lay_out(manager)
        app, gang_queue = manager.cluster.apps[self.app], self._tracker.gang_queue
        if self._members and not app.real_allocated:
            gang_queue.join(manager, self.app, app.at + self._spec.rest, self._ask_members)
            if app.state != "New":
                gang_queue.resume_gathering(self.app)
        manager.register(self)

    def reconcile(self, manager: ResourceManager) -> list[Command]:
        app = manager.cluster.workload.apps[self.app]
        if app.rejection is not None:
            self._give_up(manager, "rejected by placement", app.rejection)
            return []
        if not self._admitted and app.allocated == app.in_placeholders:
            self._admitted = True
            if obstacle := find_obstacle(manager, app, self._spec):
                return self._withdraw(manager, *obstacle)
        return (
            self._reconcile_gang(manager, app)
            if self._members
            else self._reconcile_ask(manager, app)
        )

    def abandon(self, manager: ResourceManager) -> list[Command]:
        return self._withdraw(manager, "stuck", "it still waited when nothing more could happen")

    def _reconcile_ask(self, manager: ResourceManager, app: App) -> list[Command]:
        key = f"{self.app}/1"
        ask = manager.cluster.workload.asks.get(key)
        if ask is None:
            return [self._ask(manager, key, self._spec.resources)]
        if ask.allocated_at is None:
            return []
        self.wake_at = end = ask.allocated_at + self._spec.run_time
        if end <= manager.now:
            return self._finish(manager)
        if ask.victim:
            self.wake_at = min(end, manager.stopped_at[key] + self._spec.grace)
        if self.wake_at > manager.now:
            return []
        self.wake_at, self._admitted = None, False
        self._preemptions += 1
        if self._preemptions > MAX_RESTARTS:
            return self._withdraw_after_restarts(manager)
        again = self._ask(manager, key, self._spec.resources, retry_of=key)
        return [manager.command(cmd.Confirm, key=key), again]

    def _reconcile_gang(self, manager: ResourceManager, app: App) -> list[Command]:
        if app.state == "New":
            return []  # until its turn in the gang queue
        if app.state == "Failing":
            return self._retry_failed(manager, app)
        asks = manager.cluster.workload.asks
        stopping = {key: at for key, at in manager.stopped_at.items() if key in app.asks}
        marked = [at for key, at in stopping.items() if asks[key].victim]
        stop = min(marked) + self._spec.grace if marked else None
        if app.real_allocated == self._spec.resources:
            self._tracker.gang_queue.leave(manager, self.app)
            end = max(asks[key].allocated_at or 0 for key in app.asks) + self._spec.run_time
            if end <= manager.now:
                return self._finish(manager)
            self.wake_at = end if stop is None else min(end, stop)
        elif stop is not None:
            self.wake_at = stop
        elif stopping:
            return [manager.command(cmd.Confirm, key=key) for key in stopping]
        elif not app.pending and not app.real_allocated:
            return self._ask_members(manager, app)
        elif not app.pending and not app.replacing:  # a member's node has gone
            self.wake_at = manager.now
        if self.wake_at is None or self.wake_at > manager.now:
            return []
        # Without a growing backoff, two gangs could preempt each other for ever.
        rest = min((2**self._spec.restarts - 1) * MINUTE, self._spec.run_time)
        return self._resubmit(manager, app, failed_alone=False, rest=rest)

    def _retry_failed(self, manager: ResourceManager, app: App) -> list[Command]:
        alone = manager.cluster.partition.allocated == app.allocated
        if alone and self._spec.failed_alone:
            return self._withdraw(manager, "stuck", "it twice failed to gather on idle nodes")
        timeout = min(LONGEST_TIMEOUT, 2 * self._spec.timeout)
        return self._resubmit(manager, app, failed_alone=alone, timeout=timeout, rest=0)

    def _resubmit(self, manager: ResourceManager, app: App, **changes: Any) -> list[Command]:
        spec = self._spec
        if spec.restarts >= MAX_RESTARTS:
            return self._withdraw_after_restarts(manager)
        since = spec.waiting_since if spec.restarts else app.at
        changes["waiting_since"] = None if app.real_allocated else since
        self._spec = replace(spec, restarts=spec.restarts + 1, **changes)
        self._tracker.resubmitted += 1
        self.wake_at, self._admitted = None, False
        self._tracker.gang_queue.leave(manager, self.app)
        return [manager.command(cmd.RemoveApp, app=self.app), self._add_app(manager)]

    def _finish(self, manager: ResourceManager) -> list[Command]:
        tracker, run_time = self._tracker, self._spec.run_time
        tracker.finished += 1
        tracker.useful = add(tracker.useful, self._spec.resources, run_time)
        turnaround = manager.now - self._submitted
        tracker.slowdowns += max(1, turnaround / max(run_time, SHORTEST_RUN_FOR_SLOWDOWN))
        self.done, self.wake_at = True, None
        # Removed at once, it does not stay in the state for three days.
        return [
            manager.command(cmd.Release, app=self.app),
            manager.command(cmd.RemoveApp, app=self.app),
        ]

    def _withdraw_after_restarts(self, manager: ResourceManager) -> list[Command]:
        return self._withdraw(manager, "restarted too often", f"{MAX_RESTARTS:,} times")

    def _withdraw(self, manager: ResourceManager, reason: str, detail: str) -> list[Command]:
        self._give_up(manager, reason, detail)
        return [manager.command(cmd.RemoveApp, app=self.app)]

    def _give_up(self, manager: ResourceManager, reason: str, detail: str) -> None:
        self._tracker.unschedulable[reason] += 1
        self._tracker.examples.setdefault(reason, f"job {self.app}: {detail}")
        self._tracker.gang_queue.leave(manager, self.app)
        self.done, self.wake_at = True, None

    def _lay_out(self, manager: ResourceManager) -> None:
        spec, machine = self._spec, manager.machine
        if spec.may_span_nodes and not machine.holds(spec.resources, spec.node_selector):
            self._members = machine.split(spec.resources, spec.node_selector) or []

    def _add_app(self, manager: ResourceManager) -> Command:
        user, groups, queue, tags = self._owner
        gang = None
        if self._members:
            not_before = manager.now + self._spec.rest
            self._tracker.gang_queue.join(manager, self.app, not_before, self._ask_members)
            gang = cmd.GangRequest.model_construct(
                resources=self._spec.resources, style="Hard", timeout=self._spec.timeout
            )
        tags = dict(sorted({**tags, TAG: as_tag(self._spec)}.items()))
        about = {"user": user, "groups": groups, "queue": queue, "tags": tags, "gang": gang}
        return manager.command(cmd.AddApp, app=self.app, **about)

    def _ask(self, manager: ResourceManager, key: str, size: Resources, **more: Any) -> Command:
        constraints = {"priority": self._spec.priority, "node_selector": self._spec.node_selector}
        if not more.get("placeholder"):
            more["expected_s"] = self._spec.time_limit
            if self._spec.restarts and self._spec.waiting_since is None:  # a gang that had started
                more["retry_of"] = key
        return manager.command(
            cmd.AddAsk, app=self.app, key=key, resources=size, **constraints, **more
        )

    def _ask_members(self, manager: ResourceManager, app: App) -> list[Command]:
        """The placeholders of the next size or, once all are held, the real asks.

        The largest size goes first, or a small member could take the only node for a large one.
        Each size is a task group, so that a member meets only placeholders that fit it.
        """
        groups: dict[str, str] = {}
        members = [
            (number, size, groups.setdefault(str(size), f"size-{len(groups) + 1}"))
            for number, size in enumerate(self._members, start=1)
        ]
        missing = next((group for group in groups.values() if group not in app.placeholders), None)
        prefix, placeholder = f"{self.app}/{'p' if missing else ''}", missing is not None
        return [
            self._ask(manager, f"{prefix}{number}", size, task_group=group, placeholder=placeholder)
            for number, size, group in members
            if missing in (None, group)
        ]
