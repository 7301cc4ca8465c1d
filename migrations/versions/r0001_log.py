"""The events, the triggers that guard them, the snapshots and the leader's lease."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SQLITE_GUARDS = [
    """
    CREATE TRIGGER events_no_update BEFORE UPDATE ON events
    BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END
    """,
    """
    CREATE TRIGGER events_no_delete BEFORE DELETE ON events
    BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END
    """,
    # INSERT OR REPLACE deletes without firing a trigger, so both unique keys are checked here.
    """
    CREATE TRIGGER events_in_order BEFORE INSERT ON events
    BEGIN
        SELECT CASE
            WHEN NOT coalesce(
                (SELECT seq = NEW.seq - 1 AND at <= NEW.at FROM events ORDER BY seq DESC LIMIT 1),
                NEW.seq = 1
            ) THEN RAISE(FAIL, 'events must be appended in order')
            WHEN NEW.command_id IS NOT NULL
                AND EXISTS (SELECT 1 FROM events WHERE command_id = NEW.command_id)
            THEN RAISE(FAIL, 'the command_id is already in the log')
        END;
    END
    """,
]

POSTGRESQL_GUARDS = [
    """
    CREATE OR REPLACE FUNCTION events_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        RAISE integrity_constraint_violation USING MESSAGE = 'the log is append-only';
    END $$
    """,
    """
    CREATE TRIGGER events_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    FOR EACH STATEMENT EXECUTE FUNCTION events_refuse()
    """,
    # EXECUTE plans anew each time: a plan cached while the table was small would scan all of it.
    """
    CREATE OR REPLACE FUNCTION events_check_order() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE
        broken boolean;
    BEGIN
        EXECUTE '
            SELECT bool_or(misplaced) FROM (
                SELECT seq, seq <> lag(seq, 1, 0) OVER w + 1 OR at < lag(at) OVER w AS misplaced
                FROM ' || TG_RELID::regclass || ' WHERE seq >= $1 - 1 WINDOW w AS (ORDER BY seq)
            ) tail WHERE seq >= $1'
        INTO broken USING (SELECT min(seq) FROM added);
        IF broken THEN
            RAISE integrity_constraint_violation USING MESSAGE = 'events must be appended in order';
        END IF;
        RETURN NULL;
    END $$
    """,
    """
    CREATE TRIGGER events_in_order AFTER INSERT ON events REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION events_check_order()
    """,
]


def upgrade() -> None:
    # Only a column declared INTEGER becomes SQLite's row id, which needs no index of its own.
    int64 = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "events",
        sa.Column("seq", int64, primary_key=True, autoincrement=False),
        sa.Column("at", int64, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("command_id", sa.Text),
        sa.Column("payload", sa.Text, nullable=False),
        sa.Column("hash", sa.LargeBinary, nullable=False),
    )
    op.execute(
        "CREATE UNIQUE INDEX events_command_id ON events (command_id) WHERE command_id IS NOT NULL"
    )
    for guard in SQLITE_GUARDS if op.get_bind().dialect.name == "sqlite" else POSTGRESQL_GUARDS:
        op.execute(guard)

    op.create_table(
        "snapshots",
        sa.Column("version", int64, primary_key=True),
        sa.Column("seq", int64, primary_key=True),
        sa.Column("event_hash", sa.LargeBinary, nullable=False),
        sa.Column("checksum", sa.LargeBinary, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )

    op.create_table(
        "leader",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("renewed", int64, nullable=False),
    )
    op.execute("INSERT INTO leader (id, holder, renewed) VALUES (1, '', 0)")
