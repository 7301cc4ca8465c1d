"""Alembic revisions: the only place where the schema changes."""

from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import Connection

REVISIONS: tuple[str, ...] = ("0001", "0002", "0003")
"""Oldest first. Listed here so that opening a log that is up to date needs no Alembic."""

_READS_LIKE = {"0001": "0003", "0002": "0003"}  # the newest revision whose readers can read it


def is_readable(revision: str) -> bool:
    """Whether a log of this revision can be read without an upgrade."""
    return _READS_LIKE.get(revision, revision) == REVISIONS[-1]


def create_sqlite(connection: "Connection") -> None:
    """Give an empty SQLite database the newest revision, inside the caller's transaction."""
    script = (files(__name__) / "sqlite.sql").read_text(encoding="utf-8")
    for statement in script.split("\n\n"):
        connection.exec_driver_sql(statement)


def upgrade(connection: "Connection") -> None:
    """Bring a database to the newest revision, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files(__name__)).replace("%", "%%"))
    command.upgrade(config, "head")
