"""The one thread that writes the log, and the heartbeat that keeps its right to."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import islice
from typing import Any, Literal, NamedTuple, Self, TypeVar

from hoofprint.domain.commands import Command
from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.time import MINUTE, SECOND, format_instant
from hoofprint.engine.engine import Engine, wall_clock
from hoofprint.eventstore import EventStore, NotLeader, reason_of
from hoofprint.eventstore.database import LEASE_S
from hoofprint.output.text import plain
from hoofprint.projections.state import State
from hoofprint.scheduler.intake import Outcome

HEARTBEAT_S = 0.5
STUCK_S = 10
MAX_CLOCK_SKEW = MINUTE
MAX_WAITING_COMMANDS = 200_000
_COMMANDS_PER_SHARED_COMMIT = 2000
COMMIT_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, math.inf)

_log = logging.getLogger(__name__)

T = TypeVar("T")
Role = Literal["leader", "follower", "unavailable"]


class Status(NamedTuple):
    role: Role
    detail: str


_LEADER = Status("leader", "this server leads, and writes the log")
_FOLLOWER = Status("follower", "this server follows the log; send commands to the leader")


class WriteRefused(HoofprintError):
    def __init__(
        self, code: Literal["busy", "not_leader", "commit_failed", "unavailable"], detail: str
    ) -> None:
        super().__init__(detail)
        self.code = code


class Committed(NamedTuple):
    seq: int  # the log's end, after the decisions that followed
    outcomes: list[Outcome]


class CommitTimes(NamedTuple):
    """How long orders took from their receipt to their commit."""

    within: tuple[int, ...] = (0,) * len(COMMIT_BUCKETS_S)  # how many were within each bucket
    total_s: float = 0

    def after(self, seconds: float) -> "CommitTimes":
        buckets = zip(self.within, COMMIT_BUCKETS_S, strict=True)
        within = tuple(count + (seconds <= most) for count, most in buckets)
        return CommitTimes(within, self.total_s + seconds)


class _Order(NamedTuple):
    commands: Sequence[Command]
    answer: Future[Any]
    received: float
    job: Callable[[Engine], object] | None = None  # in place of commands


class Writer:
    """Leads if it can, and follows the log otherwise.

    The heartbeat has its own thread, so that a long batch does not cost the lease. What it finds
    is only advice: the store checks the lease again inside each append.
    """

    def __init__(
        self,
        store: EventStore,
        actor: str,
        clock: Callable[[], int] = wall_clock,
        *,
        fires_timers: bool = True,  # an adapter does that itself, while it hears its cluster
    ) -> None:
        self.status = Status("unavailable", "this server is starting")
        self.on_progress: Callable[[], object] = lambda: None  # called on the writer's thread
        self.input_trouble: Callable[[], str | None] = lambda: None  # of a leader's adapter
        self.term = 0  # grows when the role changes, or the log changes by another hand
        self.clock = clock
        self.commit_times = CommitTimes()
        self._store = store
        self._fires_timers = fires_timers
        self._led_at = -math.inf  # when the last campaign that it won began
        self._engine = Engine(store, actor, clock)
        self._busy_since: float | None = None  # while the writer's thread is not waiting
        self._stopping = threading.Event()
        self._news = threading.Condition()  # guards the next three
        self._orders: deque[_Order] = deque()
        self._waiting = 0  # commands
        self._election: Status | None = None
        self._threads = [
            threading.Thread(target=self._write, name="writer"),
            threading.Thread(target=self._beat, name="heartbeat"),
        ]

    def __enter__(self) -> Self:
        self._assume(self._campaign())
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._news:
            self._stopping.set()
            self._news.notify()
        for thread in self._threads:
            thread.join()
        self._store.resign()

    def current_state(self) -> State:
        """As committed."""
        return self._engine.state

    def holds_lease(self, term: int) -> bool:
        """For acts outside the log, which no append checks. False after a suspension."""
        fresh = time.monotonic() - self._led_at < LEASE_S
        return fresh and self.term == term and self.status == _LEADER

    def trouble(self) -> str | None:
        """What is wrong, whatever the role. It never waits."""
        return self._own_trouble() or (self.input_trouble() if self.status == _LEADER else None)

    def _own_trouble(self) -> str | None:
        since = self._busy_since
        if since is not None and (busy_s := time.monotonic() - since) > STUCK_S:
            return f"scheduling is stuck: one step has taken {busy_s:.0f} seconds so far"
        return clock_trouble(self._engine.state.at, self.clock())

    def submit(self, commands: Sequence[Command]) -> Future[Committed]:
        return self._enqueue(_Order(commands, Future(), time.monotonic()))

    def run(self, job: Callable[[Engine], T]) -> Future[T]:
        """For commands that depend on the state. The job stages them, on the writer's thread.

        Its result is given after the commit.
        """
        return self._enqueue(_Order((), Future(), time.monotonic(), job))

    def _enqueue(self, order: _Order) -> Future[Any]:
        with self._news:
            if self._waiting + len(order.commands) > MAX_WAITING_COMMANDS:
                raise WriteRefused("busy", f"{self._waiting:,} commands are waiting already")
            self._waiting += len(order.commands)
            self._orders.append(order)
            self._news.notify()
        return order.answer

    def _beat(self) -> None:
        troubled = False
        while not self._stopping.wait(HEARTBEAT_S):
            if (trouble := self._own_trouble()) and not troubled:
                _log.warning("not healthy: %s", trouble)
            troubled = trouble is not None
            election = self._campaign()
            with self._news:
                self._election = election
                self._news.notify()

    def _campaign(self) -> Status:
        began = time.monotonic()
        try:
            leads = self._store.try_lead()
        except Exception as error:
            return _status_after(error)
        self._led_at = began if leads else -math.inf
        return _LEADER if leads else _FOLLOWER

    def _write(self) -> None:
        announced, self._busy_since = self._engine.state.seq, time.monotonic()
        while not self._stopping.is_set():
            timeout_s = self._fire_deadlines()
            if announced != self._engine.state.seq:
                announced = self._engine.state.seq
                self.on_progress()
            self._busy_since = None
            election, orders = self._await_news(timeout_s)
            self._busy_since = time.monotonic()
            if election:
                self._assume(election)
            if plain_orders := [order for order in orders if not order.job]:
                self._carry_out(plain_orders)
            for order in orders:
                if order.job:
                    self._run_job(order.job, order)

    def _await_news(self, timeout_s: float | None) -> tuple[Status | None, list[_Order]]:
        """Takes all the orders that came during the last commit, so that they share the next."""
        with self._news:
            self._news.wait_for(
                lambda: self._orders or self._election or self._stopping.is_set(), timeout_s
            )
            election, self._election = self._election, None
            orders, size = [], 0
            while self._orders and size < _COMMANDS_PER_SHARED_COMMIT:
                orders.append(self._orders.popleft())
                size += len(orders[-1].commands)
            self._waiting -= size
        return election, [order for order in orders if order.answer.set_running_or_notify_cancel()]

    def _assume(self, status: Status) -> None:
        """Even a leader's state can be out of date.

        Its lease lapsed, a failed commit went through, a failover rewound the log, or a job
        failed halfway.
        """
        failed = self.status.role == "unavailable"
        try:
            if status.role != "unavailable" and (failed or not self._engine.is_current()):
                self._engine.catch_up()
                self.term += 1
        except Exception as error:
            status = _status_after(error)
        self._become(status)

    def _become(self, status: Status) -> None:
        if status != self.status:
            _log.info("%s: %s", status.role, plain(status.detail))
            self.term += 1
        self.status = status

    def _carry_out(self, orders: list[_Order]) -> None:
        if self.status != _LEADER:
            _refuse(orders, self.status, tried=False)
            return
        try:
            result = self._engine.apply([command for o in orders for command in o.commands])
        except Exception as error:
            self._become(_status_after(error))
            _refuse(orders, self.status, tried=True)
            return
        outcomes = iter(result.outcomes)
        for commands, answer, received, _ in orders:
            self.commit_times = self.commit_times.after(time.monotonic() - received)
            answer.set_result(Committed(result.upto, list(islice(outcomes, len(commands)))))

    def _run_job(self, job: Callable[[Engine], object], order: _Order) -> None:
        if self.status != _LEADER:
            _refuse([order], self.status, tried=False)
            return
        before = self._engine.state.seq
        try:
            result = job(self._engine)
            self._engine.commit()
        except Exception as error:
            self._become(_status_after(error))
            _refuse([order], self.status, tried=True)
        else:
            if self._engine.state.seq != before:
                self.commit_times = self.commit_times.after(time.monotonic() - order.received)
            order.answer.set_result(result)

    def _fire_deadlines(self) -> float | None:
        """Returns the seconds to the next. If the clock steps, a heartbeat soon asks again."""
        # An observed log's time is its last contact, so only its commands may move it.
        if self.status != _LEADER or self._engine.state.mode == "observe" or not self._fires_timers:
            return None
        try:
            now = max(self.clock(), self._engine.state.at)
            deadline = self._engine.next_deadline()
            if deadline is not None and deadline <= now:
                self._engine.advance(now)
                deadline = self._engine.next_deadline()
        except Exception as error:
            self._become(_status_after(error))
            return None
        if deadline is None:
            return None
        return min((deadline - self.clock()) / SECOND, threading.TIMEOUT_MAX)


def clock_trouble(log_time: int, clock: int) -> str | None:
    if log_time - clock <= MAX_CLOCK_SKEW:
        return None
    return (
        f"the log is ahead of the clock: its time stands at {format_instant(log_time)}, "
        "and no timer runs until the clock has caught up"
    )


def _status_after(error: Exception) -> Status:
    """It lasts until a heartbeat finds the log in order."""
    if isinstance(error, NotLeader):
        return _FOLLOWER
    if isinstance(error, HoofprintError):
        return Status("unavailable", reason_of(error))
    _log.error("this is a bug in hoofprint", exc_info=error)
    return Status("unavailable", "an internal error; see the server's output")


def _refuse(orders: list[_Order], status: Status, *, tried: bool) -> None:
    for order in orders:
        if status == _FOLLOWER:
            refusal = WriteRefused("not_leader", status.detail)
        elif tried:
            advice = "the commands may or may not be in the log: send them again with the same ids"
            refusal = WriteRefused("commit_failed", f"{status.detail}; {advice}")
        else:
            refusal = WriteRefused("unavailable", f"{status.detail}; nothing was written")
        order.answer.set_exception(refusal)
