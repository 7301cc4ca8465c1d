"""A resource manager in virtual time: it sends what arrives, and reacts to what is decided.

It runs controllers, as Kubernetes does. Each compares the cluster with what it wants and returns
the commands that are missing. So it can take over from any state, and reconciling twice is safe.
"""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple, cast

from hoofprint.domain import events as ev
from hoofprint.domain.commands import C, Command, trusted_command
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import LATEST_INSTANT, SECOND
from hoofprint.projections.state import EMPTY_CLUSTER, Cluster
from hoofprint.query.provenance import SIMULATOR
from hoofprint.simulator.drivers import Driver
from hoofprint.simulator.machine import Machine

ACTOR = SIMULATOR
DEFAULT_GRACE = 30 * SECOND
NO_APP = ""  # the `app` of a controller that has none, and is woken by every batch

_Address = tuple[str, str | None]

_STOPS = {ev.VictimMarked, ev.ReleaseDemanded}
_ENDS = {ev.AllocationReleased, ev.AskWithdrawn}
_ASK_EVENTS = {ev.AskAllocated, ev.SwapCompleted, *_STOPS, *_ENDS}
_APP_EVENTS = {ev.AppPlaced, ev.AppRejected, ev.AppStateChanged}
_NODE_EVENTS = {ev.NodeAdded, ev.NodeUpdated, ev.NodeRemoved}
_WATCHED = {*_ASK_EVENTS, *_APP_EVENTS, *_NODE_EVENTS, ev.SwapStarted}


class Arrival(NamedTuple):
    """What comes from outside in one batch. It is worked out when its time has come."""

    at: int
    commands: Callable[[], list[Command]]


class Controller(ABC):
    """Manages an application or, if it has a `key`, one of its asks."""

    app: str
    key: str | None = None
    wake_at: int | None = None  # when to reconcile again, even if nothing has happened to it
    done = False

    @property
    def ends(self) -> bool:
        """Whether it has work of a known length, for which the run should wait."""
        return False

    @abstractmethod
    def reconcile(self, manager: "ResourceManager") -> list[Command]: ...

    def abandon(self, manager: "ResourceManager") -> list[Command]:
        """Called when it still waits, and nothing will ever happen again."""
        return []


class ResourceManager:
    def __init__(self, driver: Driver, partition: str, now: int) -> None:
        self.now = now
        self.stopped_at: dict[str, int] = {}  # when each unconfirmed release was asked for
        self._driver = driver
        self._partition = partition
        self._controllers: dict[_Address, Controller] = {}
        self._woken: dict[_Address, Controller] = {}
        self._timers: list[tuple[int, int, Controller]] = []
        self._timer_numbers = count()
        self._machine: Machine | None = None
        self.cluster = self._current_cluster()

    @property
    def machine(self) -> Machine:
        if self._machine is None:
            self._machine = Machine(self.cluster.nodes.values())
        return self._machine

    def command(self, kind: type[C], **fields: Any) -> C:
        return trusted_command(kind, at=self.now, partition=self._partition, actor=ACTOR, **fields)

    def register(self, controller: Controller) -> None:
        """It first reconciles after the batch that is being put together."""
        self._controllers[controller.app, controller.key] = controller
        self.wake(controller.app, controller.key)

    def wake(self, app: str, key: str | None = None) -> None:
        if controller := self._controllers.get((app, key)):
            self._woken[app, key] = controller

    def open_with(self, commands: list[Command]) -> Iterator[list[ev.Event]]:
        """Send a batch before any controller has reconciled."""
        yield from map(self._observe, self._driver.advance(self.now))
        yield self._observe(self._driver.send(commands, self.now))

    def run(
        self, arrivals: Iterator[Arrival], until: int | None = None
    ) -> Iterator[list[ev.Event]]:
        """Each batch that is decided, until all that can end has ended or `until` has passed."""
        arrival = next(arrivals, None)
        while True:
            due, deadline = self._next_due(arrival), self._driver.next_deadline()
            if due is None and not any(
                controller.ends for controller in self._controllers.values()
            ):
                return
            if until is not None and all(at is None or at > until for at in (due, deadline)):
                return
            if deadline is not None and (due is None or deadline <= due):
                self._move_to(deadline)
                yield from map(self._observe, self._driver.advance(self.now))
                continue
            if due is None:
                commands = self._abandon_oldest()
            else:
                self._move_to(due)
                commands = self._reconcile_woken()
                if arrival and arrival.at <= self.now:
                    commands += arrival.commands()
                    arrival = next(arrivals, None)
            if commands:
                yield self._observe(self._driver.send(commands, self.now))

    def _next_due(self, arrival: Arrival | None) -> int | None:
        if self._woken:
            return self.now
        timers = self._timers
        while timers and timers[0][2].wake_at != timers[0][0]:
            heapq.heappop(timers)
        if arrival and timers:
            return min(arrival.at, timers[0][0])
        return arrival.at if arrival else timers[0][0] if timers else None

    def _move_to(self, instant: int) -> None:
        if instant >= LATEST_INSTANT:
            raise InputError("the jobs would still be running after the year 8999")
        self.now = max(self.now, instant)

    def _reconcile_woken(self) -> list[Command]:
        while self._timers and self._timers[0][0] <= self.now:
            at, _, controller = heapq.heappop(self._timers)
            if controller.wake_at == at:
                self.wake(controller.app, controller.key)
        controllers, self._woken = list(self._woken.values()), {}
        if len(controllers) > 1:
            controllers.sort(key=self._age)
        commands: list[Command] = []
        for controller in controllers:
            timer, controller.wake_at = controller.wake_at, None
            commands += controller.reconcile(self)
            if controller.done:
                self._unregister(controller)
            elif controller.wake_at is not None and controller.wake_at != timer:
                heapq.heappush(
                    self._timers, (controller.wake_at, next(self._timer_numbers), controller)
                )
        return commands

    def _abandon_oldest(self) -> list[Command]:
        controller = min((t for t in self._controllers.values() if t.ends), key=self._age)
        self._unregister(controller)
        return controller.abandon(self)

    def _unregister(self, controller: Controller) -> None:
        del self._controllers[controller.app, controller.key]
        self._woken.pop((controller.app, controller.key), None)

    def _age(self, controller: Controller) -> int:
        workload = self.cluster.workload
        known = (
            workload.asks.get(controller.key)
            if controller.key
            else workload.apps.get(controller.app)
        )
        return known.seq if known else 0

    def _observe(self, events: list[ev.Event]) -> list[ev.Event]:
        self.cluster = self._current_cluster()
        self.wake(NO_APP)
        for event in cast(list[Any], events):
            kind = type(event)
            if kind not in _WATCHED or event.partition != self._partition:
                continue
            if kind in _ASK_EVENTS:
                self.wake(event.app)
                self.wake(event.app, event.key)
                if kind in _STOPS:
                    self.stopped_at[event.key] = event.at
                elif kind in _ENDS:
                    self.stopped_at.pop(event.key, None)
            elif kind in _APP_EVENTS:
                self.wake(event.app)
            elif kind is ev.SwapStarted:
                self.wake(event.app)
                self.wake(event.app, event.placeholder_key)
                self.stopped_at[event.placeholder_key] = event.at
            else:
                self._machine = None
        return events

    def _current_cluster(self) -> Cluster:
        return self._driver.state.partitions.get(self._partition, EMPTY_CLUSTER)
