"""The log in a SQLite file, or in memory."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import chain
from operator import methodcaller
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Engine,
    create_engine,
    func,
    literal_column,
    text,
)
from sqlalchemy.event import listen
from sqlalchemy.pool import NullPool, QueuePool

from hoofprint.eventstore import database
from hoofprint.eventstore.chain import Row, Values
from hoofprint.eventstore.database import Database, T
from hoofprint.eventstore.errors import DamagedLog, LockedLog, StoreError
from hoofprint.eventstore.files import file_errors, sidecar, try_lock
from hoofprint.eventstore.sqlite_checks import storage_faults
from hoofprint.eventstore.tables import events

_WIDTH = len(Row._fields)
_ROWS_PER_INSERT = 150  # within the 999 parameters that every build of SQLite allows
# OR FAIL spares SQLite a journal for each statement; the transaction is rolled back anyway.
_INSERT = f"INSERT OR FAIL INTO events ({', '.join(Row._fields)}) VALUES "
_VALUES = "(?, ?, ?, nullif(?, 0), ?, ?)"

_PAGES_PER_VACUUM = 2000
_WRITERS_TURN_S = 0.1  # a waiting writer tries the lock at least this often

_WRITER_SETTINGS = """
    PRAGMA page_size = 16384;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA journal_size_limit = 67108864;
