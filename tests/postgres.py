"""A throw-away PostgreSQL server for each test process, started when a test first needs it.

`postgres_url` is a fresh, empty database. `postgres` is the server, which a test may restart.
"""

import importlib.util
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "s3cret-hay"


def find_binaries():
    folders = []
    if initdb := shutil.which("initdb"):
        folders.append(Path(initdb).resolve().parent)
    if shutil.which("pg_config"):
        answer = subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True)
        folders.append(Path(answer.stdout.strip()))
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next((folder for folder in folders if (folder / "pg_ctl").exists()), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class PostgresServer:
    def __init__(self, binaries, folder, durable):
        self.binaries, self.folder, self.data = binaries, folder, folder / "data"
        self.port = free_port()
        self._numbers = itertools.count()
        self._account = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._account:
            shutil.chown(folder, self._account)
        (folder / "password").write_text(PASSWORD)
        self._run(
            *("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", "--username=hoofprint"),
            *("--auth=scram-sha-256", "--pwfile=password"),
        )
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\n")
            # Without fsync, commits still outlive the server, though not the machine.
            settings.write(f"unix_socket_directories = ''\nfsync = {durable}\n")

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=server.log")

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def url(self, database):
        return f"postgresql://hoofprint:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def create_database(self, options=""):
        import psycopg

        name = f"log_{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self.binaries / program, *arguments, "--pgdata", self.data],
            user=self._account,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )
        log = self.folder / "server.log"
        assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")


@contextmanager
def running_postgres(durable=False):
    # Not under pytest's own folder, which the account `postgres` may not enter.
    with tempfile.TemporaryDirectory(prefix="hoofprint-postgres-") as folder:
        server = PostgresServer(find_binaries(), Path(folder), durable)
        server.start()
        try:
            yield server
        finally:
            server.stop("immediate")


@pytest.fixture(scope="session")
def postgres():
    give_up = pytest.fail if os.environ.get("HOOFPRINT_REQUIRE_POSTGRES") == "1" else pytest.skip
    if find_binaries() is None:
        give_up("PostgreSQL is not installed: no initdb on PATH or in /usr/lib/postgresql")
    if importlib.util.find_spec("psycopg") is None:
        give_up("the PostgreSQL driver psycopg is not installed")
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.create_database()
