"""`export`, `import`, `backup` and `rebuild`."""

import gzip
import json
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from hoofprint.archive import importing
from hoofprint.audit.snapshots import PROJECTIONS
from hoofprint.engine import replay
from hoofprint.eventstore import open_store
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from tests.audit.forging import COMMANDS, EVENTS, all_rows, changing, forge, unguard, write_log
from tests.checkout import ROOT
from tests.eventstore.logs import sql
from tests.running import apply, documents, output, run


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_log(tmp_path_factory.mktemp("original") / "log.db")


@pytest.fixture
def db(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(replay, "_FEWEST_BETWEEN_SNAPSHOTS", 8)
    return shutil.copy(original, "log.db")


@pytest.fixture
def exported(db):
    output("export", "log.jsonl", "--db", db)
    return Path("log.jsonl")


def files():
    return sorted(path.name for path in Path().iterdir())


def refusal(*args):
    result = run(*args)
    assert result.exit_code == 2, result.output
    return result.stderr


def snapshots_checked(db):
    return documents("audit", "--redecide", "--db", db)[0]["consistent"]["snapshots"]


def test_a_log_moves_to_postgresql_and_back_with_the_same_hashes(db, exported, postgres_url):
    output("import", exported, "--db", postgres_url)
    assert all_rows(postgres_url) == all_rows(db)
    assert snapshots_checked(postgres_url) == 2
    output("import", "-", "--db", "back.db", input=output("export", "--db", postgres_url))
    output("backup", "copy.db", "--db", postgres_url)
    assert all_rows("back.db") == all_rows("copy.db") == all_rows(db)


def test_an_imported_log_has_snapshots_and_knows_its_commands(db, exported):
    [done] = documents("import", exported, "--db", "new.db")
    [taken] = documents("checkpoint", "--db", db)
    assert done == {"seq": EVENTS, "hash": taken["hash"], "appended": EVENTS}
    assert snapshots_checked("new.db") == 2
    assert "1 in the log already" in apply("new.db", COMMANDS[3]).stdout


def test_an_export_survives_being_saved_another_way(db, exported):
    respelled = (
        json.dumps(json.loads(line), sort_keys=True) for line in exported.read_bytes().splitlines()
    )
    exported.write_bytes(("\ufeff" + "\r\n\r\n".join(respelled)).encode())
    output("import", exported, "--db", "new.db")
    assert all_rows("new.db") == all_rows(db)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda rows: [r.replace(b"ana", b"eve") for r in rows], ":4: event 4 does not match"),
        (lambda rows: rows[:6] + rows[7:], ":7: expected event 7, found event 8"),
        (lambda rows: rows[9:], ":1: expected event 1"),
        (lambda rows: rows * 2, ":26: expected event 26"),
        (lambda rows: rows[:-1], ":24: the events stop inside a batch"),
        (lambda rows: [*rows[:-1], rows[-1][:90]], ":25: Input data was truncated"),
        (lambda rows: [rows[0].replace(b'hash":"', b'hash":"x')], ":1: `hash` is not"),
        (lambda rows: [rows[0].replace(b"olga", b"\xff")], ":1: "),
        (lambda rows: [b"".join(rows).replace(b"\n", b"\r")], ":1: the lines end in CR alone"),
        (lambda rows: [b"".join(rows).decode().encode("utf-16")], ":1: the file is UTF-16"),
        (lambda rows: [gzip.compress(b"".join(rows))[:30]], ": the compressed file is damaged"),
        (lambda rows: [b'{"op": "tick"}'], ":1: Object missing required field `seq`"),
        (lambda rows: [b" " * 90_001], ":1: the line is longer"),
        (lambda rows: [b"\n"], ": the file holds no events"),
    ],
)
def test_a_bad_file_is_named_by_line_and_writes_nothing(exported, monkeypatch, edit, message):
    monkeypatch.setattr(importing, "MAX_LINE_BYTES", 90_000)
    exported.write_bytes(b"".join(edit(exported.read_bytes().splitlines(keepends=True))))
    assert f"log.jsonl{message}" in refusal("import", exported, "--db", "new.db")
    assert files() == ["log.db", "log.jsonl"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (changing(8, node="n9"), ":8: this event does not fit"),
        (changing(8, type="node_melted"), ":8: unknown type"),
        (changing(20, id="add-one"), ":20: event 20 repeats the id"),
    ],
)
def test_a_good_chain_of_bad_events_is_not_imported(db, edit, message):
    sql(db, "DROP INDEX events_command_id")
    forge(db, edit)
    output("export", "log.jsonl", "--db", db)
    assert message in refusal("import", "log.jsonl", "--db", "new.db")
    assert files() == ["log.db", "log.jsonl"]


def test_an_import_never_mixes_histories(db, exported):
    apply("other.db", {"op": "tick", "at": 0})
    before = all_rows("other.db")
    assert "holds other events" in refusal("import", exported, "--db", "other.db")
    assert all_rows("other.db") == before
    apply(db, {"op": "tick", "at": 200})
    assert documents("import", exported, "--db", db)[0]["appended"] == 0


