"""The recorder against a stand-in for the API server, for faults that a real one seldom has."""

import json
import queue
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from hoofprint.domain.time import HOUR, MINUTE
from hoofprint.engine.engine import wall_clock
from hoofprint.engine.writer import Writer
from hoofprint.eventstore import open_store
from hoofprint.kubernetes import mirror, modes
from tests import running
from tests.kubernetes.manifests import node, stored
from tests.server.servers import eventually

PODS = "/api/v1/pods"
KUBE_SYSTEM = {"metadata": {"name": "kube-system", "uid": "c1"}}


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.lists = {"/api/v1/namespaces": [KUBE_SYSTEM], "/api/v1/nodes": [node("n1")]}
        self.notices = queue.Queue()  # for the watch of pods; None ends it
        self.refusals = {}  # by path, the statuses that it gets next
        self.unwatchable = set()
        self.down = False
        self.closed = threading.Event()
        self.requests = []

    def notify(self, kind, found, version):
        found = found | {"metadata": found.get("metadata", {}) | {"resourceVersion": version}}
        self.notices.put({"type": kind, "object": found})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        server.requests.append((url.path, query, time.monotonic()))
        refusals = server.refusals.get(url.path)
        status = 503 if server.down else refusals.pop(0) if refusals else 200
        if "watch" in query and url.path in server.unwatchable:
            status = 403
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "1")
        self.end_headers()
        with suppress(OSError):
            if "watch" not in query or status != 200:
                items = server.lists.get(url.path)
                self._write({"metadata": {"resourceVersion": "1"}, "items": items})
            elif url.path == PODS:
                for notice in iter(server.notices.get, None):
                    self._write(notice)
            else:
                server.closed.wait()

    def _write(self, document):
        self.wfile.write(json.dumps(document).encode() + b"\n")

    def log_message(self, *_):
        pass


class Recording:
    def __init__(self, api, store):
        self.api, self.store, self.ahead = api, store, 0
        self.writer = Writer(store, "test", lambda: wall_clock() + self.ahead)

    def events(self, kind):
        return list(self.store.events(types=[kind]))


def write_kubeconfig(path, server):
    config = {
        "clusters": [{"name": "test", "cluster": {"server": server}}],
        "contexts": [{"name": "test", "context": {"cluster": "test"}}],
        "current-context": "test",
    }
    path.write_text(json.dumps(config))
    return str(path)


@pytest.fixture
def api():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closed.set()
        server.notices.put(None)
        server.shutdown()


@pytest.fixture
def record(api, db, tmp_path):
    kubeconfig = write_kubeconfig(tmp_path / "kubeconfig", f"http://127.0.0.1:{api.server_port}")

    @contextmanager
    def recording():
        with open_store(db, write=True) as store:
            found = Recording(api, store)
            adapter = modes.make_adapter("record", kubeconfig, None, None)
            with found.writer, adapter.running(found.writer, lambda: None):
                eventually(lambda: not found.writer.trouble())
                yield found

    return recording


def test_a_throttled_watch_resumes_from_its_bookmark_without_a_gap(api, record):
    api.refusals = {PODS: [429], "/api/v1/events": [403, 403]}
    with record() as recording:
        large = stored("large", 0, metadata={"annotations": {"notes": "x" * 2**21}})
        api.notify("ADDED", large, "2")
        api.notify("BOOKMARK", {}, "7")
        eventually(lambda: recording.events("ask_added"))
        api.refusals[PODS].append(429)
        api.notices.put(None)
        api.notify("ADDED", stored("odd", 0, cpu="lots"), "8")
        api.notify("ADDED", stored("later", 0), "9")
        eventually(lambda: len(recording.events("ask_added")) == 2)
        assert not recording.events("gap_reported")
    asked = [(query.get("resourceVersion"), at) for path, query, at in api.requests if path == PODS]
    assert [version for version, _ in asked] == [None, None, "1", "7", "7"]
    assert asked[1][1] - asked[0][1] >= 1 and asked[4][1] - asked[3][1] >= 1


