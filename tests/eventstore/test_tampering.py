"""Plain SQL against the log: the triggers refuse it, and readers survive it without them."""

import pytest

from hoofprint.eventstore import DamagedLog, open_store
from tests.eventstore.logs import grow, is_postgres, seqs, sql, tamper


@pytest.fixture
def log(location):
    with open_store(location, write=True) as store:
        store.save_snapshot(grow(store, 1, id="first"), 1, b"one")
        store.save_snapshot(grow(store, 4), 1, b"five")
    return location


def read(location):
    with open_store(location) as store:
        rows = list(store.rows())
        assert [row for page in store.pages(0, 2**63 - 1) for row in page] == rows
        return rows


def copy_of_last(verb, seq, at="at", command_id="NULL"):
    values = f"{seq}, {at}, type, {command_id}, payload, hash"
    return f"{verb} INTO events SELECT {values} FROM events WHERE seq = 5"


def test_triggers_refuse_all_but_the_next_event(log):
    before = read(log)
    statements = [
        "UPDATE events SET type = 'x' WHERE seq = 2",
        "DELETE FROM events WHERE seq = 5",
        "DELETE FROM events",
        *(copy_of_last("INSERT", seq) for seq in (7, 0, -3)),
        copy_of_last("INSERT", 6, at=1),
    ]
    if is_postgres(log):
        upsert = " ON CONFLICT (seq) DO UPDATE SET type = 'x'"
        statements += ["TRUNCATE events", copy_of_last("INSERT", 5) + upsert]
    else:
        statements += [copy_of_last("REPLACE", 5), copy_of_last("REPLACE", 6, command_id="'first'")]
    for statement in statements:
        with pytest.raises(Exception, match=r"append-only|in order|already in the log"):
            sql(log, statement)
    assert read(log) == before
    sql(log, copy_of_last("INSERT", 6))
    assert len(read(log)) == 6


def test_rows_show_any_value_as_a_changed_row_of_the_right_types(log):
    before = read(log)
    values = ["NULL", "'12'"]
    if not is_postgres(log):
        values += ["1.5", "x'ff00'", "CAST(x'ff' AS TEXT)"]
    for column in ("at", "type", "command_id", "payload", "hash"):
        tamper(log, "CREATE TABLE kept AS SELECT * FROM events")
        for value in values:
            sql(log, f"UPDATE events SET {column} = {value} WHERE seq = 1")
            changed, *rest = read(log)
            assert changed != before[0], (column, value)
            assert rest == before[1:]
            if changed.command_id is not None:
                assert list(map(type, changed)) == list(map(type, before[0]))
        sql(log, "DROP TABLE events", "ALTER TABLE kept RENAME TO events")


def test_rows_show_smuggled_doubled_and_distant_events(log):
    tamper(log, *(copy_of_last("INSERT", seq) for seq in (-1, 0, 2, 2**63 - 1)))
    assert seqs(read(log)) == [-1, 0, 1, 2, 2, 3, 4, 5, 2**63 - 1]


def test_rows_survive_altered_column_types(postgres_url):
    with open_store(postgres_url, write=True) as store:
        grow(store, 12)
    changes = {"seq": "text", "at": "text", "payload": "jsonb", "hash": "text"}
    tamper(
        postgres_url,
        *(f"ALTER TABLE events ALTER {c} TYPE {t} USING {c}::{t}" for c, t in changes.items()),
    )
    rows = read(postgres_url)
    assert [(row.seq, row.at, row.hash) for row in rows] == [(n, -1, b"") for n in range(1, 13)]


def test_a_database_without_an_encoding_keeps_utf8_and_shows_invalid_text(postgres):
    url = postgres.create_database("ENCODING SQL_ASCII TEMPLATE template0")
    with open_store(url, write=True) as store:
        grow(store, 1, actor="Zoë", id="é")
        grow(store, 1)
        tamper(url, r"UPDATE events SET payload = E'\xff' WHERE seq = 2")
        assert [event.actor for event in store.events(containing=["ë"])] == ["Zoë"]
        assert store.find_commands(["é"]) == {"é": 1}
    assert read(url)[1].payload == "\ufffd".encode()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("DELETE FROM events WHERE seq = 1", "event 1 is missing"),
        ("DELETE FROM events WHERE seq = 4", "event 4 is missing"),
        ("UPDATE events SET payload = '{' WHERE seq = 3", "event 3 cannot be read"),
        ("UPDATE events SET payload = NULL WHERE seq = 3", "event 3 cannot be read"),
        ("UPDATE events SET type = 'new' WHERE seq = 3", "event 3 cannot be read: unknown type"),
        ("UPDATE events SET seq = 5 - seq WHERE seq IN (2, 3)", "event [23] holds the payload"),
    ],
)
def test_events_name_the_bad_one(log, statement, message):
    tamper(log, statement)
    with open_store(log) as store:
        for arguments in ({}, {"reverse": True}, {"upto": 4}):
            with pytest.raises(DamagedLog, match=message):
                list(store.events(**arguments))


@pytest.mark.parametrize(
    ("statement", "left"),
    [
        ("UPDATE snapshots SET data = 'junk' WHERE seq = 5", [1]),
        ("UPDATE snapshots SET data = checksum WHERE seq = 5", [1]),
        ("UPDATE events SET hash = 'other' WHERE seq = 5", [1]),
        ("DELETE FROM events WHERE seq = 1", [5]),
        ("DROP TABLE snapshots", []),
    ],
)
def test_bad_snapshots_are_skipped(log, statement, left):
    tamper(log, statement)
    with open_store(log) as store:
        assert seqs(store.snapshots(1)) == left
