-- What the revisions make of an empty SQLite database. A new log starts from this, which spares
-- loading Alembic. A test holds it to the revisions. A blank line ends a statement.

CREATE TABLE alembic_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE events (
    seq INTEGER NOT NULL,
    at INTEGER NOT NULL,
    type TEXT NOT NULL,
    command_id TEXT,
    payload TEXT NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (seq)
);

CREATE UNIQUE INDEX events_command_id ON events (command_id) WHERE command_id IS NOT NULL;

CREATE TRIGGER events_no_update BEFORE UPDATE ON events
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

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
END;

CREATE TABLE snapshots (
    version INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    event_hash BLOB NOT NULL,
    checksum BLOB NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (version, seq)
);

CREATE TABLE leader (
    id INTEGER NOT NULL,
    holder TEXT NOT NULL,
    renewed INTEGER NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE segments (
    last_seq INTEGER NOT NULL,
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (last_seq)
);

CREATE TABLE archived_commands (command_id TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;

CREATE TRIGGER events_no_delete BEFORE DELETE ON events
WHEN OLD.seq = 1 OR OLD.type = 'configured'
    OR coalesce(OLD.seq = (SELECT min(last_seq) FROM segments WHERE last_seq >= OLD.seq), 1)
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER segments_no_update BEFORE UPDATE OF last_seq, name ON segments
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER segments_no_delete BEFORE DELETE ON segments
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER archived_commands_no_update BEFORE UPDATE ON archived_commands
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER archived_commands_no_delete BEFORE DELETE ON archived_commands
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

INSERT INTO leader (id, holder, renewed) VALUES (1, '', 0);

INSERT INTO alembic_version (version_num) VALUES ('0003');
