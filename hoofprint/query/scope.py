"""The part of a log that an answer covers: one partition, in one period."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, cast

from hoofprint.domain.events import Configured, Event
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import EventStore
from hoofprint.projections.state import EMPTY_CLUSTER, Cluster, State
from hoofprint.query.moments import Period, find_period
from hoofprint.query.names import choose_partition, partitions_ever
from hoofprint.query.provenance import Provenance, provenance

_EVENTS_PER_REPORT = 2000


class Scope(NamedTuple):
    store: EventStore
    period: Period
    partition: str
    others: list[str]  # the partitions that it leaves out
    horizon: int  # the last event that may be read
    before: State  # the period's first event
    progress: Callable[[int], None] = lambda _: None  # is told the `seq` that has been reached

    @property
    def cluster(self) -> Cluster:
        """The partition as the period begins."""
        return self.before.partitions.get(self.partition, EMPTY_CLUSTER)

    def provenance(self) -> Provenance:
        return provenance(self.store, self.before, self.period.start, self.period.upto)

    def events(
        self, after: int, upto: int, types: Collection[str], containing: Collection[str] = ()
    ) -> Iterator[Event]:
        """Those of this partition, and those of none."""
        found = self.store.events(after, upto, types=types, containing=containing)
        for number, event in enumerate(found):
            if not number % _EVENTS_PER_REPORT:
                self.progress(event.seq)
            if getattr(event, "partition", self.partition) == self.partition:
                yield event


def find_scope(
    store: EventStore,
    start: str | None = None,
    end: str | None = None,
    partition: str | None = None,
    horizon: int | None = None,
) -> Scope:
    """A partition that has been removed can still be named. Nothing past `horizon` is read."""
    period = find_period(store, start, end)
    if horizon is None:
        horizon = store.head().seq
    else:
        period = _cut_short(store, period, horizon)
    before = state_at(store, period.after)
    partitions = set(before.partitions)
    for event in store.events(period.after, period.upto, types=["configured"]):
        partitions.update(cast(Configured, event).partitions)
    if not partitions or partition not in (None, *partitions):
        partitions = partitions_ever(store, horizon)  # only this reads outside the period
    chosen = choose_partition(partitions, partition)
    return Scope(store, period, chosen, sorted(partitions - {chosen}), horizon, before)


def _cut_short(store: EventStore, period: Period, horizon: int) -> Period:
    """The times of later rows may be false, and so may a period that was found by them."""

    def time_of(seq: int) -> int:
        row = store.row(seq) if 0 < seq <= horizon else None
        return row.at if row else 0

    after, upto = min(period.after, horizon), max(0, min(period.upto, horizon))
    end = max(time_of(upto), min(period.end, time_of(horizon)))
    start = min(max(period.start, time_of(max(after, 1))), end)
    return Period(after, upto, start, end, "log_end" if period.ending != "named" else "named")
