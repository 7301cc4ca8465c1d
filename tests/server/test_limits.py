"""Clients that stall, crowd or overload a server."""

import json
import socket
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest
from anyio.from_thread import start_blocking_portal

from hoofprint.domain.json_size import has_more_items
from hoofprint.domain.time import HOUR
from hoofprint.engine import writer as writing
from hoofprint.engine.engine import wall_clock
from hoofprint.eventstore import open_store
from hoofprint.server import capacity, connections, readers, running
from hoofprint.server.app import make_app, reading_app
from hoofprint.server.effects import Feed
from tests.engine.test_writer import hold_appends, submit
from tests.server.servers import PATIENCE_S, cluster, eventually

LIMIT = 12
UPLOAD = (
    b"POST /v1/commands HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    b"Content-Length: %d\r\n\r\n"
)


@contextmanager
def serving(db):
    """In this process, so that a test can lower its limits."""
    with (
        running.listen("127.0.0.1", 0, guarded=False) as listener,
        open_store(db, write=True) as store,
        writing.Writer(store, "ana") as writer,
        start_blocking_portal() as portal,
        ExitStack() as clients,
    ):
        feed, reads = Feed(store, writer), readers.Readers(reading_app, db, portal)
        started = threading.Event()
        server = running.HttpServer(make_app(writer, feed, reads, None), started.set, feed.close)
        thread = threading.Thread(target=server.run, args=[[listener]])
        address = listener.getsockname()

        def connect(data=b""):
            client = clients.enter_context(socket.create_connection(address, PATIENCE_S))
            client.sendall(data)
            return client

        def request(path, method="GET", **options):
            return http.request(method, path, headers={"Connection": "close"}, **options)

        url = f"http://127.0.0.1:{address[1]}"
        http = clients.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=90))
        thread.start()
        try:
            assert started.wait(PATIENCE_S)
            yield SimpleNamespace(**locals())
        finally:
            clients.close()
            server.should_exit = True
            thread.join()


@pytest.fixture
def site(db, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", LIMIT)
    monkeypatch.setenv("PYTHONSAFEPATH", "1")  # so that it is put back
    with serving(db) as site:
        yield site


def last_words(client):
    """The status and the code that it is sent before its connection is closed."""
    with client.makefile("rb") as stream:
        head, _, body = stream.read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)["code"]


def test_the_longest_silent_connections_make_way(site):
    silent = [site.connect() for _ in range(LIMIT + 3)]
    assert site.request("/readyz").status_code == 200
    assert [last_words(client) for client in silent[:4]] == [(503, "busy")] * 4
    assert len(site.server.server_state.connections) <= LIMIT


@pytest.mark.parametrize("start", [b"", b"GET /heal", UPLOAD % 9 + b"["])
def test_a_request_that_never_ends_is_cut_off(site, monkeypatch, start):
    monkeypatch.setattr(connections, "REQUEST_S" if start else "IDLE_CONNECTION_S", 0.05)
    assert last_words(site.connect(start)) == (408, "too_slow")


def test_a_request_that_waits_for_the_server_is_not_cut_off(site, monkeypatch):
    monkeypatch.setattr(connections, "IDLE_CONNECTION_S", 0.5)
    begun, gate = hold_appends(site.store)
    waiting = site.connect(UPLOAD % 15 + b'[{"op":"tick"}]')
    eventually(lambda: begun)
    assert last_words(site.connect()) == (408, "too_slow")
    gate.set()
    assert waiting.recv(100).startswith(b"HTTP/1.1 200")


def test_stalled_uploads_keep_out_only_large_bodies_until_they_go(site, monkeypatch):
    def send(size):
        return site.request("/v1/commands", "POST", json=[{"op": "tick"}] * size).status_code

    monkeypatch.setattr(capacity, "MAX_HELD_BYTES", 1500)
    monkeypatch.setattr(capacity, "SMALL_BODY_BYTES", 1000)
    stalled = [site.connect(UPLOAD % 901 + b" " * 900) for _ in range(2)]
    eventually(lambda: send(80) == 503)
    assert send(1) == 200
    for client in stalled:
        client.close()
    eventually(lambda: send(80) == 200)


def test_probes_and_metrics_answer_while_every_other_request_is_refused(site, monkeypatch):
    monkeypatch.setattr(readers, "MAX_OPEN_READS", 1)
    site.reads._present.reads.add(None)
    assert site.request("/v1/state").json()["code"] == "busy"
    for _ in range(LIMIT * 3 // 4):
        stream = site.connect(b"GET /v1/effects HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert stream.recv(100).startswith(b"HTTP/1.1 200")
    assert site.request("/v1/commands", "POST", json=[]).json()["code"] == "busy"
    assert [site.request(p).status_code for p in ("/healthz", "/readyz", "/metrics")] == [200] * 3


def test_answers_that_nobody_reads_are_dropped(site, monkeypatch):
    def connections_left():
        return len(site.server.server_state.connections)

    monkeypatch.setattr(connections, "MAX_UNREAD_BYTES", 0)
    monkeypatch.setattr(connections.Connection, "pause_writing", lambda _: None)
    site.listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    for _ in range(2):
        get = b"GET /docs/files/swagger-ui-bundle.js HTTP/1.1\r\nHost: localhost\r\n\r\n"
        assert site.connect(get).recv(12) == b"HTTP/1.1 200"
    eventually(lambda: connections_left() == 1)


def test_a_client_that_stops_reading_is_cut_off(site, monkeypatch):
    monkeypatch.setattr(connections, "IDLE_CONNECTION_S", 0.3)
    site.listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    get = b"GET /docs/files/swagger-ui-bundle.js HTTP/1.1\r\nHost: localhost\r\n\r\n"
    assert site.connect(get * 2).recv(12) == b"HTTP/1.1 200"
    eventually(lambda: not site.server.server_state.connections)


def test_a_read_does_not_wait_for_a_body(site):
    get = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\n"
    assert site.connect(get).recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize(
    ("text", "items"),
    [(b"[0,0,0]", 3), (b'[{"a":[1,2],"b":3},[4,5]]', 2), (rb'["],\",[",",,,"]', 2)],
)
def test_items_are_counted_without_what_is_inside_them(text, items):
    assert (has_more_items(text, items - 1), has_more_items(text, items)) == (True, False)


def unhealthy(site):
    """Why, according to both probes."""
    eventually(lambda: site.request("/readyz").status_code == 503)
    health = site.request("/healthz")
    assert (health.status_code, health.json()["healthy"]) == (200, False)
    return health.json()["detail"]


def test_the_probes_tell_when_scheduling_is_stuck(site, monkeypatch):
    monkeypatch.setattr(writing, "STUCK_S", 0.05)
    begun, gate = hold_appends(site.store)
    submit(site.writer, *cluster())
    eventually(lambda: begun)
    assert unhealthy(site).startswith("scheduling is stuck")
    gate.set()
    eventually(lambda: site.request("/readyz").status_code == 200)


def test_the_probes_tell_when_the_log_is_ahead_of_the_clock(site):
    submit(site.writer, {"op": "tick", "at": (wall_clock() + HOUR) // 10**6})
    assert unhealthy(site).startswith("the log is ahead of the clock")


def test_an_empty_last_event_id_is_as_good_as_none(site):
    get = b"GET /v1/effects?after=%d HTTP/1.1\r\nHost: localhost\r\nLast-Event-ID: \r\n\r\n"
    assert site.connect(get % 0).recv(12) == b"HTTP/1.1 200"
    assert site.connect(get % 99).recv(12) == b"HTTP/1.1 400"  # so `after` is what counts