def test_nothing_is_written_without_the_right_to_watch(api, db, tmp_path, monkeypatch):
    monkeypatch.setattr("hoofprint.kubernetes.adapter._FIRST_RETRY_S", 0)
    api.unwatchable = {PODS}
    kubeconfig = write_kubeconfig(tmp_path / "kubeconfig", f"http://127.0.0.1:{api.server_port}")
    adapter, failed = modes.make_adapter("record", kubeconfig, None, None), threading.Event()
    with open_store(db, write=True) as store, Writer(store, "test") as writer:
        with (
            pytest.raises(Exception, match="right is missing"),
            adapter.running(writer, failed.set),
        ):
            eventually(failed.is_set)
        assert store.head().seq == 0


def test_410_gone_lists_again_and_logs_a_gap(api, record):
    api.unwatchable = {"/api/v1/events"}
    with record() as recording:
        api.lists[PODS] = [stored("missed", 0, 1)]
        api.notices.put({"type": "ERROR", "object": {"code": 410, "message": "too old"}})
        api.notices.put(None)
        eventually(lambda: recording.events("ask_allocated"))
        (gap,) = recording.events("gap_reported")
        assert "too old" in gap.reason


def test_the_logs_time_moves_only_with_contact(api, record, monkeypatch):
    monkeypatch.setattr(mirror, "PROBE_S", 0.02)
    with record() as recording:
        state = recording.writer.current_state
        began = state().at
        eventually(lambda: sum("watch" in query for _, query, _ in api.requests) == 8)
        for _ in range(3):
            probes = len(api.requests)
            eventually(lambda probes=probes: len(api.requests) > probes + 3)
            recording.ahead += MINUTE // 3
        eventually(lambda: state().at > began + MINUTE)
        assert len(recording.events("ticked")) == 2

        api.notify("ADDED", stored("brief", 0, 1), "2")
        api.notify("DELETED", stored("brief", 0, 1), "3")
        eventually(lambda: recording.events("release_received"))
        api.down = True
        recording.ahead += HOUR  # its application's timer is long due
        eventually(lambda: "503" in (recording.writer.trouble() or ""))
        last_contact = state().at
        assert last_contact < began + 2 * MINUTE
        assert state().partitions["default"].apps["default/Pod/brief"].state == "Completing"
        api.down = False
        api.notices.put(None)
        (gap,) = eventually(lambda: recording.events("gap_reported"))
        assert gap.at == last_contact and gap.until > began + HOUR


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        ("users: [token: hunter2", "is not a valid kubeconfig"),
        ("users: [{name: a, user: {token: hunter2}}]", "current-context"),
    ],
)
def test_a_bad_kubeconfig_is_named_and_not_quoted(tmp_path, db, content, cause):
    path = tmp_path / "kubeconfig"
    if content:
        path.write_text(content)
    result = running.run("serve", "--kubernetes=record", "--kubeconfig", path, "--db", db)
    assert result.exit_code and cause in " ".join(result.stderr.split())
    assert "hunter2" not in result.stderr


def test_the_home_folders_kubeconfig_is_never_taken(api, tmp_path, db):
    (tmp_path / ".kube").mkdir()
    write_kubeconfig(tmp_path / ".kube/config", f"http://127.0.0.1:{api.server_port}")
    env = {"HOME": str(tmp_path), "KUBECONFIG": None, "KUBERNETES_SERVICE_HOST": None}
    result = running.run("serve", "--kubernetes=record", "--db", db, env=env)
    assert "there are no credentials" in result.stderr
    assert not api.requests


def test_a_missing_extra_is_named(db, monkeypatch):
    monkeypatch.setattr(modes, "find_spec", lambda _: None)
    assert "install kubernetes" in running.run("serve", "--kubernetes=record", "--db", db).stderr


def test_a_log_that_decides_is_refused(api, record, db):
    running.apply(db, {"op": "tick"})
    with pytest.raises(ValueError, match="this log decides"), record():
        pass
    assert not api.requests
