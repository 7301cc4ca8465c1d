"""The log in a PostgreSQL database. Importing this module imports psycopg."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg
from psycopg import errors
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Text,
    cast,
    create_engine,
    func,
    literal_column,
    text,
)

from hoofprint.eventstore import database
from hoofprint.eventstore.chain import Row, Values
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import DamagedLog, LockedLog, StoreError
from hoofprint.eventstore.location import MALFORMED_URL, Server
from hoofprint.eventstore.tables import events

CONNECT_WAIT_S = 5
ANSWER_WAIT_S = 30.0

_COPY = f"COPY events ({', '.join(Row._fields)}) FROM STDIN (FORMAT BINARY)"
_COPY_TYPES = ["int8", "int8", "text", "text", "bytea", "bytea"]  # UTF-8 is text's binary form

_LIVES = text("SELECT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = :holder)")
_EXPEL = text("""
    SELECT pg_terminate_backend(pid, 500) FROM pg_stat_activity
    WHERE application_name = :holder AND xact_start IS NOT NULL AND wait_event_type = 'Client'
        AND state_change < clock_timestamp() - make_interval(secs => :silence)
""")


class _ImpatientConnection(psycopg.Connection[Any]):
    """A frozen server enforces no timeout, and its kernel still answers TCP keepalives."""

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or ANSWER_WAIT_S)
        except psycopg.OperationalError as error:
            if error.sqlstate is None:  # not an answer, so the connection's state is unknown
                self.pgconn.finish()
            raise


class _ForgivingText(Loader):
    def load(self, data: Buffer) -> str:
        return str(data, errors="replace")


class PostgreSQL(Database):
    driver_error = psycopg.Error
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    clock = literal_column("(extract(epoch FROM clock_timestamp()) * 1e6)::bigint", BigInteger)
    # These casts cost nothing unless someone has altered a column's type.
    seq = cast(events.c.seq, BigInteger)
    payload = literal_column("payload::text")

    def __init__(self, server: Server, *, write: bool) -> None:
        super().__init__(server.location)
        try:
            given = conninfo_to_dict(server.url)
        except (psycopg.Error, UnicodeError):  # its message would quote the URL
            raise StoreError(MALFORMED_URL) from None
        self._parameters: dict[str, Any] = {
            "connect_timeout": CONNECT_WAIT_S,
            **given,
            "application_name": self.name,
            "client_encoding": "UTF8",
        }
        self._write = write
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._open_connection,
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
            pool_use_lifo=True,
            max_overflow=-1,
            use_native_hstore=False,
        )

    def _open_connection(self) -> psycopg.Connection[Any]:
        try:
            connection = _ImpatientConnection.connect(autocommit=True, **self._parameters)
        except psycopg.Error as error:
            raise StoreError(f"cannot connect: {_first_line(error)}", self.location) from None
        connection.execute(f"""
            SET lock_timeout = {database.LOCK_WAIT_S * 1000:.0f};
            SET idle_in_transaction_session_timeout = '5min';
            SET jit = off;
            SELECT set_config('synchronous_commit', 'on', false)
            WHERE current_setting('synchronous_commit') = 'off'
        """)
        if connection.info.parameter_status("server_encoding") == "SQL_ASCII":
            # Such a database can hold invalid UTF-8, and would refuse to send it to an audit.
            connection.execute("SET client_encoding = SQL_ASCII")
            for kind in ("text", "name", "varchar"):
                connection.adapters.register_loader(kind, _ForgivingText)
        if not self._write:
            connection.execute("SET default_transaction_read_only = on")
        return connection

    def explain(self, error: Any) -> StoreError:
        detail = _first_line(error)
        match error:
            case errors.LockNotAvailable():
                return LockedLog(self.location)
            case errors.UndefinedTable() | errors.UndefinedColumn() | errors.UndefinedFunction():
                return DamagedLog(f"the log's tables were changed: {detail}", self.location)
            case errors.DataCorrupted() | errors.IndexCorrupted():
                return DamagedLog(f"the database is damaged: {detail}", self.location)
            case errors.DiskFull():
                detail = "the server's disk is full"
            case errors.ReadOnlySqlTransaction():
                detail = "the database is read-only"
            case errors.UniqueViolation(diag=diag) if diag.constraint_name == "events_command_id":
                detail = "the command_id is already in the log"
            case errors.AdminShutdown() | psycopg.OperationalError(sqlstate=None):
                detail = f"lost the connection to the server: {detail}"
        return StoreError(detail, self.location)

    def contains(self, text: str) -> ColumnElement[bool]:
        return func.strpos(cast(events.c.payload, Text), text) > 0

    def insert(self, connection: Connection, rows: Sequence[Values]) -> None:
        driver: Any = connection.connection.driver_connection
        try:
            with driver.cursor() as cursor, cursor.copy(_COPY) as copy:
                copy.set_types(_COPY_TYPES)
                for row in rows:
                    copy.write_row(row)
        except psycopg.Error:
            if driver.closed:
                connection.invalidate()
            raise

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self.transaction() as connection:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('hoofprint'))")
            yield connection

    def campaigning(self) -> AbstractContextManager[Connection]:
        # No transaction: a server frozen here must hold no lock.
        return self.connect()

    def leader_lives(self, connection: Connection, holder: str) -> bool:
        return bool(connection.scalar(_LIVES, {"holder": holder}))

    def expel(self, connection: Connection, holder: str) -> None:
        connection.execute(_EXPEL, {"holder": holder, "silence": database.LEASE_S})

    def show_life(self, leading: bool) -> None:
        """The pool's open connections carry this store's name."""


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].removeprefix("connection failed: ")
