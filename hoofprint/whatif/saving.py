"""Writes a replay as a log of its own. The file appears only once it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hoofprint.domain.errors import InputError
from hoofprint.domain.events import Event
from hoofprint.engine.replay import snapshot_is_due
from hoofprint.eventstore import EventStore, open_store
from hoofprint.eventstore.location import parse_location
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from hoofprint.projections.state import State
from hoofprint.whatif.replay import Keep

_EVENTS_PER_COMMIT = 2500


@contextmanager
def saving(location: str | Path) -> Iterator[Keep]:
    path = parse_location(location)
    if not isinstance(path, Path):
        raise InputError("a replay is saved as a SQLite file, so give a path")
    if path.exists():
        raise InputError(f"{path} exists already, and a replay is saved only as a new log")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    with TemporaryDirectory() as folder, open_store(Path(folder, "log.db"), write=True) as store:
        writer = _Writer(store)
        yield writer.keep
        writer.commit()
        store.backup(path)


class _Writer:
    def __init__(self, store: EventStore) -> None:
        self._store, self._head = store, store.head()
        self._events: list[Event] = []
        self._last_snapshot = 0

    def keep(self, events: list[Event], state: State) -> None:
        self._events += events
        if len(self._events) >= _EVENTS_PER_COMMIT:
            self.commit()
            if snapshot_is_due(state, self._last_snapshot):
                self._last_snapshot = state.seq
                self._store.save_snapshot(self._head, SNAPSHOT_VERSION, dump_state(state))

    def commit(self) -> None:
        if self._events:
            self._head, self._events = self._store.append(self._events, self._head), []
