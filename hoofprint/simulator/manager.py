"""A resource manager in virtual time: it sends what arrives, and reacts to what is decided.

Its tenants work like Kubernetes controllers. Each looks at the cluster and says what is missing,
so they can take over from any state, and looking once too often changes nothing.
"""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import BaseModel

from hoofprint.domain import events as ev
from hoofprint.domain.commands import Command
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import LATEST_INSTANT, SECOND
from hoofprint.projections.state import EMPTY_CLUSTER, Cluster
from hoofprint.simulator.drivers import Driver
from hoofprint.simulator.machine import Machine

ACTOR = "hoofprint simulate"
DEFAULT_GRACE = 30 * SECOND
BYSTANDER = ""  # the `app` of a tenant that has none, and looks after every batch

C = TypeVar("C", bound=BaseModel)
_Address = tuple[str, str | None]

_STOPS = {ev.VictimMarked, ev.ReleaseDemanded}
_ENDS = {ev.AllocationReleased, ev.AskWithdrawn}
_ASK_NEWS = {ev.AskAllocated, ev.SwapCompleted, *_STOPS, *_ENDS}
_APP_NEWS = {ev.AppPlaced, ev.AppRejected, ev.AppStateChanged}
_NODE_NEWS = {ev.NodeAdded, ev.NodeUpdated, ev.NodeRemoved}


class Arrival(NamedTuple):
    """What comes from outside in one batch. It is worked out when its time has come."""

    at: int
    commands: Callable[[], list[Command]]


class Controller(ABC):
    """Looks after an application or, if it has a `key`, one of its asks."""

    app: str
    key: str | None = None
    wake: int | None = None  # when to look again, even if nothing has happened to it
    done = False

    @property
    def ends(self) -> bool:
        """Whether it has work of a known length, for which the run should wait."""
        return False

    @abstractmethod
    def look(self, manager: "ResourceManager") -> list[Command]: ...

    def abandon(self, manager: "ResourceManager") -> list[Command]:
        """It waits, and nothing will ever happen again."""
        return []


class ResourceManager:
    def __init__(self, driver: Driver, partition: str, now: int) -> None:
        self.now = now
        self.stopped_at: dict[str, int] = {}  # when each unconfirmed release was asked for
        self._driver = driver
        self._partition = partition
        self._tenants: dict[_Address, Controller] = {}
        self._stirred: dict[_Address, Controller] = {}
        self._alarms: list[tuple[int, int, Controller]] = []
        self._alarm_numbers = count()
        self._machine: Machine | None = None
        self.cluster = self._current_cluster()

    @property
    def machine(self) -> Machine:
        if self._machine is None:
            self._machine = Machine(self.cluster.nodes.values())
        return self._machine

    def command(self, kind: type[C], **fields: Any) -> C:
        """Amounts are base units, and nothing is validated."""
        return kind.model_construct(at=self.now, partition=self._partition, actor=ACTOR, **fields)

    def adopt(self, tenant: Controller) -> None:
        """It first looks after the batch that is being put together."""
        self._tenants[tenant.app, tenant.key] = tenant
        self.stir(tenant.app, tenant.key)

    def stir(self, app: str, key: str | None = None) -> None:
        if tenant := self._tenants.get((app, key)):
            self._stirred[app, key] = tenant

    def open_with(self, commands: list[Command]) -> Iterator[list[ev.Event]]:
        """Send a batch before any tenant has looked."""
        yield from map(self._observe, self._driver.advance(self.now))
        yield self._observe(self._driver.send(commands, self.now))

    def run(self, arrivals: Iterator[Arrival]) -> Iterator[list[ev.Event]]:
        """Each batch that is decided, until all that can end has ended."""
        arrival = next(arrivals, None)
        while True:
            due, deadline = self._next_turn(arrival), self._driver.next_deadline()
            if due is None and not any(tenant.ends for tenant in self._tenants.values()):
                return
            if deadline is not None and (due is None or deadline <= due):
                self._move_to(deadline)
                yield from map(self._observe, self._driver.advance(self.now))
                continue
            if due is None:
                commands = self._abandon_oldest()
            else:
                self._move_to(due)
                commands = self._let_tenants_look()
                if arrival and arrival.at <= self.now:
                    commands += arrival.commands()
                    arrival = next(arrivals, None)
            if commands:
                yield self._observe(self._driver.send(commands, self.now))

    def _next_turn(self, arrival: Arrival | None) -> int | None:
        if self._stirred:
            return self.now
        alarms = self._alarms
        while alarms and alarms[0][2].wake != alarms[0][0]:
            heapq.heappop(alarms)
        if arrival and alarms:
            return min(arrival.at, alarms[0][0])
        return arrival.at if arrival else alarms[0][0] if alarms else None

    def _move_to(self, instant: int) -> None:
        if instant >= LATEST_INSTANT:
            raise InputError("the jobs would still be running after the year 8999")
        self.now = max(self.now, instant)

    def _let_tenants_look(self) -> list[Command]:
        while self._alarms and self._alarms[0][0] <= self.now:
            at, _, tenant = heapq.heappop(self._alarms)
            if tenant.wake == at:
                self.stir(tenant.app, tenant.key)
        tenants, self._stirred = sorted(self._stirred.values(), key=self._age), {}
        commands: list[Command] = []
        for tenant in tenants:
            alarm, tenant.wake = tenant.wake, None
            commands += tenant.look(self)
            if tenant.done:
                self._dismiss(tenant)
            elif tenant.wake is not None and tenant.wake != alarm:
                heapq.heappush(self._alarms, (tenant.wake, next(self._alarm_numbers), tenant))
        return commands

    def _abandon_oldest(self) -> list[Command]:
        tenant = min((t for t in self._tenants.values() if t.ends), key=self._age)
        self._dismiss(tenant)
        return tenant.abandon(self)

    def _dismiss(self, tenant: Controller) -> None:
        del self._tenants[tenant.app, tenant.key]
        self._stirred.pop((tenant.app, tenant.key), None)

    def _age(self, tenant: Controller) -> int:
        workload = self.cluster.workload
        known = workload.asks.get(tenant.key) if tenant.key else workload.apps.get(tenant.app)
        return known.seq if known else 0

    def _observe(self, events: list[ev.Event]) -> list[ev.Event]:
        self.cluster = self._current_cluster()
        self.stir(BYSTANDER)
        for event in cast(list[Any], events):
            kind = type(event)
            if kind in _ASK_NEWS:
                self.stir(event.app)
                self.stir(event.app, event.key)
                if kind in _STOPS:
                    self.stopped_at[event.key] = event.at
                elif kind in _ENDS:
                    self.stopped_at.pop(event.key, None)
            elif kind in _APP_NEWS:
                self.stir(event.app)
            elif kind is ev.SwapStarted:
                self.stir(event.app)
                self.stir(event.app, event.placeholder_key)
                self.stopped_at[event.placeholder_key] = event.at
            elif kind in _NODE_NEWS:
                self._machine = None
        return events

    def _current_cluster(self) -> Cluster:
        return self._driver.state.partitions.get(self._partition, EMPTY_CLUSTER)
