"""The list of archived files, their command ids, and leave to delete what a file holds."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SQLITE = [
    """
    CREATE TABLE archived_commands (command_id TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID
    """,
    "DROP TRIGGER IF EXISTS events_no_delete",
    """
    CREATE TRIGGER events_no_delete BEFORE DELETE ON events
    WHEN OLD.seq = 1 OR OLD.type = 'configured'
        OR coalesce(OLD.seq = (SELECT min(last_seq) FROM segments WHERE last_seq >= OLD.seq), 1)
    BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END
    """,
    *(
        f"""
        CREATE TRIGGER {table}_no_{verb.lower()} BEFORE {verb} {columns} ON {table}
        BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END
        """
        for table, verb, columns in [
            ("segments", "UPDATE", "OF last_seq, name"),
            ("segments", "DELETE", ""),
            ("archived_commands", "UPDATE", ""),
            ("archived_commands", "DELETE", ""),
        ]
    ),
]

POSTGRESQL = [
    "CREATE TABLE archived_commands (command_id text NOT NULL, seq bigint NOT NULL)",
    "CREATE INDEX archived_commands_id ON archived_commands USING hash (command_id)",
    # A trigger for each row would slow the delete, so the archiver's transaction names itself.
    """
    CREATE OR REPLACE FUNCTION events_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF TG_OP = 'DELETE' AND current_setting('hoofprint.archiving', true) = 'on' THEN
            RETURN NULL;
        END IF;
        RAISE integrity_constraint_violation USING MESSAGE = 'the log is append-only';
    END $$
    """,
    """
    CREATE TRIGGER segments_no_change
    BEFORE UPDATE OF last_seq, name OR DELETE OR TRUNCATE ON segments
    FOR EACH STATEMENT EXECUTE FUNCTION events_refuse()
    """,
    """
    CREATE TRIGGER archived_commands_no_change
    BEFORE UPDATE OR DELETE OR TRUNCATE ON archived_commands
    FOR EACH STATEMENT EXECUTE FUNCTION events_refuse()
    """,
]


def upgrade() -> None:
    int64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "segments",
        sa.Column("last_seq", int64, primary_key=True, autoincrement=False),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
    )
    for statement in SQLITE if op.get_bind().dialect.name == "sqlite" else POSTGRESQL:
        op.execute(statement)
