"""Turns commands, and the passing of time, into whole batches of events."""

from collections.abc import Iterable, Iterator

from hoofprint.domain.commands import Command
from hoofprint.domain.events import RULES_VERSION, Event
from hoofprint.projections.state import State
from hoofprint.scheduler.amendments import end_spare
from hoofprint.scheduler.cache.scheduler_cache import SchedulerCache
from hoofprint.scheduler.futile_repeats import only_futile_repeats
from hoofprint.scheduler.intake import Outcome, take
from hoofprint.scheduler.normal_pass import end_lapsed_backoff
from hoofprint.scheduler.ordering import oldest_first
from hoofprint.scheduler.preemption.attempts import end_lapsed_attempts
from hoofprint.scheduler.preemption.quota import fire_quota_timers
from hoofprint.scheduler.queues import remove_empty_queues
from hoofprint.scheduler.step import step
from hoofprint.scheduler.timers import fire_app_timers
from hoofprint.scheduler.transaction import Batch, PartitionTransaction


class Scheduler:
    """Every batch follows from `state`, which must be that at the end of a batch, and its input.

    The caches hold nothing of their own, so a new scheduler on the same state decides the same.
    """

    def __init__(self, state: State, rules: int = RULES_VERSION) -> None:
        self.state = state
        self.rules = rules  # the version that it decides by
        self._caches: dict[str, SchedulerCache] = {}
        self._now = state.at  # of the caches; fruitless wake-ups move it past the log's time

    def next_deadline(self) -> int | None:
        """When time alone may next change something. None if only fruitless repeats remain."""
        if self.state.origin.mode == "pause":
            return None
        self._prepare(self._now)
        earliest = None
        for name, cache in self._caches.items():
            time = cache.deadlines.next_deadline(self.state.partitions[name], self._now)
            if time is not None and (earliest is None or time < earliest):
                earliest = time
        return earliest and max(earliest, self._now)  # it may have passed during a pause

    def advance(self, to: int) -> Iterator[list[Event]]:
        """Fire the deadlines up to and including `to`; yield the batch of each that mattered."""
        self._prepare(to)
        while (now := self.next_deadline()) is not None and now <= to:
            if events := self._finish(Batch(self.state, now, actor=None, rules=self.rules)):
                yield events

    def decide(
        self, commands: Iterable[Command], now: int, actor: str
    ) -> tuple[list[Event], list[Outcome]]:
        """One batch of commands, after `advance(now)`. `actor` is for those that name none."""
        assert now >= self.state.at
        self._prepare(now)
        batch = Batch(self.state, now, actor=actor, rules=self.rules)
        outcomes = [take(batch, command) for command in commands]
        return self._finish(batch), outcomes

    def _prepare(self, now: int) -> None:
        if now < self._now or len(self._caches) != len(self.state.partitions):
            self._now = self.state.at
            transactions = Batch(self.state, self._now, actor="", rules=self.rules).transactions
            self._caches = {name: SchedulerCache(txn) for name, txn in transactions.items()}

    def _finish(self, batch: Batch) -> list[Event]:
        known, self._caches = self._caches, {}
        for name, txn in batch.transactions.items():
            cache = known.get(name)
            settings = txn.cluster.partition.settings
            if cache is None or cache.settings is not settings or cache.mode != batch.origin.mode:
                cache = SchedulerCache(txn)
            _settle(txn, cache)
            self._caches[name] = cache
        self._now = batch.now
        if batch.events:
            self.state = batch.state()
        return batch.close()


def _settle(txn: PartitionTransaction, cache: SchedulerCache) -> None:
    batch = txn.batch
    fires_deadlines = batch.actor is None
    if fires_deadlines:
        if txn.cluster.nodes and only_futile_repeats(txn, cache):
            return
        cache.notice_time(txn)
        apps = txn.cluster.workload.apps
        due = cache.deadlines.app_timers.take_due(txn.now)
        for name in sorted(due, key=lambda name: apps[name].seq):
            fire_app_timers(txn, name)
        if spared := cache.deadlines.spare_timers.take_due(txn.now):
            for ask in oldest_first(txn.cluster, spared):
                end_spare(txn, ask)
    if cache.mode == "decide":
        if txn.cluster.partition.quota_timers:
            fire_quota_timers(txn)
        while True:
            cache.sync(txn)
            seq = batch.seq
            if not txn.cluster.nodes or not (step(txn, cache) or batch.seq > seq):
                break
    if fires_deadlines:
        _end_lapsed_series(txn, cache)
    if txn.vacated:
        remove_empty_queues(txn)
    cache.sync_all(txn)


def _end_lapsed_series(txn: PartitionTransaction, cache: SchedulerCache) -> None:
    deadlines = cache.deadlines
    deadlines.update(txn.cluster, txn.now)
    for ask in oldest_first(txn.cluster, deadlines.attempts.due(txn.now)):
        end_lapsed_attempts(txn, ask)
        cache.reconsider(ask)
    apps = txn.cluster.workload.apps
    for name in sorted(deadlines.backoffs.due(txn.now), key=lambda name: apps[name].seq):
        end_lapsed_backoff(txn, apps[name])
