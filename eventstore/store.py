"""The log as the rest of hoofprint sees it."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, delete

from hoofprint.domain.events import Event
from hoofprint.eventstore import snapshots, tables
from hoofprint.eventstore.chain import Head, Row, Values, head_of, seal, verify
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import LockedLog, LogMoved, StoreError
from hoofprint.eventstore.files import draft_of, file_errors, publish
from hoofprint.eventstore.lease import Lease
from hoofprint.eventstore.location import HttpServer, parse_location
from hoofprint.eventstore.opening import migrate, open_database
from hoofprint.eventstore.reading import LogReader
from hoofprint.eventstore.segments import Segment
from hoofprint.eventstore.snapshots import Snapshot
from hoofprint.eventstore.sqlite import SQLite, SQLiteFile, SQLiteMemory

_CHUNK = 3000


class EventStore(LogReader):
    """Made by `open_store` or `memory_store`. Threads may share one."""

    def __init__(self, database: Database, *, write: bool) -> None:
        super().__init__(database)
        self._write = write
        self._lease = Lease(database)
        self._writing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.resign()
        self._database.close()

    def append(self, events: Sequence[Event], after: Head) -> Head:
        """Commit whole batches, provided that the log still ends at `after`."""
        if not events:
            return after
        with self._appending() as (connection, head):
            if head != after:
                reason = f"another writer changed the log after event {after.seq}"
                raise LogMoved(reason, self.location)
            return self._insert(connection, seal(events, after), head)

    def append_rows(self, rows: Iterable[Row]) -> Head:
        """Commit rows of another log byte for byte: all of them, or none if the chain breaks."""
        with self._appending() as (connection, head):
            return self._insert(connection, verify(rows, head), head)

    def save_snapshot(self, head: Head, version: int, data: bytes) -> None:
        with self._transaction() as connection:
            snapshots.save(self._database, connection, head, version, data)

    def snapshots(self, version: int, upto: int | None = None) -> Iterator[Snapshot]:
        """Newest first, each loaded when it is reached. Stale and damaged ones are skipped."""
        last = tables.MAX_INTEGER if upto is None else upto
        listed = snapshots.seqs(self._database, version, self._archive, last)
        return snapshots.newest_first(self._database, version, listed, self.row)

    def snapshot_seqs(self, version: int) -> list[int]:
        """Oldest first, without the stale ones. Their data is not read, so it may be damaged."""
        return snapshots.seqs(self._database, version, self._archive)

    def clear_snapshots(self) -> None:
        with self._transaction() as connection:
            connection.execute(delete(tables.snapshots))

    def archive_segment(self, last: int, folder: Path) -> Segment:
        """Move the events up to `last`, which ends a batch, into a new file. It needs no lease."""
        from hoofprint.eventstore.archiving import hand_over, write_out

        self._require_write()
        after = self.archived_upto()
        if after < last:
            segment = write_out(self, after + 1, last, folder)
            with self._transaction() as connection:
                self._database.allow_archiving(connection)
                if self._archive.upto(connection) == after:
                    hand_over(connection, segment)
                    return segment
        raise StoreError("another `archive` is moving the same events", self.location)

    def adopt_segments(self, folder: Path) -> int:
        """Remember the new place of the files that were moved into this folder, and count them."""
        from hoofprint.eventstore.archiving import check_copy, remember_folder

        adopted = 0
        for segment in self.segments():
            path = folder / segment.path.name
            if path != segment.path and os.access(path, os.R_OK):
                check_copy(self, segment, path)
                with self._transaction() as connection:
                    remember_folder(connection, segment, folder)
                adopted += 1
        return adopted

    def compact(self) -> bool:
        """Give the space of deleted rows back to the disk. False if it is only kept for reuse."""
        self._require_write()
        try:
            return self._database.compact(may_block=not self.is_led())
        except LockedLog:
            return False

    def try_lead(self) -> bool:
        """Take or renew the lease, without waiting. Call it about twice a second.

        From the first call until `resign`, this store appends only while it holds the lease.
        """
        self._require_write()
        if not self._writing.acquire(blocking=False):
            return self._lease.leading  # the append in progress renews it
        try:
            return self._lease.try_lead()
        finally:
            self._writing.release()

    def is_led(self) -> bool:
        """Whether a server leads this log right now, so that its last state still holds."""
        return self._lease.is_led()

    def resign(self) -> None:
        with self._writing, suppress(StoreError):  # a lease that cannot be returned runs out
            self._lease.resign()

    def backup(self, path: str | Path) -> None:
        """Write a consistent copy as one new SQLite file."""
        target = Path(path)
        try:
            with file_errors(str(target)), draft_of(target) as draft:
                if not os.path.lexists(target):
                    self._copy_to(draft)
                    if publish(draft, target):
                        return
                raise StoreError("that file already exists")
        except StoreError as error:
            raise StoreError(f"cannot copy {self.location} to {target}: {error.reason}") from None

    def _copy_to(self, draft: Path) -> None:
        if isinstance(self._database, SQLite):
            self._database.copy_to(draft)
            return
        with closing(SQLiteFile(draft, str(draft), "rwc")) as database:
            migrate(database)
            copy = EventStore(database, write=True)
            head = copy.append_rows(self.rows())
            for version in snapshots.versions(self._database):
                for seq, data in self.snapshots(version, head.seq):
                    if row := copy.row(seq):
                        copy.save_snapshot(head_of(row), version, data)

    def _require_write(self) -> None:
        if not self._write:
            raise StoreError("the log was opened for reading only", self.location)

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        self._require_write()
        with self._writing, self._database.transaction() as connection:
            yield connection

    @contextmanager
    def _appending(self) -> Iterator[tuple[Connection, Head]]:
        committing = False
        try:
            with self._transaction() as connection:
                self._lease.enter(connection)
                yield connection, self._head(connection)
                self._lease.renew(connection)  # a long append must not end with a lease run out
                committing = True
        except StoreError:
            # Being expelled looks like a lost connection. But a commit may have gone through.
            if not committing and self._lease.was_taken():
                raise self._lease.lost() from None
            raise

    def _insert(self, connection: Connection, rows: Iterable[Values], head: Head) -> Head:
        remaining = iter(rows)
        while chunk := list(islice(remaining, _CHUNK)):
            self._database.insert(connection, chunk)
            ids = [row[3] for row in chunk if row[3] is not None]
            if self._archive.find_commands(connection, ids):
                raise StoreError("the command_id is already in the log", self.location)
            head = head_of(chunk[-1])
        return head


def open_store(location: str | Path, *, write: bool = False, create: bool = True) -> EventStore:
    """Open the log at a path or URL. Only a writer creates or migrates one."""
    if isinstance(place := parse_location(location), HttpServer):
        if write:
            raise StoreError("this needs the database itself, not its server", place.location)
        from hoofprint.eventstore.remote import RemoteStore

        return RemoteStore(place.url)
    return EventStore(open_database(location, write=write, create=write and create), write=write)


def memory_store() -> EventStore:
    database = SQLiteMemory()
    migrate(database)
    return EventStore(database, write=True)
