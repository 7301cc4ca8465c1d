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
class Fleet:
    """What the jobs of one run share."""

    line: GangQueue = field(default_factory=GangQueue)
    finished: int = 0
    gangs: int = 0
    resubmitted: int = 0
    slowdowns: float = 0  # their sum
    useful: Resources = field(default_factory=dict)  # finished runs, times microseconds
    unschedulable: Counter[str] = field(default_factory=Counter)  # by reason
    examples: dict[str, str] = field(default_factory=dict)  # the first for each reason


class SimulatedJob(Controller):
    def __init__(self, name: str, owner: Owner, terms: JobSpec, fleet: Fleet, at: int) -> None:
        self.app = name
        self._owner, self._terms, self._fleet, self._submitted = owner, terms, fleet, at
        self._members: list[Resources] = []  # none unless it is a gang
        self._admitted = False
        self._preemptions = 0

    @property
    def ends(self) -> bool:
        return True

    def submit(self, manager: ResourceManager) -> Command:
        self._lay_out(manager)
        self._fleet.gangs += bool(self._members)
        manager.adopt(self)
        return self._add_app(manager)

    def resume(self, manager: ResourceManager) -> None:
        """Take over an application that is in the cluster. Call it on the oldest first."""
        self._lay_out(manager)
        app, line = manager.cluster.apps[self.app], self._fleet.line
        if self._members and not app.real_allocated:
            line.join(manager, self.app, app.at + self._terms.rest, self._ask_members)
            if app.state != "New":
                line.resume_gathering(self.app)
        manager.adopt(self)

    def look(self, manager: ResourceManager) -> list[Command]:
        app = manager.cluster.workload.apps[self.app]
        if app.rejection is not None:
            self._give_up(manager, "rejected by placement", app.rejection)
            return []
        if not self._admitted and app.allocated == app.in_placeholders:
            self._admitted = True
            if obstacle := find_obstacle(manager, app, self._terms):
                return self._withdraw(manager, *obstacle)
        return self._tend_gang(manager, app) if self._members else self._tend_ask(manager, app)

    def abandon(self, manager: ResourceManager) -> list[Command]:
        return self._withdraw(manager, "stuck", "it still waited when nothing more could happen")

    def _tend_ask(self, manager: ResourceManager, app: App) -> list[Command]:
        key = f"{self.app}/1"
        ask = manager.cluster.workload.asks.get(key)
        if ask is None:
            return [self._ask(manager, key, self._terms.resources)]
        if ask.allocated_at is None:
            return []
        self.wake = end = ask.allocated_at + self._terms.run_time
        if end <= manager.now:
            return self._finish(manager)
        if ask.victim:
            self.wake = min(end, manager.stopped_at[key] + self._terms.grace)
        if self.wake > manager.now:
            return []
        self.wake, self._admitted = None, False
        self._preemptions += 1
        if self._preemptions > MAX_RESTARTS:
            return self._withdraw_restless(manager)
        again = self._ask(manager, key, self._terms.resources)
        return [manager.command(cmd.Confirm, key=key), again]

    def _tend_gang(self, manager: ResourceManager, app: App) -> list[Command]:
        if app.state == "New":
            return []  # until the line calls it
        if app.state == "Failing":
            return self._retry_failed(manager, app)
        asks = manager.cluster.workload.asks
        stopping = {key: at for key, at in manager.stopped_at.items() if key in app.asks}
        marked = [at for key, at in stopping.items() if asks[key].victim]
        stop = min(marked) + self._terms.grace if marked else None
        if app.real_allocated == self._terms.resources:
            self._fleet.line.leave(manager, self.app)
            end = max(asks[key].allocated_at or 0 for key in app.asks) + self._terms.run_time
            if end <= manager.now:
                return self._finish(manager)
            self.wake = end if stop is None else min(end, stop)
        elif stop is not None:
            self.wake = stop
        elif stopping:
            return [manager.command(cmd.Confirm, key=key) for key in stopping]
        elif not app.pending and not app.real_allocated:
            return self._ask_members(manager, app)
        if self.wake is None or self.wake > manager.now:
            return []
        # Two gangs could preempt each other for ever. Once one rests long enough, the other ends.
        rest = min((2**self._terms.restarts - 1) * MINUTE, self._terms.run_time)
        return self._resubmit(manager, app, failed_alone=False, rest=rest)

    def _retry_failed(self, manager: ResourceManager, app: App) -> list[Command]:
        alone = manager.cluster.partition.allocated == app.allocated
        if alone and self._terms.failed_alone:
            return self._withdraw(manager, "stuck", "it twice failed to gather on idle nodes")
        timeout = min(LONGEST_TIMEOUT, 2 * self._terms.timeout)
        return self._resubmit(manager, app, failed_alone=alone, timeout=timeout, rest=0)

    def _resubmit(self, manager: ResourceManager, app: App, **changes: Any) -> list[Command]:
        terms = self._terms
        if terms.restarts >= MAX_RESTARTS:
            return self._withdraw_restless(manager)
        since = terms.waiting_since if terms.restarts else app.at
        changes["waiting_since"] = None if app.real_allocated else since
        self._terms = replace(terms, restarts=terms.restarts + 1, **changes)
        self._fleet.resubmitted += 1
        self.wake, self._admitted = None, False
        self._fleet.line.leave(manager, self.app)
        return [manager.command(cmd.RemoveApp, app=self.app), self._add_app(manager)]

    def _finish(self, manager: ResourceManager) -> list[Command]:
        fleet, run_time = self._fleet, self._terms.run_time
        fleet.finished += 1
        fleet.useful = add(fleet.useful, self._terms.resources, run_time)
        turnaround = manager.now - self._submitted
        fleet.slowdowns += max(1, turnaround / max(run_time, SHORTEST_RUN_FOR_SLOWDOWN))
        self.done, self.wake = True, None
        # Removed at once, it does not stay in the state for three days.
        return [
            manager.command(cmd.Release, app=self.app),
            manager.command(cmd.RemoveApp, app=self.app),
        ]

    def _withdraw_restless(self, manager: ResourceManager) -> list[Command]:
        return self._withdraw(manager, "restarted too often", f"{MAX_RESTARTS:,} times")

    def _withdraw(self, manager: ResourceManager, reason: str, detail: str) -> list[Command]:
        self._give_up(manager, reason, detail)
        return [manager.command(cmd.RemoveApp, app=self.app)]

    def _give_up(self, manager: ResourceManager, reason: str, detail: str) -> None:
        self._fleet.unschedulable[reason] += 1
        self._fleet.examples.setdefault(reason, f"job {self.app}: {detail}")
        self._fleet.line.leave(manager, self.app)
        self.done, self.wake = True, None

    def _lay_out(self, manager: ResourceManager) -> None:
        terms, machine = self._terms, manager.machine
        if terms.may_span_nodes and not machine.holds(terms.resources, terms.node_selector):
            self._members = machine.split(terms.resources, terms.node_selector) or []

    def _add_app(self, manager: ResourceManager) -> Command:
        user, groups, queue, tags = self._owner
        gang = None
        if self._members:
            not_before = manager.now + self._terms.rest
            self._fleet.line.join(manager, self.app, not_before, self._ask_members)
            gang = cmd.GangRequest.model_construct(
                resources=self._terms.resources, style="Hard", timeout=self._terms.timeout
            )
        tags = dict(sorted({**tags, TAG: as_tag(self._terms)}.items()))
        about = {"user": user, "groups": groups, "queue": queue, "tags": tags, "gang": gang}
        return manager.command(cmd.AddApp, app=self.app, **about)

    def _ask(self, manager: ResourceManager, key: str, size: Resources, **more: Any) -> Command:
        wishes = {"priority": self._terms.priority, "node_selector": self._terms.node_selector}
        return manager.command(cmd.AddAsk, app=self.app, key=key, resources=size, **wishes, **more)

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
