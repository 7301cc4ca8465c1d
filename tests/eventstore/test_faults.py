"""Each fault gets a clear message, and costs nothing that was committed."""

import os
import signal
import subprocess
import sys

import pytest
from sqlalchemy import event

from hoofprint.eventstore import StoreError, database, memory_store, open_store
from tests.eventstore.logs import ROOT, connect, grow, python, running, seqs, sql
from tests.postgres import PASSWORD, free_port


@pytest.fixture
def path(tmp_path):
    with open_store(tmp_path / "log.db", write=True) as store:
        grow(store, 500)
    return tmp_path / "log.db"


def refusal(location, **options):
    with pytest.raises(StoreError) as caught:
        open_store(location, **options)
    assert PASSWORD not in str(caught.value)
    return str(caught.value)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def on_small_disk(code, folder):
    """Run code with a disk of 1 MB on `folder`, which no other process sees."""
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m none "$0" && "$@"', folder]
    if sys.platform != "linux" or subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("this account cannot mount a disk in a private namespace")
    code = f"""if True:
        def attempt(action):
            try:
                action()
            except StoreError as error:
                print(error.reason.rpartition(": ")[2])
        def remount(options):
            assert os.system(f"mount -o remount,{{options}} {{location}}") == 0
        log = location + "/log.db"{code}"""
    return subprocess.check_output(
        [*mount, *python(code, folder)], cwd=ROOT, text=True
    ).splitlines()


def test_a_missing_log_is_not_created(location, tmp_path):
    assert "there is no log here" in refusal(location)
    assert "there is no log here" in refusal(location, write=True, create=False)
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("write", [False, True])
def test_someone_elses_database_is_left_alone(location, tmp_path, write):
    sql(location, "CREATE TABLE events (seq int)", "CREATE TABLE alembic_version (version_num int)")
    before = contents(tmp_path)
    assert "not a hoofprint log; it holds other tables" in refusal(location, write=write)
    assert contents(tmp_path) == before


def test_a_log_from_a_newer_version(location, writer):
    sql(location, "UPDATE alembic_version SET version_num = '9999'")
    assert "newer hoofprint" in refusal(location)
    assert "newer hoofprint" in refusal(location, write=True)


def test_a_locked_log_can_still_be_read(location, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.1)
    with open_store(location, write=True) as store:
        with connect(location) as other:
            other.execute("BEGIN")
            other.execute("UPDATE leader SET renewed = 1")
            with pytest.raises(StoreError, match="locked by another writer"):
                grow(store, 1)
            assert not store.try_lead()
            with open_store(location) as reader:
                assert reader.head().seq == 0
            other.execute("ROLLBACK")
        assert store.try_lead()
        assert grow(store, 1).seq == 1


@pytest.mark.parametrize("write", [False, True])
def test_things_that_are_no_log(tmp_path, write):
    (tmp_path / "notes.txt").write_text("hello\n" * 100)
    (tmp_path / "short.txt").write_text("hi")
    before = contents(tmp_path)
    for name in before:
        assert "not a hoofprint log" in refusal(tmp_path / name, write=write)
    assert contents(tmp_path) == before
    os.mkfifo(tmp_path / "pipe")
    assert "special file" in refusal(tmp_path / "pipe", write=write)
    assert "this is a folder" in refusal(tmp_path, write=write)
    assert "there is no" in refusal(tmp_path / "missing" / "log.db", write=write)
    assert "name too long" in refusal(tmp_path / ("x" * 300), write=write)


@pytest.mark.parametrize("length", [1, 50, 16384, -16384, -512, -1])
def test_a_truncated_file(path, length):
    path.write_bytes(path.read_bytes()[:length])
    assert "cut short" in refusal(path)
    assert "cut short" in refusal(path, write=True)


def test_reading_and_leading_leave_no_trace(path):
    before = contents(path.parent)
    with open_store(path) as reader:
        assert len(list(reader.events())) == 500
        assert contents(path.parent) == before
    with open_store(path, write=True) as server:
        assert server.try_lead()
    assert list(contents(path.parent)) == ["log.db"]


def test_a_read_that_a_writer_overtakes_is_repeated(path):
    heads = []

    def query(connection):
        heads.append(connection.exec_driver_sql("SELECT max(seq) FROM events").scalar())
        if len(heads) == 1:
            with open_store(path, write=True) as writer:
                grow(writer, 500)
        return heads[-1]

    with open_store(path) as reader:
        assert reader._database.read(query) == 1000


