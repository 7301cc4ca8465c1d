"""Remaking from the log what is only a cache of it."""

from collections.abc import Iterable

from hoofprint.archive.results import ProjectionCompared, Rebuilt
from hoofprint.archive.staging import Stage, staging
from hoofprint.audit.snapshots import PROJECTIONS, views_of
from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.events import Event
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import EventStore
from hoofprint.eventstore.chain import head_of
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from hoofprint.projections.state import REDUCERS


def rebuild_snapshots(store: EventStore, events: Iterable[Event]) -> Rebuilt:
    """From all of the store's `events`. The old ones stay if those cannot be replayed."""
    with staging() as stage:
        stage.fold(events)
        store.clear_snapshots()
        save_snapshots(stage, store)
        return Rebuilt(stage.state.seq, stage.snapshot_count + _cover_archive(store))


def _cover_archive(store: EventStore) -> bool:
    """Add a snapshot where the archive ends, if the present would otherwise need its files."""
    end = store.archived_upto()
    if end <= max(store.snapshot_seqs(SNAPSHOT_VERSION), default=0) or not (row := store.row(end)):
        return False
    store.save_snapshot(head_of(row), SNAPSHOT_VERSION, dump_state(state_at(store, end)))
    return True


def save_snapshots(stage: Stage, store: EventStore) -> None:
    for seq, data in stage.snapshots():
        if row := store.row(seq):
            store.save_snapshot(head_of(row), SNAPSHOT_VERSION, data)


def compare_projection(
    store: EventStore, projection: str, events: Iterable[Event], seq: int
) -> ProjectionCompared:
    """Whether one projection, folded alone from the `events` up to `seq`, is what readers see."""
    try:
        alone = REDUCERS[PROJECTIONS[projection]].rebuild(events)
    except (LookupError, RecursionError):
        raise HoofprintError(
            "an event does not fit those before it; run `hoofprint audit`"
        ) from None
    return ProjectionCompared(seq, projection, alone == views_of(state_at(store, seq), projection))
