"""What the explorer keeps between requests, and what it finds out first for each."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from hoofprint.debugger.recent_states import RecentStates
from hoofprint.domain.quantities import VCORE
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.eventstore import EventStore, StoreError
from hoofprint.output.units import Unit, brief, by_importance, fitting_unit
from hoofprint.output.zones import in_zone
from hoofprint.projections.state import EMPTY_CLUSTER, Cluster, State
from hoofprint.query.moments import Moment, find_moment, find_present
from hoofprint.query.names import UnknownName, choose_partition
from hoofprint.report.overview.building import Coverage, Overview
from hoofprint.report.overview.cache import delete_cache, is_damage
from hoofprint.report.overview.loads import resource_types
from hoofprint.server.explorer.address import Address

_CATCH_UP_S = 0.1


class Reader:
    """It opens the overview when it is first needed, and answers one request at a time."""

    def __init__(self, store: EventStore, zone: str | None = None) -> None:
        self.store = store
        self.states = RecentStates(store)
        self.other_states = RecentStates(store)  # of a second moment
        self._zone = zone
        self._turn = threading.Lock()

    @cached_property
    def overview(self) -> Overview:
        return Overview(self.store)

    @contextmanager
    def turn(self, zone: str | None = None) -> Iterator[None]:
        with self._turn, in_zone(zone or self._zone):
            try:
                yield
            except sqlite3.DatabaseError as error:  # the store raises errors of its own
                if is_damage(error):
                    self.__dict__.pop("overview").cache.close()
                    delete_cache(self.store.location)
                raise StoreError(f"the overview's cache failed ({error}); try again") from None


@dataclass(frozen=True)
class Scene:
    """One partition and resource type at one moment."""

    reader: Reader
    address: Address
    coverage: Coverage
    present: Moment
    moment: Moment
    state: State
    partition: str
    partitions: list[str]
    resource: str
    resources: list[str]

    @property
    def store(self) -> EventStore:
        return self.reader.store

    @property
    def overview(self) -> Overview:
        return self.reader.overview

    @property
    def cluster(self) -> Cluster:
        return self.state.partitions.get(self.partition, EMPTY_CLUSTER)

    @property
    def here(self) -> str:
        """The moment, spelled so that it stays the same as the log grows."""
        at = self.address.at
        return at if at and not at.startswith("-") else str(self.moment.seq)

    @cached_property
    def unit(self) -> Unit:
        """Of every figure in the panels. It suits an average node."""
        partition, kind = self.cluster.partition, self.resource
        total = partition.capacity.get(kind) or partition.allocated.get(kind, 0)
        return fitting_unit(kind, total // max(len(self.cluster.nodes), 1) or 2**30)

    def amount(self, base_units: float) -> str:
        return brief(base_units / self.unit.size)


def find_scene(reader: Reader, address: Address) -> Scene:
    present = find_present(reader.store)
    moment = find_moment(reader.store, address.at) if address.at else present
    coverage = reader.overview.extend(_CATCH_UP_S)
    state, types = reader.states.state(moment.seq), resource_types(reader.overview)
    partitions = sorted({*state.partitions, *types}, key=lambda n: (n != DEFAULT_PARTITION, n))
    partition = choose_partition(partitions, address.partition or next(iter(partitions), None))
    queues = state.partitions.get(partition, EMPTY_CLUSTER).queues.values()
    now = {kind for q in queues for kind in (*q.allocated, *q.pending, *(q.max or ()))}
    resources = by_importance({*types.get(partition, ()), *now}) or [VCORE]
    resource = address.resource or resources[0]
    if resource not in resources and coverage.is_complete:
        raise UnknownName("resource type", resource, resources)
    return Scene(
        reader,
        address,
        coverage,
        present,
        moment,
        state,
        partition,
        partitions,
        resource,
        resources,
    )
