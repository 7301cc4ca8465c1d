"""Alembic revisions: the only place where the schema changes."""

import sys
from importlib import import_module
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


def load_alembic() -> None:
    """Import it without Mako's optional coloured tracebacks, which take a third of the time."""
    colouring = "mako.ext.pygmentplugin"
    hidden = sys.modules.setdefault(colouring, None) is None  # type: ignore[arg-type]
    try:
        import_module("alembic")
    finally:
        if hidden:
            sys.modules.pop(colouring, None)


def upgrade(connection: "Connection") -> None:
    """Bring a database to the newest revision, inside the caller's transaction."""
    load_alembic()
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files(__name__)).replace("%", "%%"))
    command.upgrade(config, "head")
