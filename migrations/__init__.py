"""Alembic revisions: the only place where the schema changes."""

from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import Connection

REVISIONS: tuple[str, ...] = ("0001",)
"""Oldest first. Listed here so that opening a log that is up to date needs no Alembic."""


def upgrade(connection: "Connection") -> None:
    """Bring a database to the newest revision, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
