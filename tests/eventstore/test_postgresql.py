"""What only a server has: standbys and schemas."""

import shutil
import tempfile
from copy import copy
from pathlib import Path
from urllib.parse import quote

import pytest

from hoofprint.eventstore import StoreError, open_store
from tests.eventstore.logs import grow, seqs, sql
from tests.postgres import free_port


@pytest.fixture
def standby(postgres):
    """Gives a function that starts a standby, which never receives what is committed later."""
    server = copy(postgres)
    with tempfile.TemporaryDirectory(prefix="hoofprint-standby-") as folder:
        server.folder, server.data, server.port = Path(folder), Path(folder, "data"), free_port()
        shutil.chown(folder, postgres.data.stat().st_uid)

        def start():
            source = f"--dbname={postgres.url('postgres')}"
            server._run("pg_basebackup", source, "--no-sync", "--checkpoint=fast", "--no-manifest")
            (server.data / "standby.signal").touch()
            with (server.data / "postgresql.conf").open("a") as settings:
                settings.write(f"port = {server.port}\n")
            server.start()
            return server.port

        yield start
        server.stop("immediate")


def test_of_several_hosts_the_primary_is_used(postgres, postgres_url, standby):
    def at(*ports):
        hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
        return postgres_url.replace(f"127.0.0.1:{postgres.port}", hosts)

    with open_store(postgres_url, write=True) as store:
        grow(store, 1)
    behind = standby()
    both = at(behind, postgres.port)
    with open_store(both, write=True) as store:
        grow(store, 1)
    for url, head in [(both, 2), (f"{both}?target_session_attrs=any", 1), (at(behind, behind), 1)]:
        with open_store(url) as store:
            assert store.head().seq == head
    with pytest.raises(StoreError, match="read-only"):
        open_store(at(behind, behind), write=True)


def test_a_log_lives_in_a_schema_of_any_name(postgres_url):
    schema = '"My:100%.log"'
    sql(postgres_url, f"CREATE SCHEMA {schema}", "CREATE TABLE events (n int)")
    url = f"{postgres_url}?options={quote(f'-csearch_path={schema}')}"
    with open_store(url, write=True) as store:
        assert store.try_lead()
        store.save_snapshot(grow(store, 2), 1, b"state")
        assert seqs(store.snapshots(1)) == [2]
        assert store.storage_fault() is None
    assert sql(postgres_url, f"SELECT count(*) FROM {schema}.events") == [(2,)]
