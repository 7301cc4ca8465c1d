import shutil
import signal
from contextlib import ExitStack
from importlib.resources import files
from random import Random
from unittest.mock import patch

import pytest
from alembic import command
from alembic.script import ScriptDirectory

from hoofprint import migrations
from hoofprint.eventstore import StoreError, open_store
from tests.eventstore.logs import grow, running, sql

NEXT_REVISION = """
from alembic import op
revision, down_revision = "next", {previous!r}
def upgrade():
    op.execute("CREATE TABLE added (n int)")
    op.execute({then!r})
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "log.db")


def test_the_listed_revisions_are_alembics():
    scripts = ScriptDirectory(str(files(migrations))).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == migrations.REVISIONS


def test_a_sqlite_log_is_in_wal_mode_with_full_sync_and_one_index(tmp_path):
    path = tmp_path / "log.db"
    path.touch()  # as `mktemp` leaves it
    with open_store(path, write=True) as store, store._database.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
    assert sql(path, "PRAGMA journal_mode") == [("wal",)]
    assert sql(path, "SELECT name FROM pragma_index_list('events')") == [("events_command_id",)]


def test_a_new_sqlite_log_is_what_the_revisions_make(tmp_path, monkeypatch):
    def contents(path):
        open_store(path, write=True).close()
        objects = sql(path, "SELECT type, name, coalesce(sql, '') FROM sqlite_master")
        tables = [name for kind, name, _ in objects if kind == "table"]
        rows = {table: sql(path, f"SELECT * FROM {table}") for table in tables}
        return [(name, text.split()) for _, name, text in objects], rows

    created = contents(tmp_path / "created.db")
    monkeypatch.setattr(migrations, "create_sqlite", migrations.upgrade)
    assert created == contents(tmp_path / "migrated.db")


def test_a_sqlite_log_needs_neither_alembic_nor_psycopg(tmp_path):
    code = (
        "grow(open_store(location, write=True), 1); print({'alembic', 'psycopg'} & {*sys.modules})"
    )
    with running(code, tmp_path / "log.db") as process:
        assert process.stdout.read() == "set()\n"


def test_racing_creators_share_one_log(location):
    code = """
        import alembic.command
        print(flush=True), input()
        store = open_store(location, write=True)
        while True:
            try:
                sys.exit(not grow(store, 1))
            except LogMoved:
                pass
    """
    with ExitStack() as stack:
        creators = [stack.enter_context(running(code, location)) for _ in range(3)]
        for creator in creators:
            creator.stdout.readline()
        for creator in creators:
            print(file=creator.stdin)
        assert [creator.wait() for creator in creators] == [0, 0, 0]
    assert sql(location, "SELECT count(*) FROM events") == [(3,)]


def test_a_killed_creator_leaves_no_log(location):
    code = """
        from sqlalchemy import Engine, event
        @event.listens_for(Engine, "before_cursor_execute")
        def die(connection, cursor, statement, *_):
            if "CREATE TRIGGER" in statement:
                os.kill(os.getpid(), signal.SIGKILL)
        open_store(location, write=True)
    """
    with running(code, location) as creator:
        assert creator.wait() == -signal.SIGKILL
    with pytest.raises(StoreError, match="there is no log here"):
        open_store(location)
    with open_store(location, write=True) as store:
        assert grow(store, 1).seq == 1


def test_a_writer_upgrades_an_older_log_whole_or_not_at_all(location, tmp_path, monkeypatch):
    with open_store(location, write=True) as store:
        head = grow(store, 3)
    scripts = shutil.copytree(files(migrations), tmp_path / "100% newer")
    previous = migrations.REVISIONS[-1]
    monkeypatch.setattr(migrations, "files", lambda package: scripts)
    monkeypatch.setattr(migrations, "REVISIONS", (*migrations.REVISIONS, "next"))
    script = scripts / "versions" / "next.py"

    script.write_text(NEXT_REVISION.format(previous=previous, then="DELETE FROM events"))
    with pytest.raises(StoreError, match="append-only"):
        open_store(location, write=True)
    with pytest.raises(StoreError, match="older hoofprint"):
        open_store(location)

    script.write_text(NEXT_REVISION.format(previous=previous, then="SELECT 1"))
    open_store(location, write=True).close()
    with open_store(location) as reader:
        assert reader.head() == head
    assert sql(location, "SELECT * FROM added") == []


def test_a_log_of_the_first_revision_is_read_as_it_is_and_upgraded_by_a_writer(location):
    upgrade = command.upgrade
    stopping_early = patch.object(command, "upgrade", lambda config, _: upgrade(config, "0001"))
    by_revisions = patch.object(migrations, "create_sqlite", migrations.upgrade)
    with stopping_early, by_revisions, open_store(location, write=True) as store:
        head = grow(store, 1, id="short")
    with open_store(location) as reader:
        assert (reader.head(), reader.find_commands(["short"])) == (head, {"short": 1})
        assert reader.storage_fault() is None
    assert sql(location, "SELECT * FROM alembic_version") == [("0001",)]

    # 4,000 bytes that do not compress, which is more than a B-tree entry of PostgreSQL holds.
    long_id = "".join(map(chr, Random(1).sample(range(0x20000, 0x2A000), 1000)))
    with open_store(location, write=True) as store:
        grow(store, 1, id=long_id)
        assert store.find_commands(["short", long_id, long_id[:-1]]) == {"short": 1, long_id: 2}
        for used in ("short", long_id):
            with pytest.raises(StoreError, match="already in the log"):
                grow(store, 1, id=used)
        assert store.storage_fault() is None
    assert sql(location, "SELECT * FROM alembic_version") == [(migrations.REVISIONS[-1],)]
