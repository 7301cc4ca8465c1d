"""Opening a database as a log: recognise it, and create or migrate it for a writer."""

import os
import stat
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import Connection, select

from hoofprint import migrations
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import StoreError
from hoofprint.eventstore.files import draft_of, file_errors, publish
from hoofprint.eventstore.location import Server, parse_location
from hoofprint.eventstore.sqlite import SQLite, SQLiteFile, SQLiteReader
from hoofprint.eventstore.tables import alembic_version

_NO_LOG = "there is no log here"


def open_database(location: str | Path, *, write: bool, create: bool) -> Database:
    place = parse_location(location)
    if isinstance(place, Server):
        database = _server(place, write=write)
    else:
        database = _file(place, write=write, create=create)
    with ExitStack() as on_failure:
        on_failure.callback(database.close)
        revision = database.read(lambda connection: _revision(database, connection))
        if isinstance(database, SQLiteFile):
            database.check_length()
        if revision is None and not create:
            raise StoreError(f"{_NO_LOG}: the database is empty", database.location)
        if write and revision != migrations.REVISIONS[-1]:
            migrate(database)
        elif revision and not migrations.is_readable(revision):
            reason = "this log is from an older hoofprint; any command that writes upgrades it"
            raise StoreError(reason, database.location)
        if write and isinstance(database, SQLiteFile):
            database.use_wal()
        on_failure.pop_all()
    return database


def migrate(database: Database) -> None:
    with database.migrating() as connection:
        revision = _revision(database, connection)  # again, since a rival may have been first
        if revision is None and isinstance(database, SQLite):
            migrations.create_sqlite(connection)
        elif revision != migrations.REVISIONS[-1]:
            migrations.upgrade(connection)


def _revision(database: Database, connection: Connection) -> str | None:
    """The log's schema revision; None for an empty database."""
    tables = set(connection.scalars(database.list_tables))
    if not tables:
        return None
    # Other programs have an `alembic_version` and an `events` too.
    if not tables >= {"alembic_version", "events", "leader"}:
        reason = "this database is not a hoofprint log; it holds other tables"
        raise StoreError(reason, database.location)
    revision = str(connection.scalar(select(alembic_version.c.version_num)))
    if revision not in migrations.REVISIONS:
        reason = f"this log is from a newer hoofprint (schema {revision!r:.40}); upgrade to read it"
        raise StoreError(reason, database.location)
    return revision


def _server(server: Server, *, write: bool) -> Database:
    try:
        from hoofprint.eventstore.postgresql import PostgreSQL
    except ImportError:
        reason = "PostgreSQL needs an extra package: pip install 'psycopg[binary]'"
        raise StoreError(reason, server.location) from None
    return PostgreSQL(server, write=write)


def _file(path: Path, *, write: bool, create: bool) -> Database:
    location = str(path)
    with file_errors(location):
        if not path.exists():
            if not create:
                raise StoreError(_NO_LOG, location)
            _create(Path(os.path.realpath(path)), location)
        if not stat.S_ISREG(mode := path.stat().st_mode):
            kind = "folder" if stat.S_ISDIR(mode) else "special file"
            raise StoreError(f"this is a {kind}, not a hoofprint log", location)
    if not write:
        return SQLiteReader(path, location)
    if not os.access(path, os.W_OK):  # SQLite would quietly open it for reading
        raise StoreError("the log or its folder is read-only", location)
    return SQLiteFile(path, location, "rw")


def _create(path: Path, location: str) -> None:
    with draft_of(path) as draft:
        with closing(SQLiteFile(draft, location, "rwc")) as database:
            migrate(database)
            database.use_wal()
        publish(draft, path)  # if a rival was first, its log is as good
