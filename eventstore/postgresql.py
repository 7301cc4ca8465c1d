"""The log in a PostgreSQL database. Importing this module imports psycopg."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import psycopg
from psycopg import errors
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import Identifier
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Text,
    bindparam,
    cast,
    create_engine,
    func,
    literal_column,
    select,
    text,
)

from hoofprint.eventstore import database
from hoofprint.eventstore.chain import Row, Values
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import DamagedLog, LockedLog, StoreError
from hoofprint.eventstore.location import MALFORMED_URL, Server
from hoofprint.eventstore.postgresql_checks import storage_faults
from hoofprint.eventstore.tables import events

CONNECT_WAIT_S = 5
ANSWER_WAIT_S = 30.0

_COPY = f"COPY {{prefix}}events ({', '.join(Row._fields)}) FROM STDIN (FORMAT BINARY)"
_COPY_TYPES = ["int8", "int8", "text", "text", "bytea", "bytea"]  # UTF-8 is text's binary form

_LIST_TABLES = text("SELECT tablename FROM pg_tables WHERE schemaname = :schema")
_LIVES = text("SELECT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = :holder)")
_EXPEL = text("""
    SELECT pg_terminate_backend(pid, 500) FROM pg_stat_activity
    WHERE application_name = :holder AND xact_start IS NOT NULL AND wait_event_type = 'Client'
        AND state_change < clock_timestamp() - make_interval(secs => :silence)
""")


class _ImpatientConnection(psycopg.Connection[Any]):
    """A frozen server enforces no timeout, and its kernel still answers TCP keepalives."""

    patient = False
    first_schema: str | None = None  # of the search path that the URL or the server gave

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or (None if self.patient else ANSWER_WAIT_S))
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
        # Tables are named with their schema, since sessions search only PostgreSQL's own.
        with self.connect() as connection:
            self._schema = _driver(connection).first_schema
            self._quoted_schema = Identifier(self._schema or "").as_string(_driver(connection))
        self.prefix = f"{self._quoted_schema}."
        self.engine.update_execution_options(schema_translate_map={None: self._schema})
        self.list_tables = _LIST_TABLES.bindparams(bindparam("schema", self._schema, Text))

    def _connect(self) -> _ImpatientConnection:
        """Of several hosts, libpq would take the first that answers, even a standby."""
        connect = partial(_ImpatientConnection.connect, autocommit=True, **self._parameters)
        hosts = self._parameters.get("host") or self._parameters.get("hostaddr")
        chosen = "target_session_attrs" in self._parameters or "PGTARGETSESSIONATTRS" in os.environ
        if chosen or "," not in (hosts or os.environ.get("PGHOST", "")):
            return connect()
        if self._write:
            return connect(target_session_attrs="read-write")
        try:
            return connect(target_session_attrs="primary")  # a standby may lag
        except psycopg.OperationalError:
            return connect()

    def _open_connection(self) -> psycopg.Connection[Any]:
        try:
            connection = self._connect()
        except psycopg.Error as error:
            raise StoreError(f"cannot connect: {_first_line(error)}", self.location) from None
        # The database's owner could shadow a function or an operator, fill an index with other
        # values than the table's, or declare a false constraint. These settings ignore all three.
        path = connection.execute("SELECT pg_catalog.current_schema()::pg_catalog.text").fetchall()
        connection.execute(f"""
            SET search_path = pg_catalog;
            SET enable_indexonlyscan = off;
            SET constraint_exclusion = off;
            SET lock_timeout = {database.LOCK_WAIT_S * 1000:.0f};
            SET idle_in_transaction_session_timeout = '5min';
            SET jit = off;
            SELECT set_config('synchronous_commit', 'on', false)
            WHERE current_setting('synchronous_commit') = 'off'
        """)
        connection.first_schema = path[0][0]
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
            case errors.IntegrityError(diag=diag) if diag.constraint_name == "events_command_id":
                detail = "the command_id is already in the log"
            case errors.AdminShutdown() | psycopg.OperationalError(sqlstate=None):
                detail = f"lost the connection to the server: {detail}"
        return StoreError(detail, self.location)

    def contains(self, text: str) -> ColumnElement[bool]:
        return func.strpos(cast(events.c.payload, Text), text) > 0

    def storage_fault(self) -> str | None:
        with self.transaction() as connection:
            return next(storage_faults(connection, self._schema), None)

    def insert(self, connection: Connection, rows: Sequence[Values]) -> None:
        driver = _driver(connection)
        statement = _COPY.format(prefix=self.prefix)
        try:
            with driver.cursor() as cursor, cursor.copy(statement) as copy:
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
            path = self._quoted_schema if self._schema else ""
            connection.execute(select(func.set_config("search_path", path, True)))
            with _patiently(connection):
                yield connection

    def allow_archiving(self, connection: Connection) -> None:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('hoofprint archive'))")
        connection.exec_driver_sql("SET LOCAL hoofprint.archiving = on")

    def compact(self, *, may_block: bool) -> bool:
        how = "FULL" if may_block else "TRUNCATE false"  # even truncating locks the table
        with self.connect() as connection, _patiently(connection):
            _driver(connection).execute(f"VACUUM ({how}) {self.prefix}events")
        return may_block

    def campaigning(self) -> AbstractContextManager[Connection]:
        # No transaction: a server frozen here must hold no lock.
        return self.connect()

    def leader_lives(self, connection: Connection, holder: str) -> bool:
        return bool(connection.scalar(_LIVES, {"holder": holder}))

    def expel(self, connection: Connection, holder: str) -> None:
        connection.execute(_EXPEL, {"holder": holder, "silence": database.LEASE_S})

    def show_life(self, leading: bool) -> None:
        """The pool's open connections carry this store's name."""


def _driver(connection: Connection) -> _ImpatientConnection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, _ImpatientConnection)
    return driver


@contextmanager
def _patiently(connection: Connection) -> Iterator[None]:
    """For work on the whole table, which takes as long as it takes."""
    driver = _driver(connection)
    driver.patient = True
    try:
        yield
    finally:
        driver.patient = False


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].removeprefix("connection failed: ")