def killed(method, *args):
    """Run a command that is killed in the second call of a method of its database."""
    code = f"""
import itertools, os, signal
from hoofprint.eventstore import snapshots
from hoofprint.eventstore.sqlite import SQLite
from hoofprint import cli
from hoofprint.engine import replay
from hoofprint.archive import staging
staging._EVENTS_PER_COMMIT = replay._FEWEST_BETWEEN_SNAPSHOTS = 8
real, calls = {method}, itertools.count()
def dying(*args):
    real(*args)
    if next(calls):
        os.kill(os.getpid(), signal.SIGKILL)
{method} = dying
cli.main()
"""
    path = f"import sys; sys.path.insert(0, {str(ROOT)!r})"
    done = subprocess.run([sys.executable, "-c", path + code, *map(str, args)], timeout=120)
    assert done.returncode == -signal.SIGKILL


def test_a_killed_import_ends_at_a_batch_and_is_finished_by_running_it_again(db, exported):
    killed("SQLite.insert", "import", exported, "--db", "new.db")
    assert documents("audit", "--db", "new.db")[0]["seq"] == 9
    assert documents("import", exported, "--db", "new.db")[0]["appended"] == EVENTS - 9
    assert all_rows("new.db") == all_rows(db)
    assert snapshots_checked("new.db") == 2


def test_a_killed_rebuild_costs_only_snapshots(db):
    killed("snapshots.save", "rebuild", "--db", db)
    assert snapshots_checked(db) == 1
    assert documents("rebuild", "--db", db) == [{"seq": EVENTS, "snapshots": 2}]
    assert snapshots_checked(db) == 2


def test_rebuild_keeps_the_snapshots_of_a_log_that_it_cannot_replay(db):
    output("rebuild", "--db", db)
    unguard(db, "DELETE FROM events WHERE seq = 2")
    assert "event 2 is missing" in refusal("rebuild", "--db", db)
    assert sql(db, "SELECT count(*) FROM snapshots") == [(2,)]


def test_rebuild_makes_no_log(db):
    assert "no log here" in refusal("rebuild", "--db", "typo.db")
    assert files() == ["log.db"]


def test_each_projection_folds_alone_and_shows_a_forged_snapshot(db):
    with open_store(db, write=True) as store:
        state = replay.state_at(store, EVENTS)
        cluster = state.partitions["default"]
        forged = {"default": replace(cluster, nodes=cluster.nodes.delete("n2"))}
        data = dump_state(replace(state, partitions=forged))
        store.save_snapshot(store.head(), SNAPSHOT_VERSION, data)
    codes = {
        name: run("rebuild", "--projection", name, "--db", db).exit_code for name in PROJECTIONS
    }
    assert codes == {"partition": 0, "queues": 0, "nodes": 1, "apps": 0, "users": 0}


def test_parquet_has_typed_columns_and_the_chain(db):
    output("export", "log.PARQUET", "--db", db)
    table = pq.read_table("log.PARQUET").to_pylist()
    stored = [(payload, digest.hex()) for *_, payload, digest in all_rows(db)]
    assert [(row["payload"], row["hash"]) for row in table] == stored
    expected = {
        **{"seq": 14, "at": datetime(1970, 1, 1, 0, 0, 2, tzinfo=UTC), "type": "ask_allocated"},
        **{"queue": "root.lab", "user": "bo", "node": "n2", "placeholder": False, "actor": None},
        **{"vcore": 7000, "memory": None, "resources": [("vcore", 7000)]},
    }
    assert {name: table[13][name] for name in expected} == expected
    assert "Parquet is for analysis" in refusal("import", "log.PARQUET", "--db", "new.db")


def test_parquet_without_its_extra_says_what_to_install(db, monkeypatch):
    monkeypatch.delitem(sys.modules, "hoofprint.archive.parquet", raising=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install pyarrow" in refusal("export", "log.parquet", "--db", db)


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_a_broken_chain_leaves_no_export(db, name):
    unguard(db, "UPDATE events SET payload = replace(payload, 'ana', 'eve') WHERE seq = 20")
    assert "event 20 does not match its hash" in refusal("export", name, "--db", db)
    assert files() == ["log.db"]


@pytest.mark.parametrize("command", ["export", "backup"])
@pytest.mark.parametrize("target", ["log.db", "link", "log.db-wal", ".", "nowhere/x"])
def test_no_output_harms_the_log(db, command, target):
    Path("link").symlink_to(db)
    before = Path(db).read_bytes()
    refusal(command, target, "--db", db)
    assert (Path(db).read_bytes(), files()) == (before, ["link", "log.db"])


def test_a_backup_holds_what_a_running_writer_has_committed_in_one_file(db):
    Path("shelf").mkdir()
    with open_store(db, write=True):
        apply(db, {"op": "tick", "at": 101})
        assert Path("log.db-wal").stat().st_size
        assert documents("backup", "shelf/copy.db", "--db", db)[0]["seq"] == EVENTS + 1
    assert documents("audit", "--db", "shelf/copy.db")[0]["seq"] == EVENTS + 1
    assert [path.name for path in Path("shelf").iterdir()] == ["copy.db"]
    assert sql("shelf/copy.db", "PRAGMA journal_mode") == [("delete",)]  # needs no file beside it
