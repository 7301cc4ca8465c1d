"""What the store needs from a database. `sqlite` and `postgresql` supply what differs."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Engine, Executable
from sqlalchemy.exc import DBAPIError

from hoofprint.eventstore.chain import Values
from hoofprint.eventstore.errors import StoreError

T = TypeVar("T")

LOCK_WAIT_S = 10.0
LEASE_S = 3.0


class Database(ABC):
    """Connections run in autocommit mode, so a read holds nothing once it has returned."""

    engine: Engine
    driver_error: type[Exception]
    begin: str
    list_tables: Executable
    prefix = ""  # before a table's name in plain SQL
    clock: ColumnElement[int]  # microseconds, the same for all who share the log
    seq: ColumnElement[int]
    payload: ColumnElement[bytes]

    def __init__(self, location: str) -> None:
        self.location = location
        self.name = f"hoofprint-{secrets.token_hex(8)}"  # of this store, as holder of the lease
        self.closed = False

    @contextmanager
    def translating(self) -> Iterator[None]:
        if self.closed:
            raise StoreError("the log has been closed", self.location)
        try:
            yield
        except DBAPIError as error:
            raise self.explain(error.orig) from None
        except self.driver_error as error:
            raise self.explain(error) from None

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with self.translating(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connect() as connection, connection.begin():
            connection.exec_driver_sql(self.begin)
            yield connection

    def read(self, query: Callable[[Connection], T]) -> T:
        """Run a query, perhaps more than once."""
        with self.connect() as connection:
            return query(connection)

    def fetch(self, statement: Executable, **parameters: object) -> Sequence[Any]:
        return self.read(lambda connection: connection.execute(statement, parameters).all())

    def close(self) -> None:
        self.closed = True
        self.engine.dispose()

    @abstractmethod
    def explain(self, error: Any) -> StoreError:
        """Word a failure of the driver for the user."""

    @abstractmethod
    def contains(self, text: str) -> ColumnElement[bool]:
        """Whether the payload holds exactly this text."""

    @abstractmethod
    def storage_fault(self) -> str | None:
        """Why two queries might see different rows, if they might."""

    @abstractmethod
    def insert(self, connection: Connection, rows: Sequence[Values]) -> None:
        """Add events by the driver's quickest way."""

    @abstractmethod
    def allow_archiving(self, connection: Connection) -> None:
        """Let this transaction delete archived events, and keep other archivers out of it."""

    @abstractmethod
    def compact(self, *, may_block: bool) -> bool:
        """Whether free space went back to the disk. Only with `may_block` is a lock held long."""

    @abstractmethod
    def migrating(self) -> AbstractContextManager[Connection]:
        """A transaction that excludes everyone else who would change the schema."""

    @abstractmethod
    def campaigning(self) -> AbstractContextManager[Connection]:
        """A connection on which to take the lease. It does not wait long for a lock."""

    @abstractmethod
    def leader_lives(self, connection: Connection, holder: str) -> bool:
        """False only if the holder is surely gone, so that nobody need wait for its lease."""

    @abstractmethod
    def expel(self, connection: Connection, holder: str) -> None:
        """Free the locks of a leader whose lease has run out, where that can be done."""

    @abstractmethod
    def show_life(self, leading: bool) -> None:
        """Start or stop giving the sign that `leader_lives` looks for."""
