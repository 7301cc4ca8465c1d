"""A partition at one moment, and the events that led there."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar, cast

from hoofprint.domain.codec import TYPE_NAMES
from hoofprint.domain.events import PartitionEvent
from hoofprint.eventstore import EventStore
from hoofprint.explain.reasons import Situation
from hoofprint.projections.state import EMPTY_CLUSTER, Cluster, State
from hoofprint.query.search import quoted

E = TypeVar("E", bound=PartitionEvent)


class History(NamedTuple):
    store: EventStore
    state: State
    partition: str
    now: int

    @property
    def cluster(self) -> Cluster:
        return self.state.partitions.get(self.partition, EMPTY_CLUSTER)

    @property
    def situation(self) -> Situation:
        return Situation.of(self.state, self.partition, self.now)

    def events(
        self, name: str, *kinds: type[E], after: int, upto: int | None = None, reverse: bool = False
    ) -> Iterator[E]:
        """Those of this partition that hold the name, in any field."""
        types = [TYPE_NAMES[kind] for kind in kinds]
        last = self.state.seq if upto is None else min(upto, self.state.seq)
        found = self.store.events(
            after, last, types=types, containing=[quoted(name)], reverse=reverse
        )
        return (e for e in cast(Iterator[E], found) if e.partition == self.partition)

    def last_waiting(self, outcome: PartitionEvent, arrival: int) -> int | None:
        """An event to look at, to learn why it waited. None if it did not wait."""
        seq = self.store.seq_at(outcome.at - 1)
        return seq if seq >= arrival else None
