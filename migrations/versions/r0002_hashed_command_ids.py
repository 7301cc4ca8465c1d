"""Index a command's id by its hash on PostgreSQL, whose B-tree entries hold only 2,704 bytes."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute("DROP INDEX IF EXISTS events_command_id")
        # A hash index cannot be UNIQUE. This does the same, and compares the whole ids.
        op.execute(
            "ALTER TABLE events ADD CONSTRAINT events_command_id "
            "EXCLUDE USING hash (command_id WITH =) WHERE (command_id IS NOT NULL)"
        )
