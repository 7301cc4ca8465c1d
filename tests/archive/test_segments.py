"""`hoofprint archive`, on a log of 25 events whose stretches end at 9, 15 and 18."""

import json
import shutil
import sqlite3
from itertools import product

import duckdb
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hoofprint.archive import archiving
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import StoreError, open_store, reading
from hoofprint.eventstore import archiving as moving
from hoofprint.eventstore.chain import head_of
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from tests.audit.forging import COMMANDS, job, unguard, write_log
from tests.eventstore.logs import grow, is_postgres, seqs, sql
from tests.faults.archive_kills import kill_archive
from tests.running import apply, documents, output, run

pytestmark = pytest.mark.slow


def with_stretches(db, ends=(9, 15, 18)):
    write_log(db)
    with open_store(db, write=True) as store:
        for seq in ends:
            data = dump_state(state_at(store, seq))
            store.save_snapshot(head_of(store.row(seq)), SNAPSHOT_VERSION, data)
    return db


@pytest.fixture(params=["sqlite", "postgresql"])
def anywhere(request, db):
    postgres = request.param == "postgresql"
    return with_stretches(request.getfixturevalue("postgres_url") if postgres else db)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "old" / "events"


def archive(db, folder, before=25):
    return documents("archive", "--db", db, "--before", before, "--into", folder)[0]


def verdict(db):
    audit = json.loads(run("audit", "--json", "--db", db).stdout)
    return audit["passed"], audit["intact"], audit["consistent"]


def reads(store):
    spans = [(0, None), (0, 1), (8, 16), (17, 22)]
    filters = [{}, {"types": ["configured"]}, {"types": ["ask_allocated"]}, {"containing": ["☃"]}]
    times = {row.at + step for row in store.rows() for step in (-1, 0, 1)}
    return (
        [
            list(read(*span, reverse=reverse, **wanted))
            for read, span, reverse, wanted in product(
                (store.rows, store.events), spans, (False, True), filters
            )
        ],
        [store.row(seq) for seq in range(-1, 28)],
        {time: store.seq_at(time) for time in times},
        store.find_commands(["add-one", "add-two", "add-three", "other"]),
        list(store.snapshots(SNAPSHOT_VERSION)),
        (store.head(), store.storage_fault(), store.first_repeated_command()),
    )


def test_every_read_and_answer_is_as_before(anywhere, folder):
    questions = [["state", "--at", 12], ["usage"], ["log"], ["export"], ["audit", "--redecide"]]
    answers = [output(*question, "--db", anywhere) for question in questions]
    with open_store(anywhere) as store:
        before = reads(store)
        assert archive(anywhere, folder, 15)["seq"] == 9
        done = archive(anywhere, folder)
        assert (done["seq"], done["moved"], done["files"], done["shrunk"]) == (18, 9, 2, True)
        assert reads(store) == before
    assert sql(anywhere, "SELECT seq FROM events WHERE seq < 19 ORDER BY seq") == [
        (seq,) for seq in (1, 9, 15, 18)
    ]
    assert [output(*question, "--db", anywhere) for question in questions] == answers
    assert archive(anywhere, folder)["moved"] == 0
    query = f"SELECT count(*), max(seq), min(payload ->> 'user') FROM '{folder}/*.parquet'"
    assert duckdb.sql(query).fetchall() == [(18, 18, "ana")]


@pytest.mark.parametrize("reverse", [False, True])
def test_it_runs_beside_a_leader_and_a_reader_in_flight(anywhere, folder, reverse, monkeypatch):
    monkeypatch.setattr(reading, "_FIRST_PAGE", 2)
    monkeypatch.setattr(reading, "_LARGEST_PAGE", 4)
    with open_store(anywhere, write=True) as leader, open_store(anywhere) as reader:
        assert leader.try_lead()
        events = reader.events(reverse=reverse)
        first = next(events)
        assert archive(anywhere, folder)["seq"] == 18
        assert seqs([first, *events]) == sorted(range(1, 26), reverse=reverse)
        assert grow(leader, 1, at=leader.head().at).seq == 26


def test_an_archived_id_is_still_known(anywhere, folder):
    archive(anywhere, folder)
    apply(anywhere, COMMANDS[3])
    with open_store(anywhere, write=True) as store:
        assert store.head().seq == 25
        with pytest.raises(StoreError, match="already in the log"):
            grow(store, 1, at=store.head().at, id="add-one")


def test_the_tables_stay_append_only(anywhere, folder):
    archive(anywhere, folder)
    refused = [f"DELETE FROM events WHERE seq = {seq}" for seq in (1, 9, 18, 19)]
    refused += ["DELETE FROM segments", "DELETE FROM archived_commands"]
    for statement in (*refused, "UPDATE segments SET last_seq = last_seq + 1"):
        with pytest.raises((sqlite3.Error, psycopg.Error), match="append-only"):
            sql(anywhere, statement)


def test_the_present_needs_no_file_and_a_moved_folder_is_found_again(db, folder, tmp_path):
    archive(with_stretches(db), folder)
    past = output("state", "--at", 12, "--db", db)
    assert documents("rebuild", "--db", db)[0]["snapshots"] == 1
    moved = folder.rename(tmp_path / "moved")
    apply(db, *job(101, "four", "bo", 1))
    for question in (["state"], ["explain", "four"], ["checkpoint"], ["usage", "--from", 21]):
        output(*question, "--db", db)
    for question in (["state", "--at", 12], ["audit"], ["rebuild"]):
        result = run(*question, "--db", db)
        assert result.exit_code
        assert any(str(folder / path.name) in result.output for path in moved.iterdir())

    assert output("state", "--at", 12, "--db", db, env={"HOOFPRINT_ARCHIVE": str(moved)}) == past
    assert run("archive", "--into", tmp_path, "--db", db).exit_code == 2
    assert documents("archive", "--into", moved, "--db", db)[0]["found"] == 3
    assert output("state", "--at", 12, "--db", db) == past