"""


def _engine(uri: str, settings: str = "", *, pooled: bool = True) -> Engine:
    def connect() -> Any:
        connection = sqlite3.connect(
            uri,
            timeout=database.LOCK_WAIT_S,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        connection.text_factory = methodcaller("decode", "utf-8", "replace")
        try:
            connection.executescript(settings)
        except sqlite3.Error:
            connection.close()  # or its -wal and -shm files would stay
            raise
        return connection

    pool = QueuePool(connect, max_overflow=-1, use_lifo=True) if pooled else NullPool(connect)
    return create_engine("sqlite://", pool=pool)


class SQLite(Database):
    driver_error = sqlite3.Error
    begin = "BEGIN IMMEDIATE"
    list_tables = text("SELECT name FROM sqlite_master WHERE type = 'table'")
    clock = literal_column("CAST((julianday('now') - 2440587.5) * 86400e6 AS INTEGER)", BigInteger)
    seq = events.c.seq
    payload = literal_column("CAST(payload AS BLOB)")

    def explain(self, error: Any) -> StoreError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
                return LockedLog(self.location)
            case sqlite3.SQLITE_CORRUPT:
                return DamagedLog("the file is damaged or cut short", self.location)
            case sqlite3.SQLITE_ERROR:
                return DamagedLog(f"the log's tables were changed: {error}", self.location)
            case sqlite3.SQLITE_NOTADB:
                reason = "this file is not a hoofprint log"
            case sqlite3.SQLITE_FULL:
                reason = "the disk is full"
            case sqlite3.SQLITE_IOERR:
                reason = f"the disk is full or failing ({error.sqlite_errorname})"
            case sqlite3.SQLITE_READONLY:
                reason = "the log or its folder is read-only"
            case sqlite3.SQLITE_CANTOPEN:
                reason = "cannot open the log; it is unreadable, or its folder is read-only"
            case _:
                reason = str(error)
        return StoreError(reason, self.location)

    def contains(self, text: str) -> ColumnElement[bool]:
        # In the bytes that are hashed, whatever the file's encoding.
        return func.instr(self.payload, text.encode()) > 0

    def storage_fault(self) -> str | None:
        return self.read(lambda connection: next(storage_faults(connection), None))

    def insert(self, connection: Connection, rows: Sequence[Values]) -> None:
        values: list[Any] = list(chain.from_iterable(rows))
        # The driver binds None and bytes only after a slow search for an adapter.
        values[3::_WIDTH] = [0 if command is None else command for command in values[3::_WIDTH]]
        values[4::_WIDTH] = map(bytes.decode, values[4::_WIDTH])
        values[5::_WIDTH] = map(bytearray, values[5::_WIDTH])
        cursor = connection.connection.cursor()
        start = 0
        # Two sizes only, so that no statement is ever compiled twice.
        for count in (_ROWS_PER_INSERT, 1):
            step = count * _WIDTH
            starts = range(start, len(values) - step + 1, step)
            if starts:
                statement = _INSERT + ", ".join([_VALUES] * count)
                cursor.executemany(statement, [values[at : at + step] for at in starts])
                start = starts[-1] + step

    def allow_archiving(self, connection: Connection) -> None:
        """A transaction excludes other writers, and the trigger looks in `segments`."""

    def compact(self, *, may_block: bool) -> bool:
        with self.connect() as connection:
            run = connection.connection.cursor().executescript

            def setting(name: str) -> int:
                return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())

            if setting("auto_vacuum"):
                for _ in range(0, setting("freelist_count"), _PAGES_PER_VACUUM):
                    run(f"PRAGMA incremental_vacuum({_PAGES_PER_VACUUM})")
                    time.sleep(_WRITERS_TURN_S)
            elif may_block:  # an older log, which has to be rewritten once
                run("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
            else:
                return False
            run("PRAGMA wal_checkpoint(PASSIVE)")
        return True

    def migrating(self) -> AbstractContextManager[Connection]:
        return self.transaction()

    @contextmanager
    def campaigning(self) -> Iterator[Connection]:
        with self.connect() as connection, connection.begin():
            connection.exec_driver_sql("PRAGMA busy_timeout = 100")
            try:
                connection.exec_driver_sql(self.begin)
            finally:
                connection.exec_driver_sql(
                    f"PRAGMA busy_timeout = {database.LOCK_WAIT_S * 1000:.0f}"
                )
            yield connection

    def expel(self, connection: Connection, holder: str) -> None:
        """Nothing but its end takes a file lock from a process."""

    def copy_to(self, draft: Path) -> None:
        def vacuum(connection: Connection) -> None:
            draft.unlink(missing_ok=True)
            connection.exec_driver_sql("VACUUM INTO ?", (draft.absolute().as_uri(),))

        self.read(vacuum)


class SQLiteMemory(SQLite):
    """Lives in a single connection, which threads take in turn."""

    def __init__(self) -> None:
        super().__init__(":memory:")
        self.engine = _engine(":memory:")
        # After Ctrl-C in a query SQLAlchemy would drop the connection, and with it the log.
        listen(self.engine, "handle_error", lambda error: setattr(error, "is_disconnect", False))
        self._connection = self.engine.connect()
        self._turn = threading.RLock()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with self._turn, self.translating():
            nested = self._connection.in_transaction()
            try:
                yield self._connection
            finally:
                if not nested:
                    self._connection.rollback()

    def leader_lives(self, connection: Connection, holder: str) -> bool:
        return True

    def show_life(self, leading: bool) -> None:
        """No other store can see this one."""

    def close(self) -> None:
        with self._turn:
            self._connection.close()
            super().close()


class SQLiteFile(SQLite):
    def __init__(self, path: Path, location: str, mode: str) -> None:
        super().__init__(location)
        self.path = Path(os.path.realpath(path))
        settings = "" if mode == "ro" else _WRITER_SETTINGS
        if mode == "rwc":  # only a new file can take it
            settings += "PRAGMA auto_vacuum = INCREMENTAL;"
        self.engine = _engine(f"{self.path.as_uri()}?mode={mode}", settings)
        self._sign = sidecar(self.path, "leader")
        self._life: BinaryIO | None = None

    def use_wal(self) -> None:
        self.read(lambda connection: connection.exec_driver_sql("PRAGMA journal_mode = WAL").all())

    def check_length(self) -> None:
        """SQLite notices missing pages, but reads the lost end of the last page as zeros."""
        page = self.read(lambda c: c.exec_driver_sql("PRAGMA page_size").scalar_one())
        if (rest := self._at_rest()) and rest[0] % page:
            raise DamagedLog("the file is damaged or cut short", self.location)

    def _at_rest(self) -> tuple[int, ...] | None:
        """The file's size and identity, if no commit waits in its write-ahead log."""
        with file_errors(self.location):
            with suppress(FileNotFoundError):
                if sidecar(self.path, "wal").stat().st_size:
                    return None
            status = self.path.stat()
        return status.st_size, status.st_ino, status.st_mtime_ns

    # A leader keeps a shared lock on a file beside the log, which the kernel drops when it dies.

    def leader_lives(self, connection: Connection, holder: str) -> bool:
        with file_errors(self.location), suppress(FileNotFoundError), self._sign.open("rb") as file:
            return not try_lock(file.fileno(), fcntl.LOCK_EX)
        return False

    def show_life(self, leading: bool) -> None:
        earlier, self._life = self._life, None
        with file_errors(self.location), earlier or nullcontext():
            if leading:
                self._life = self._sign.open("ab")
                try_lock(self._life.fileno(), fcntl.LOCK_SH)
            elif earlier and try_lock(earlier.fileno(), fcntl.LOCK_EX):  # no successor uses it
                self._sign.unlink(missing_ok=True)


class SQLiteReader(SQLiteFile):
    """Leaves no trace, and needs no right to write.

    Even in read-only mode SQLite makes `-wal` and `-shm` files, or fails where it cannot. So a
    log at rest is read as immutable, and the read is repeated if a writer came meanwhile.
    """

    def __init__(self, path: Path, location: str) -> None:
        super().__init__(path, location, "ro")
        self._immutable = _engine(f"{self.path.as_uri()}?mode=ro&immutable=1", pooled=False)

    def read(self, query: Callable[[Connection], T]) -> T:
        for _ in range(3):
            before = self._at_rest()
            engine = self._immutable if before else self.engine
            try:
                with self.translating(), engine.connect() as connection:
                    result = query(connection)
            except StoreError:
                if self._at_rest() == before:
                    raise
            else:
                if before is None or self._at_rest() == before:
                    return result
        return super().read(query)
