"""The tables, as queries see them. Only `migrations` makes them.

No column converts its values on the way out, so a tampered one reaches the reader as it is.
"""

from typing import Any

from sqlalchemy import BigInteger, Column, MetaData, Table
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

MAX_INTEGER = 2**63 - 1


class _UnindexedTable(Table):
    """SQLite reads the table itself, whatever indexes someone has added."""

    inherit_cache = True


@compiles(_UnindexedTable, "sqlite")
def _not_indexed(table: Table, compiler: SQLCompiler, **options: Any) -> str:
    name: str = compiler.visit_table(table, **options)  # type: ignore[no-untyped-call]
    return f"{name} NOT INDEXED" if options.get("asfrom") else name


events = _UnindexedTable(
    "events",
    MetaData(),
    Column("seq", BigInteger),
    Column("at", BigInteger),
    Column("type"),
    Column("command_id"),
    Column("payload"),
    Column("hash"),
)
commands = Table("events", MetaData(), Column("seq", BigInteger), Column("command_id"))
"""The events again, for the queries that need the index of command ids."""

snapshots = _UnindexedTable(
    "snapshots",
    MetaData(),
    Column("version", BigInteger),
    Column("seq", BigInteger),
    Column("event_hash"),
    Column("checksum"),
    Column("data"),
)
segments = _UnindexedTable(
    "segments", MetaData(), Column("last_seq", BigInteger), Column("folder"), Column("name")
)
archived_commands = Table(
    "archived_commands", MetaData(), Column("command_id"), Column("seq", BigInteger)
)
leader = Table("leader", MetaData(), Column("id"), Column("holder"), Column("renewed", BigInteger))
alembic_version = Table("alembic_version", MetaData(), Column("version_num"))


def clamp(number: int) -> int:
    """Users may ask about numbers that no database can hold."""
    return max(-MAX_INTEGER, min(number, MAX_INTEGER))