def test_a_backup_names_the_files_that_it_needs(anywhere, folder, tmp_path):
    archive(anywhere, folder)
    [copied] = documents("backup", tmp_path / "copy.db", "--db", anywhere)
    needed = [] if is_postgres(anywhere) else sorted(map(str, folder.iterdir()))
    assert copied["archived"] == needed
    assert verdict(tmp_path / "copy.db")[0]


def test_a_long_stretch_is_cut_into_several_files(db, folder, monkeypatch):
    monkeypatch.setattr(archiving, "_EVENTS_PER_FILE", 5)
    assert archive(with_stretches(db, [18]), folder)["files"] == 3
    assert verdict(db)[0]


def test_nothing_is_deleted_unless_it_is_intact_and_was_read_back(db, folder, monkeypatch):
    arguments = "archive", "--before", 25, "--into", folder, "--db", with_stretches(db)
    unguard(db, "UPDATE events SET payload = replace(payload, 'bo', 'cy') WHERE seq = 14")
    assert "event 14 does not match its hash" in run(*arguments).stderr
    unguard(db, "UPDATE events SET payload = replace(payload, 'cy', 'bo') WHERE seq = 14")
    write = moving.write_segment
    monkeypatch.setattr(moving, "write_segment", lambda path, rows: write(path, rows[1:]))
    assert "differs from the log" in run(*arguments).stderr
    assert sql(db, "SELECT count(*) FROM events WHERE seq > 9") == [(16,)]


DAMAGE = [
    *(f"UPDATE events SET payload = replace(payload, 'a', 'b') WHERE seq = {n}" for n in (1, 8, 9)),
    *(f"DELETE FROM events WHERE seq = {n}" for n in (1, 10, 12, 15)),
    "UPDATE events SET hash = (SELECT hash FROM events WHERE seq = 11) WHERE seq = 12",
    "UPDATE events SET at = at + 1 WHERE seq = 13",
    "UPDATE events SET type = 'ticked' WHERE seq = 14",
    "UPDATE events SET command_id = 'other' WHERE seq = 10",
    "INSERT INTO events SELECT 0, at, type, NULL, payload, hash FROM events WHERE seq = 2",
]


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_in_a_file_is_found_at_the_same_event_as_in_the_table(db, folder, tmp_path, damage):
    twin = shutil.copy(with_stretches(db), tmp_path / "twin.db")
    unguard(twin, damage)
    archive(db, folder)
    with open_store(db) as store, open_store(twin) as damaged:
        for segment in store.segments():
            rows = [row._asdict() for row in damaged.rows(segment.first - 1, segment.last)]
            table = pa.Table.from_pylist(rows, pq.read_schema(segment.path))
            segment.path.unlink()
            pq.write_table(table, segment.path)
    (passed, intact, _), (_, expected, _) = verdict(db), verdict(twin)
    assert not passed
    assert intact == expected


def test_a_file_that_is_cut_short_is_named(db, folder):
    archive(with_stretches(db), folder)
    path = sorted(folder.iterdir())[1]
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:-20])
    assert f"{path} is damaged" in run("state", "--at", 12, "--db", db).stderr
    assert path.name in str(verdict(db)[1])


@pytest.mark.parametrize("value", ["1.5", "'x'"])
def test_an_archived_id_whose_number_is_none_fails_the_audit(db, folder, value):
    archive(with_stretches(db), folder)
    change = f"UPDATE archived_commands SET seq = {value}"
    sql(db, "DROP TRIGGER archived_commands_no_update", change)
    assert "archived_commands" in verdict(db)[1]["problem"]


def test_the_audit_checks_what_the_tables_keep_of_the_archive(anywhere, folder):
    archive(anywhere, folder)
    if is_postgres(anywhere):
        sql(anywhere, "DROP TRIGGER archived_commands_no_change ON archived_commands")
    else:
        sql(anywhere, *(f"DROP TRIGGER archived_commands_no_{v}" for v in ("update", "delete")))
    unguard(anywhere, "CREATE TABLE saved AS SELECT * FROM events WHERE seq = 15")
    ids = "archived_commands"
    for damage, repair in [
        (f"UPDATE {ids} SET seq = seq + 1", f"UPDATE {ids} SET seq = seq - 1"),
        (f"INSERT INTO {ids} VALUES ('x', 99)", f"DELETE FROM {ids} WHERE seq = 99"),
        (f"INSERT INTO {ids} VALUES ('add-three', 5)", f"DELETE FROM {ids} WHERE seq = 5"),
        ("DELETE FROM events WHERE seq = 15", "INSERT INTO events SELECT * FROM saved"),
        ("UPDATE events SET at = at + 1 WHERE seq = 1", "UPDATE events SET at = 0 WHERE seq = 1"),
    ]:
        sql(anywhere, damage)
        assert not verdict(anywhere)[0], damage
        sql(anywhere, repair)
        assert verdict(anywhere)[0], repair


@pytest.mark.slow
def test_a_kill_loses_nothing(db, tmp_path):
    assert len(kill_archive(with_stretches(db), tmp_path / "work", before=25, kills=4)) == 4
