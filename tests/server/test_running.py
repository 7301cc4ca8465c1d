"""Starting, stopping, and faults of the machine."""

import os
import resource
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pytest

from hoofprint.server import running
from tests.checkout import ROOT
from tests.running import apply, output, run
from tests.server.servers import PATIENCE_S, Server, ask, cluster, eventually

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit and /proc")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_streams_and_frees_the_log(db, number):
    with Server(db) as server, server.effects() as effects:
        server.send(*cluster(), ask("a"))
        assert next(effects)["key"] == "a"
        server.process.send_signal(number)
        assert list(effects) == []  # a stream that is cut off raises
        assert server.process.wait(PATIENCE_S) == 0
    assert not Path(f"{db}-leader").exists()
    apply(db, ask("b"))


def test_a_stalled_client_does_not_prevent_the_stop(db):
    with Server(db) as server:
        host, port = server.url.removeprefix("http://").split(":")
        with socket.create_connection((host, int(port))) as client:
            head = "Content-Type: application/json\r\nContent-Length: 9\r\nExpect: 100-continue"
            client.sendall(f"POST /v1/commands HTTP/1.1\r\nHost: {host}\r\n{head}\r\n\r\n".encode())
            assert b"100" in client.recv(100)
            assert server.stop() == 0


@on_linux
def test_a_frozen_or_killed_reader_holds_up_nothing_and_none_outlives_the_server(db):
    def readers():
        main_thread = Path(f"/proc/{server.process.pid}/task/{server.process.pid}")
        return list(map(int, (main_thread / "children").read_text().split()))

    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
        except OSError:
            return False

    with Server(db) as server, ThreadPoolExecutor() as threads:
        server.get("/v1/state")
        (first,) = readers()
        os.kill(first, signal.SIGSTOP)
        try:
            # Whichever read arrives first goes to the frozen process.
            reads = [threads.submit(server.http.get, "/v1/state") for _ in range(2)]
            answers = (read.result() for read in as_completed(reads))
            assert next(answers).status_code == 200
            with server.effects() as effects:
                server.send(*cluster(), ask("a"))
                assert next(effects)["key"] == "a"
        finally:
            os.kill(first, signal.SIGKILL)
        assert next(answers).json()["code"] == "unavailable"
        assert "a" in server.get("/v1/state")["asks"]
        (second,) = readers()
    eventually(lambda: not is_running(second))


def test_a_reader_does_not_finish_its_read_for_a_server_that_is_gone():
    endless_read = (
        "import time; from hoofprint.server import readers; "
        "readers._answer(lambda: time.sleep(3600), {}, b'')"
    )
    subprocess.run([sys.executable, "-c", endless_read], input=b"", timeout=PATIENCE_S, check=True)


@on_linux
def test_it_recovers_from_a_full_disk(db):
    with Server(db) as server:
        server.send(*cluster())
        commands = [ask(f"k{n}", id=f"k{n}") for n in range(1000)]
        size = Path(f"{db}-wal").stat().st_size + 100_000
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, limits[1]))
        response = server.post(*commands)
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert "the disk is full" in response.json()["detail"]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        eventually(lambda: server.http.get("/readyz").status_code == 200)
        outcomes = server.send(*commands)["outcomes"]
        assert all(outcome["accepted"] and not outcome["repeated"] for outcome in outcomes)
    output("audit", "--redecide", "--db", db)


def test_a_busy_port_is_named_and_no_log_is_made(db):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = run("serve", "--port", port, "--db", db)
    assert result.exit_code == 2
    assert f"port {port}: Address already in use" in result.stderr
    assert not Path(db).exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--host", "0.0.0.0"], "needs --tokens"),
        (["--host", "0"], "needs --tokens"),
        (["--host", "[::]"], "needs --tokens"),
        (["--host", "192.0.2.1"], "needs --tokens"),
        (["--host", "a..b"], "cannot listen"),
        (["--port", "70000"], "not in the range"),
        (["--tokens", "absent"], "cannot read the file of tokens"),
    ],
)
def test_a_bad_option_is_refused_before_anything_listens(db, monkeypatch, options, words):
    monkeypatch.setattr(running.socket, "create_server", lambda *_, **__: pytest.fail("listened"))
    result = run("serve", *options, "--db", db)
    assert result.exit_code == 2
    assert words in result.stderr


def test_the_example_runs_a_gang_and_a_preemption(db):
    with Server(db) as server:
        example = [sys.executable, ROOT / "examples/resource_manager.py", server.url]
        lines = subprocess.check_output(example, text=True, timeout=PATIENCE_S).splitlines()
    first_worker = next(n for n, line in enumerate(lines) if line.startswith("start worker"))
    before = lines[:first_worker]
    assert sum(line.endswith("PREEMPTED_BY_SCHEDULER") for line in before) == 1
    assert {"hold  place-0", "hold  place-1"} <= set(before)
    assert {"exit  worker-0: status 0", "exit  worker-1: status 0"} <= set(lines)
    pids = [int(line.split()[-1]) for line in lines if line.startswith("start")]
    assert len(pids) == 5
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)
    output("audit", "--redecide", "--db", db)
