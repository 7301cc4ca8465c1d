"""Rows and snapshots that wait on disk until all of them have proved good."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from hoofprint.domain.errors import HoofprintError, InputError
from hoofprint.domain.events import Event
from hoofprint.engine.replay import next_snapshot, snapshot_is_due
from hoofprint.eventstore import GENESIS, Head, Row
from hoofprint.projections.snapshot import dump_state
from hoofprint.projections.state import INITIAL, fold

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA page_size = 16384;
    CREATE TABLE rows (seq INTEGER PRIMARY KEY, at, type, command_id, payload, hash);
    CREATE UNIQUE INDEX ids ON rows (command_id) WHERE command_id IS NOT NULL;
    CREATE TABLE snapshots (seq INTEGER PRIMARY KEY, data);
"""
_EVENTS_PER_COMMIT = 10_000


class Stage:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.state = INITIAL
        self.snapshot_count = 0
        self._database = database
        self._last_snapshot = 0
        self._commit_ends = [0]
        self._ended = False

    def fold(self, events: Iterable[Event]) -> None:
        """Take a snapshot wherever one is due."""
        remaining = iter(events)
        while not self._ended:
            due = next_snapshot(self.state, self._last_snapshot)
            self.state = fold(self._up_to(due, remaining), self.state)
            if not self._ended and snapshot_is_due(self.state, self._last_snapshot):
                self._last_snapshot = self.state.seq
                self.snapshot_count += 1
                snapshot = self.state.seq, dump_state(self.state)
                self._database.execute("INSERT INTO snapshots VALUES (?, ?)", snapshot)

    def _up_to(self, seq: int, events: Iterator[Event]) -> Iterator[Event]:
        """And on to the end of that batch."""
        for event in events:
            yield event
            if event.seq >= seq and event.last:
                return
        self._ended = True

    def keep(self, row: Row, *, ends_batch: bool) -> None:
        try:
            self._database.execute("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?)", row)
        except sqlite3.IntegrityError:
            raise InputError(f"event {row.seq} repeats the id of an earlier command") from None
        if ends_batch and row.seq - self._commit_ends[-1] >= _EVENTS_PER_COMMIT:
            self._commit_ends.append(row.seq)

    def head_at(self, seq: int) -> Head:
        query = "SELECT seq, at, hash FROM rows WHERE seq = ?"
        return Head(*self._database.execute(query, (seq,)).fetchone() or (0, 0, GENESIS))

    def commits(self, after: int) -> Iterator[Iterator[Row]]:
        """The rows past `after`, in runs of whole batches."""
        query = "SELECT * FROM rows WHERE seq > ? AND seq <= ? ORDER BY seq"
        for end in (*self._commit_ends, self.state.seq):
            if end > after:
                yield map(Row._make, self._database.execute(query, (after, end)))
                after = end

    def snapshots(self) -> Iterator[tuple[int, bytes]]:
        return self._database.execute("SELECT seq, data FROM snapshots ORDER BY seq")


@contextmanager
def staging() -> Iterator[Stage]:
    try:
        # With an empty name, SQLite spills into a file that not even a kill leaves behind.
        with closing(sqlite3.connect("")) as database:
            database.executescript(_SCHEMA)
            yield Stage(database)
    except sqlite3.OperationalError as error:
        reason = f"cannot use the temporary folder ({error}); set TMPDIR to another"
        raise HoofprintError(reason) from None
