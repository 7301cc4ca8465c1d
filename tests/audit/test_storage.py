"""Forgeries that change no event, but what a query finds: the audit fails, or the answers hold."""

import json

import pytest
from msgspec.structs import replace

from hoofprint.audit.auditing import audit
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import open_store
from hoofprint.eventstore.chain import head_of
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from tests.audit.forging import EVENTS, forge, unguard
from tests.audit.splitting import split_audits, verdict_of
from tests.eventstore.logs import sql
from tests.running import apply


@pytest.fixture
def url(original, postgres_url):
    with open_store(original) as source, open_store(postgres_url, write=True) as store:
        store.append_rows(source.rows())
    return postgres_url


def audited(location):
    with open_store(location) as store:
        found = audit(store)
    assert verdict_of(next(split_audits(location))) == verdict_of(found)
    return found


def answers(location):
    with open_store(location) as store:
        return (
            list(store.events(types=["ask_allocated"])),
            list(store.events(containing=['"ana"'], reverse=True)),
            store.find_commands(["add-one", "add-two"]),
            store.seq_at(2_000_000),
            list(store.snapshots(99)),
        )


def assert_caught(location, words):
    found = audited(location)
    assert not found.passed and found.intact.seq == 1
    assert words in found.intact.problem


def behind_the_index(db, index, statement):
    """Change a SQLite table while one of its indexes is hidden, and so keeps the old values."""
    (entry,) = sql(db, f"SELECT * FROM sqlite_master WHERE name = '{index}'")
    sql(db, "PRAGMA writable_schema = ON", f"DELETE FROM sqlite_master WHERE name = '{index}'")
    unguard(db, statement)
    sql(db, "PRAGMA writable_schema = ON", f"INSERT INTO sqlite_master VALUES {entry}")


def renaming(column, old, new):
    return f"UPDATE events SET {column} = replace({column}, '{old}', '{new}')"


@pytest.mark.parametrize(
    ("collation", "false_name", "words"),
    [("", "eve", "index damaged"), ("COLLATE NOCASE", "ANA", "has a collation")],
)
def test_an_index_with_other_payloads_is_caught_and_not_read(db, collation, false_name, words):
    before = answers(db)
    unguard(db, renaming("payload", '"ana"', f'"{false_name}"'))
    sql(db, f"CREATE INDEX extra ON events (type, seq, payload {collation})")
    behind_the_index(db, "extra", renaming("payload", f'"{false_name}"', '"ana"'))
    assert answers(db) == before
    assert_caught(db, words)


def test_an_index_of_other_command_ids_is_caught(db):
    unguard(db, renaming("command_id", "add-", "other-"))
    behind_the_index(db, "events_command_id", renaming("command_id", "other-", "add-"))
    assert_caught(db, "events_command_id")


def test_an_index_that_hides_a_snapshot_is_not_read(db):
    sql(db, "CREATE INDEX extra ON snapshots (version, seq, event_hash)")
    with open_store(db, write=True) as store:
        store.save_snapshot(head_of(store.row(9)), 98, b"state")
    behind_the_index(db, "extra", "UPDATE snapshots SET version = 99")
    with open_store(db) as store:
        assert (store.snapshot_seqs(98), store.snapshot_seqs(99)) == ([], [9])


def test_a_snapshot_that_differs_only_in_order_is_caught(db):
    config = (
        "partitions: [{name: default, queues: [{name: root}]}, {name: b, queues: [{name: root}]}]"
    )
    apply(db, {"op": "configure", "config": config, "at": 200})
    with open_store(db, write=True) as store:
        state = state_at(store, store.head().seq)
        assert len(state.partitions) == 2
        swapped = replace(state, partitions=dict(reversed(state.partitions.items())))
        store.save_snapshot(store.head(), SNAPSHOT_VERSION, dump_state(swapped))
    assert "snapshot differs" in audited(db).consistent.problem


def redefining(old, new):
    change = f"UPDATE sqlite_master SET sql = replace(sql, '{old}', '{new}') WHERE name = 'events'"
    return ["PRAGMA writable_schema = ON", change]


SNAPSHOTS_AS_A_VIEW = [
    "ALTER TABLE snapshots RENAME TO kept",
    "CREATE VIEW snapshots AS SELECT * FROM kept",
]


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        (redefining("type TEXT", "type TEXT COLLATE NOCASE"), "'events' is not the table"),
        (redefining("payload TEXT", "payload BLOB"), "'events' is not the table"),
        (SNAPSHOTS_AS_A_VIEW, "'snapshots' is not the table"),
        (["CREATE TRIGGER t BEFORE INSERT ON EVENTS BEGIN SELECT RAISE(IGNORE); END"], "trigger"),
        (
            [
                "DROP TRIGGER events_in_order",
                "CREATE TRIGGER events_in_order AFTER UPDATE ON leader BEGIN SELECT 1; END",
            ],
            "trigger",
        ),
    ],
)
def test_a_changed_sqlite_schema_is_caught(db, statements, words):
    sql(db, *statements)
    assert_caught(db, words)


