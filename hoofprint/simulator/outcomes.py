"""Waits, use and preemptions, by queue and user.

A job is an application, which waits from its submission to its first real allocation, as in
`hoofprint jobs`. A simulated gang that is submitted again stays one job.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hoofprint.accounting.meter import Consumption
from hoofprint.accounting.percentiles import percentile
from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import RETIRED
from hoofprint.domain.resources import Resources, add, canonical, total_of
from hoofprint.domain.time import SECOND
from hoofprint.projections.state import Cluster
from hoofprint.simulator.answers import Waits
from hoofprint.simulator.job_spec import JobSpec, job_spec_of

NO_QUEUE = "(rejected)"
REVIVED_TAG = "hoofprint/revived"
"""Marks an application that a replay submits again, because it completed before its next ask."""


class Figures(NamedTuple):
    jobs: int
    started: int
    rejected: int  # applications
    waits: Waits | None  # of those that started, until they first did
    used: Consumption
    utilisation: dict[str, float]  # the part of the cluster's time, for each type that it has
    preemptions: int  # allocations
    asks: int  # real ones
    asks_started: int
    ask_waits: Waits | None


NO_FIGURES = Figures(0, 0, 0, None, {}, {}, 0, 0, 0, None)


@dataclass(slots=True)
class JobOutcome:
    name: str
    user: str
    submitted: int
    starts: list[int] = field(default_factory=list)  # of its real allocations
    ended: int | None = None
    rejected: bool = False
    preemptions: int = 0

    @property
    def started(self) -> int | None:
        return self.starts[0] if self.starts else None


@dataclass(slots=True)
class _Level:
    """An amount that changes over time."""

    now: Resources = field(default_factory=dict)
    _missed: Consumption = field(default_factory=dict)  # had it been `now` ever since 1970

    def change(self, amount: Resources, times: int, at: int) -> None:
        self.now = add(self.now, amount, times)
        self._missed = add(self._missed, amount, times * at)

    def consumed_until(self, end: int) -> Consumption:
        return add(add({}, self.now, end), self._missed, -1)


@dataclass(slots=True)
class _Account:
    jobs: int = 0
    rejected: int = 0
    preemptions: int = 0
    waits: "array[int]" = field(default_factory=lambda: array("q"))
    asks: int = 0
    ask_waits: "array[int]" = field(default_factory=lambda: array("q"))
    held: _Level = field(default_factory=_Level)


class Outcomes:
    """Reads one partition's events. Its period runs from `start` to the last that mattered."""

    TYPES = (
        *("node_added", "node_updated", "node_removed"),
        *("app_submitted", "app_placed", "app_rejected", "app_removed", "app_state_changed"),
        *("ask_added", "ask_allocated", "swap_completed", "ask_resized", "ask_withdrawn"),
        *("victim_marked", "allocation_released"),
    )

    def __init__(self, start: int | None = None, *, keep_jobs: bool = False) -> None:
        self.start, self.end = start, start or 0
        self.jobs: list[JobOutcome] = []  # in order of submission, if they are kept
        self._keep_jobs = keep_jobs
        self._accounts: dict[tuple[str, str], _Account] = defaultdict(_Account)
        self._capacity = _Level()
        self._latest: dict[str, JobOutcome] = {}  # by application
        self._just_removed: JobOutcome | None = None  # a gang that may be submitted again
        self._asks_waiting: dict[str, int] = {}  # since when, by key
        self._asks_running: dict[str, tuple[int, int]] = {}  # when each came, and started
        self._is_new_job = False  # the application that was submitted last
        self._handlers: dict[str, Callable[[Any], None]] = {
            kind: getattr(self, f"_on_{kind}") for kind in self.TYPES
        }

    def resume(
        self, cluster: Cluster, simulated: dict[str, JobSpec], started: dict[str, int]
    ) -> None:
        """Begin with what is there at `start`. What waits then counts, with its whole wait."""
        self._capacity.change(cluster.partition.capacity, 1, self.end)
        for app in sorted((app for app in cluster.apps.values() if app.live), key=lambda a: a.seq):
            spec = simulated.get(app.name)
            since = spec.waiting_since if spec and spec.restarts else app.at
            job = self._add_job(app.name, app.user, app.at if since is None else since)
            if since is None or app.name in started:
                job.starts.append(started.get(app.name, app.at))
            else:
                self._accounts[app.queue, app.user].jobs += 1
        for ask in cluster.asks.values():
            app = cluster.apps[ask.app]
            if ask.placeholder:
                continue
            if ask.state == "allocated":
                self._accounts[app.queue, app.user].held.change(ask.resources, 1, self.end)
            else:
                self._asks_waiting[ask.key] = ask.at + ((ask.details and ask.details.held) or 0)
                self._accounts[app.queue, app.user].asks += 1

    def read(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            if handler := self._handlers.get(event.type):
                if type(event) is not ev.AppStateChanged:
                    self.end = event.at
                if self.start is None:
                    self.start = event.at
                handler(event)

    @property
    def is_idle(self) -> bool:
        holding = any(account.held.now for account in self._accounts.values())
        return not (holding or any(job.ended is None for job in self._latest.values()))

    def total(self) -> Figures:
        return self._figures(list(self._accounts.values()))

    def by(self, what: str) -> dict[str, Figures]:
        """By `queue` or `user`."""
        groups = defaultdict(list)
        for (queue, user), account in self._accounts.items():
            groups[queue if what == "queue" else user].append(account)
        return {name: self._figures(accounts) for name, accounts in groups.items()}

    def _figures(self, accounts: list[_Account]) -> Figures:
        waits = sorted(wait for account in accounts for wait in account.waits)
        ask_waits = sorted(wait for account in accounts for wait in account.ask_waits)
        used = total_of(account.held.consumed_until(self.end) for account in accounts)
        offered = canonical(self._capacity.consumed_until(self.end))
        return Figures(
            jobs=sum(account.jobs for account in accounts),
            started=len(waits),
            rejected=sum(account.rejected for account in accounts),
            waits=_summary(waits),
            used=used,
            utilisation={kind: used.get(kind, 0) / amount for kind, amount in offered.items()},
            preemptions=sum(account.preemptions for account in accounts),
            asks=sum(account.asks for account in accounts),
            asks_started=len(ask_waits),
            ask_waits=_summary(ask_waits),
        )

    def _add_job(self, name: str, user: str, submitted: int) -> JobOutcome:
        self._latest[name] = job = JobOutcome(name, user, submitted)
        if self._keep_jobs:
            self.jobs.append(job)
        return job

    def _account(self, event: ev.AppEvent) -> _Account:
        return self._accounts[event.queue, event.user]

    def _on_node_added(self, event: ev.NodeAdded) -> None:
        self._capacity.change(event.resources, 1, event.at)

    def _on_node_updated(self, event: ev.NodeUpdated) -> None:
        self._capacity.change(event.growth, 1, event.at)

    def _on_node_removed(self, event: ev.NodeRemoved) -> None:
        self._capacity.change(event.resources, -1, event.at)

    def _on_app_submitted(self, event: ev.AppSubmitted) -> None:
        spec = job_spec_of(event)
        is_again = REVIVED_TAG in event.tags or bool(spec and spec.restarts)
        earlier = self._latest.get(event.app) or self._just_removed
        self._is_new_job = not (is_again and earlier and earlier.name == event.app)
        if earlier and not self._is_new_job:
            self._latest[event.app], earlier.ended = earlier, None
        elif is_again:  # it began before the period, and is counted no more
            self._latest[event.app] = JobOutcome(event.app, event.user, event.at, [event.at])
            self._is_new_job = False
        else:
            self._add_job(event.app, event.user, event.at)

    def _on_app_placed(self, event: ev.AppPlaced) -> None:
        if self._is_new_job:
            self._account(event).jobs += 1

    def _on_app_rejected(self, event: ev.AppRejected) -> None:
        account, job = self._accounts[NO_QUEUE, event.user], self._latest[event.app]
        account.rejected += not job.rejected
        account.jobs += self._is_new_job
        job.rejected, job.ended = True, event.at

    def _on_app_state_changed(self, event: ev.AppStateChanged) -> None:
        if event.state == "Expired":
            self._latest.pop(event.app, None)
        elif job := self._latest.get(event.app):
            if event.state not in RETIRED:
                job.ended = None
            elif job.ended is None:
                job.ended = event.at

    def _on_app_removed(self, event: ev.AppRemoved) -> None:
        self._just_removed = job = self._latest.pop(event.app)
        if job.ended is None:
            job.ended = event.at

    def _on_ask_added(self, event: ev.AskAdded) -> None:
        if not event.placeholder:
            held = (event.details and event.details.held) or 0  # no scheduler could shorten it
            self._asks_waiting[event.key] = event.at + held
            self._account(event).asks += 1

    def _on_ask_allocated(self, event: ev.AskEvent) -> None:
        if not event.placeholder:
            account, job = self._account(event), self._latest[event.app]
            account.held.change(event.resources, 1, event.at)
            since = min(self._asks_waiting.pop(event.key), event.at)
            self._asks_running[event.key] = since, event.at
            account.ask_waits.append(event.at - since)
            if not job.starts:
                account.waits.append(event.at - job.submitted)
            job.starts.append(event.at)

    _on_swap_completed = _on_ask_allocated

    def _on_ask_resized(self, event: ev.AskResized) -> None:
        if event.state == "allocated" and not event.placeholder:
            self._account(event).held.change(event.growth, 1, event.at)

    def _on_ask_withdrawn(self, event: ev.AskWithdrawn) -> None:
        self._asks_waiting.pop(event.key, None)

    def _on_victim_marked(self, event: ev.VictimMarked) -> None:
        self._account(event).preemptions += 1
        self._latest[event.app].preemptions += 1

    def _on_allocation_released(self, event: ev.AllocationReleased) -> None:
        if not event.placeholder:
            self._account(event).held.change(event.resources, -1, event.at)
            times = self._asks_running.pop(event.key, None)
            if event.reason == "UNBOUND":
                self._take_back_start(event, times)

    def _take_back_start(self, event: ev.AskEvent, times: tuple[int, int] | None) -> None:
        """An allocation that was unbound never started, so its ask waits on."""
        account, job = self._account(event), self._latest[event.app]
        if times is None:  # it was allocated before the period
            self._asks_waiting[event.key] = event.at
            account.asks += 1
            return
        self._asks_waiting[event.key], started = times
        account.ask_waits.remove(started - times[0])
        first = job.starts[0]
        job.starts.remove(started)
        if first == started and first != job.started:
            account.waits.remove(first - job.submitted)
            account.waits.extend(start - job.submitted for start in job.starts[:1])


def _summary(waits: Sequence[int]) -> Waits | None:
    return Waits(*(percentile(waits, p) / SECOND for p in (50, 95, 100))) if waits else None
