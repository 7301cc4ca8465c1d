"""Waits, use and preemptions, by queue and user.

What waits is a simulated job or, in any other log, a real ask.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hoofprint.accounting.meter import Consumption
from hoofprint.accounting.percentiles import percentile
from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources, add, canonical, total_of
from hoofprint.domain.time import SECOND
from hoofprint.projections.state import Cluster
from hoofprint.simulator.answers import Waits
from hoofprint.simulator.job_spec import JobSpec, job_spec_of
from hoofprint.simulator.manager import ACTOR

NO_QUEUE = "(rejected)"


class Figures(NamedTuple):
    jobs: int
    started: int
    rejected: int  # applications
    waits: Waits | None  # of those that started, until they first did
    used: Consumption
    utilisation: dict[str, float]  # the part of the cluster's time, for each type that it has
    preemptions: int  # allocations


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
    held: _Level = field(default_factory=_Level)


class Outcomes:
    """Reads one partition's events. Its period runs from `start` to the last that mattered."""

    TYPES = (
        *("node_added", "node_updated", "node_removed"),
        *("app_submitted", "app_placed", "app_rejected", "app_removed"),
        *("ask_added", "ask_allocated", "swap_completed", "ask_resized", "ask_withdrawn"),
        *("victim_marked", "allocation_released"),
    )

    def __init__(self, start: int | None = None) -> None:
        self.start, self.end = start, start or 0
        self._accounts: dict[tuple[str, str], _Account] = defaultdict(_Account)
        self._capacity = _Level()
        self._jobs_waiting: dict[str, int] = {}  # since when, by application
        self._asks_waiting: dict[str, int] = {}  # by key
        self._is_new_job = False  # the application that was submitted last
        self._handlers: dict[str, Callable[[Any], None]] = {
            kind: getattr(self, f"_on_{kind}") for kind in self.TYPES
        }

    def resume(self, cluster: Cluster, simulated: dict[str, JobSpec]) -> None:
        """Begin with what is there at `start`. What waits then counts, with its whole wait."""
        self._capacity.change(cluster.partition.capacity, 1, self.end)
        for name, spec in simulated.items():
            app = cluster.apps[name]
            since = spec.waiting_since if spec.restarts else app.at
            if since is not None and not (app.real_allocated if app.gang_total else app.peak):
                self._jobs_waiting[name] = since
                self._accounts[app.queue, app.user].jobs += 1
        for ask in cluster.asks.values():
            app = cluster.apps[ask.app]
            if ask.placeholder:
                continue
            if ask.state == "allocated":
                self._accounts[app.queue, app.user].held.change(ask.resources, 1, self.end)
            elif app.name not in simulated:
                self._asks_waiting[ask.key] = ask.at
                self._accounts[app.queue, app.user].jobs += 1

    def read(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            if handler := self._handlers.get(event.type):
                self.end = event.at
                if self.start is None:
                    self.start = event.at
                handler(event)

    @property
    def is_idle(self) -> bool:
        holding = any(account.held.now for account in self._accounts.values())
        return not (holding or self._jobs_waiting or self._asks_waiting)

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
        used = total_of(account.held.consumed_until(self.end) for account in accounts)
        offered = canonical(self._capacity.consumed_until(self.end))
        return Figures(
            jobs=sum(account.jobs for account in accounts),
            started=len(waits),
            rejected=sum(account.rejected for account in accounts),
            waits=Waits(*(percentile(waits, p) / SECOND for p in (50, 95, 100))) if waits else None,
            used=used,
            utilisation={kind: used.get(kind, 0) / amount for kind, amount in offered.items()},
            preemptions=sum(account.preemptions for account in accounts),
        )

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
        self._is_new_job = spec is not None and not spec.restarts
        if self._is_new_job:
            self._jobs_waiting[event.app] = event.at
        elif spec and spec.waiting_since is not None:
            self._jobs_waiting[event.app] = spec.waiting_since

    def _on_app_placed(self, event: ev.AppPlaced) -> None:
        if self._is_new_job:
            self._account(event).jobs += 1

    def _on_app_rejected(self, event: ev.AppRejected) -> None:
        account = self._accounts[NO_QUEUE, event.user]
        account.rejected += 1
        account.jobs += self._is_new_job
        self._jobs_waiting.pop(event.app, None)

    def _on_app_removed(self, event: ev.AppRemoved) -> None:
        self._jobs_waiting.pop(event.app, None)

    def _on_ask_added(self, event: ev.AskAdded) -> None:
        if not event.placeholder and event.actor != ACTOR:
            self._asks_waiting[event.key] = event.at
            self._account(event).jobs += 1

    def _on_ask_allocated(self, event: ev.AskEvent) -> None:
        if not event.placeholder:
            account = self._account(event)
            account.held.change(event.resources, 1, event.at)
            since = self._asks_waiting.pop(event.key, self._jobs_waiting.pop(event.app, None))
            if since is not None:
                account.waits.append(event.at - since)

    _on_swap_completed = _on_ask_allocated

    def _on_ask_resized(self, event: ev.AskResized) -> None:
        if event.state == "allocated" and not event.placeholder:
            self._account(event).held.change(event.growth, 1, event.at)

    def _on_ask_withdrawn(self, event: ev.AskWithdrawn) -> None:
        self._asks_waiting.pop(event.key, None)

    def _on_victim_marked(self, event: ev.VictimMarked) -> None:
        self._account(event).preemptions += 1

    def _on_allocation_released(self, event: ev.AllocationReleased) -> None:
        if not event.placeholder:
            self._account(event).held.change(event.resources, -1, event.at)