@pytest.mark.parametrize("fixture", ["db", "url"])
def test_an_honest_index_view_and_table_pass(request, fixture):
    location = request.getfixturevalue(fixture)
    before = answers(location)
    sql(
        location,
        "CREATE INDEX by_type ON events (type, at)",
        "CREATE VIEW mine AS SELECT * FROM events",
        "CREATE TABLE notes (note text)",
        "ANALYZE",
    )
    assert audited(location).passed and answers(location) == before


def test_a_changed_postgresql_schema_is_caught(url):
    icu = "CREATE COLLATION loose (provider = icu, locale = 'und', deterministic = false)"
    for words, change, undo in [
        ("'extra'", "CREATE INDEX extra ON events (type, seq)", "DROP INDEX extra"),
        ("'extra'", "CREATE INDEX extra ON events (seq)", "DROP INDEX extra"),
        ("'extra'", "CREATE INDEX extra ON events (at) WHERE seq > 0", "DROP INDEX extra"),
        ("'extra'", "CREATE INDEX extra ON snapshots ((seq + 0))", "DROP INDEX extra"),
        ("child", "CREATE TABLE more () INHERITS (events)", "DROP TABLE more"),
        (
            "row security",
            "ALTER TABLE events ENABLE ROW LEVEL SECURITY",
            "ALTER TABLE events DISABLE ROW LEVEL SECURITY",
        ),
        (
            "rule",
            "CREATE RULE r AS ON DELETE TO snapshots DO INSTEAD NOTHING",
            "DROP RULE r ON snapshots",
        ),
        (
            "trigger 't'",
            "CREATE TRIGGER t AFTER INSERT ON leader EXECUTE FUNCTION events_refuse()",
            "DROP TRIGGER t ON leader",
        ),
        (
            "'events' is not the table",
            f"{icu}; ALTER TABLE events ALTER type TYPE text COLLATE loose",
            "ALTER TABLE events ALTER type TYPE text",
        ),
        (
            "'events' is not the table",
            "ALTER TABLE events ALTER payload TYPE json USING payload::json",
            "ALTER TABLE events ALTER payload TYPE text",
        ),
        (
            "'snapshots' is not the table",
            "; ".join(SNAPSHOTS_AS_A_VIEW),
            "DROP VIEW snapshots; ALTER TABLE kept RENAME TO snapshots",
        ),
    ]:
        sql(url, change)
        assert_caught(url, words)
        sql(url, undo)
    assert audited(url).passed
    body = "RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'"
    sql(url, f"CREATE OR REPLACE FUNCTION events_check_order() {body}")
    assert_caught(url, "trigger 'events_in_order'")


@pytest.mark.parametrize(
    ("index", "seq"), [("events_pkey", 8), ("events_pkey", EVENTS), ("events_command_id", 4)]
)
def test_a_postgresql_index_that_lacks_an_event_is_caught(url, index, seq):
    ready = (
        "UPDATE pg_index SET indisready = {0}, indisvalid = {0} WHERE indexrelid = '{1}'::regclass"
    )
    unguard(
        url,
        f"CREATE TEMP TABLE kept AS SELECT * FROM events WHERE seq = {seq}",
        f"DELETE FROM events WHERE seq = {seq}",
        ready.format("false", index),
        "INSERT INTO events SELECT * FROM kept",
        ready.format("true", index),
    )
    assert not audited(url).intact.holds
    with open_store(url) as store:
        assert f"about event {seq};" in store.storage_fault()
    sql(url, "REINDEX TABLE events")
    assert audited(url).passed


def test_shadowed_functions_and_operators_change_no_answer(url):
    before = answers(url)
    sql(
        url,
        "CREATE FUNCTION strpos(text, text) RETURNS int RETURN 0",
        "CREATE FUNCTION strpos(text, varchar) RETURNS int RETURN 0",
        "CREATE FUNCTION never(text, text) RETURNS boolean RETURN false",
        "CREATE OPERATOR = (LEFTARG = text, RIGHTARG = text, FUNCTION = never)",
        f"ALTER DATABASE {url.rpartition('/')[2]} SET search_path = public, pg_catalog",
    )
    assert answers(url) == before and audited(url).passed


@pytest.mark.parametrize(
    ("seq", "old", "new"),
    [
        (8, '"ana"', r'"\u0061na"'),
        (9, '"last":true', '"last": true'),
        (9, '"last"', r'"l\u0061st"'),
        (16, "ë", r"\u00eb"),
    ],
)
def test_another_spelling_under_good_hashes_is_caught(db, seq, old, new):
    def respell(events):
        payload = json.dumps(events[seq - 1], separators=",:", ensure_ascii=False)
        events[seq - 1] = payload.replace(old, new)

    forge(db, respell)
    found = audited(db)
    assert found.consistent.seq == seq and "spelled" in found.consistent.problem


def test_events_from_before_a_field_was_added_pass(db):
    def without_defaults(events):
        for event in events:
            del event["version"]
        events[15]["actor"] = 'a/"\\\x7f\u2028😀'

    forge(db, without_defaults)
    assert audited(db).passed