def test_commits_outlive_a_kill_but_not_the_deletion_of_their_log(path):
    with running("grow(s := open_store(location, write=True), 1); os._exit(0)", path) as writer:
        writer.wait()
    with open_store(path) as reader:
        assert reader.head().seq == 501
    path.unlink()
    with open_store(path, write=True) as store:
        assert store.head().seq == 0


def test_a_full_disk(tmp_path):
    code = """
        store = open_store(log, write=True)
        grow(store, 3000)
        attempt(lambda: grow(store, 9000))
        attempt(lambda: store.backup(location + "/copy.db"))
        attempt(lambda: open_store(location + "/new.db", write=True))
        print(*sorted(os.listdir(location)))
        remount("size=9m")
        print(grow(store, 1).seq, len(list(open_store(log).events())))
    """
    *messages, files, counts = on_small_disk(code, tmp_path)
    assert [message[:16] for message in messages] == ["the disk is full"] * 3
    assert (files, counts) == ("log.db log.db-shm log.db-wal", "3001 3001")


def test_read_only_media(tmp_path):
    code = """
        with open_store(log, write=True) as store:
            grow(store, 3)
            store.backup(location + "/copy.db")
        remount("ro")
        print(open_store(log).head().seq, open_store(location + "/copy.db").head().seq)
        attempt(lambda: open_store(log, write=True))
        attempt(lambda: open_store(location + "/new.db", write=True))
        attempt(lambda: open_store(log).backup(location + "/new.db"))
    """
    heads, *messages = on_small_disk(code, tmp_path)
    assert heads == "3 3"
    assert [message.endswith("is read-only") for message in messages] == [True] * 3


def test_a_server_that_cannot_be_reached(postgres, postgres_url):
    closed = postgres_url.replace(f":{postgres.port}/", f":{free_port()}/")
    assert "cannot connect" in refusal(closed)
    assert "does not exist" in refusal(postgres.url("missing"), write=True)
    assert "authentication failed" in refusal(postgres_url.replace(PASSWORD, PASSWORD + "x"))
    assert "percent-encode" in refusal(postgres_url.replace(PASSWORD, PASSWORD + "%zz"))


def test_a_missing_driver(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "hoofprint.eventstore.postgresql", raising=False)
    assert "pip install" in refusal(f"postgresql://ana:{PASSWORD}@127.0.0.1:{free_port()}/log")


def test_a_read_only_server(postgres_url):
    open_store(postgres_url, write=True).close()
    url = postgres_url + "?options=-cdefault_transaction_read_only%3Don"
    with open_store(url, write=True) as store, pytest.raises(StoreError, match="is read-only"):
        grow(store, 1)


def test_the_store_outlives_a_crash_of_the_server(postgres, postgres_url):
    with open_store(postgres_url, write=True) as store:
        assert store.try_lead()
        grow(store, 2500)
        reading = store.events()
        next(reading)
        postgres.stop("immediate")
        try:
            for call in (store.head, store.try_lead):
                with pytest.raises(StoreError, match="cannot connect"):
                    call()
        finally:
            postgres.start()
        assert seqs(reading)[-1] == 2500
        assert store.try_lead()
        assert grow(store, 1).seq == 2501


def test_a_frozen_server_process_hangs_no_call(postgres_url, monkeypatch):
    with open_store(postgres_url, write=True) as store:
        head = grow(store, 1)
        with_name = f"application_name = '{store._database.name}'"
        [(pid,)] = sql(postgres_url, f"SELECT pid FROM pg_stat_activity WHERE {with_name}")
        monkeypatch.setattr("hoofprint.eventstore.postgresql.ANSWER_WAIT_S", 1)
        os.kill(pid, signal.SIGSTOP)
        try:
            assert store.head() == head
        finally:
            os.kill(pid, signal.SIGCONT)


def test_a_log_in_memory_outlives_an_interrupted_query():
    def interrupt(*_):
        raise KeyboardInterrupt

    with memory_store() as store:
        head = grow(store, 3)
        event.listen(store._database.engine, "do_execute", interrupt, once=True)
        with pytest.raises(KeyboardInterrupt):
            store.head()
        assert store.head() == head
