"""The tables, as queries see them. Only `migrations` makes them.

No column converts its values on the way out, so a tampered one reaches the reader as it is.
"""

from sqlalchemy import BigInteger, column, table

MAX_INTEGER = 2**63 - 1

events = table(
    "events",
    column("seq", BigInteger),
    column("at", BigInteger),
    column("type"),
    column("command_id"),
    column("payload"),
    column("hash"),
)
snapshots = table(
    "snapshots",
    column("version", BigInteger),
    column("seq", BigInteger),
    column("event_hash"),
    column("checksum"),
    column("data"),
)
leader = table("leader", column("id"), column("holder"), column("renewed", BigInteger))
alembic_version = table("alembic_version", column("version_num"))


def clamp(number: int) -> int:
    """Users may ask about numbers that no database can hold."""
    return max(-MAX_INTEGER, min(number, MAX_INTEGER))
