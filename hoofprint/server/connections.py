"""Bounds how many connections are open, and how long each may keep the server waiting.

uvicorn's own limit would refuse the probes too, and its timer starts only after an answer.
"""

import asyncio
import resource
from http import HTTPStatus
from typing import cast

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from hoofprint.server.problems import Refusal

MAX_CONNECTIONS = 1000
MAX_UNREAD_BYTES = 256 * 2**20
REQUEST_S = 30
# Longer than clients and proxies keep a connection, or a request could cross its closing.
IDLE_CONNECTION_S = 120
# asyncio accepts this many at a time, and several times over before the first can be counted.
ACCEPTS_AT_ONCE = 8

_OTHER_FILES = 128  # the log, pipes to the reading processes, and connections not yet counted


def connection_limit() -> int:
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY:
        return MAX_CONNECTIONS
    return min(MAX_CONNECTIONS, max(files - _OTHER_FILES, files // 4))


class Connection(H11Protocol):
    """At a limit, the connection that has waited longest for its client is closed."""

    _timer: asyncio.TimerHandle | None = None  # runs while it is the client's turn
    _since = 0.0
    _receiving = False  # a request has begun, and is not whole yet

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait(IDLE_CONNECTION_S)
        if len(self.connections) > (limit := connection_limit()):
            self._waiting()[0].drop(Refusal("busy", f"{limit:,} connections are open already"))

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        self._unset_keepalive_if_required()
        super().connection_lost(exc)

    def handle_events(self) -> None:
        super().handle_events()
        state = self.conn.their_state
        if state is h11.SEND_BODY or (state is h11.IDLE and self.conn.trailing_data[0]):
            if not self._receiving:
                self._wait(REQUEST_S)
            self._receiving = True
        elif self.cycle and not self.cycle.response_complete:
            self._start_answering()
        elif self._receiving:  # the rest of a request that was answered early
            self._wait(IDLE_CONNECTION_S)

    def on_response_complete(self) -> None:
        if not self._receiving:
            self._wait(IDLE_CONNECTION_S)
        if self.transport.get_write_buffer_size():
            self._limit_unread_answers()
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        if not self._timer:
            self._wait(IDLE_CONNECTION_S)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self.cycle and not (self.cycle.response_complete or self._receiving):
            self._stop_waiting()

    def drop(self, refusal: Refusal) -> None:
        """Says why, if the client may be waiting for an answer."""
        unanswered = self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE)
        if unanswered and (self._receiving or not self.cycle) and not self.transport.is_closing():
            self.transport.write(_as_bytes(refusal))
        if self.cycle:
            self.cycle.disconnected = True
        self._stop_waiting()
        self.connections.discard(self)
        self.transport.abort()  # `close` would wait for a client that does not read

    def _start_answering(self) -> None:
        self._stop_waiting()
        if self.flow.write_paused:  # the client has yet to read an earlier answer
            self._wait(IDLE_CONNECTION_S)

    def _limit_unread_answers(self) -> None:
        sizes = {other: other.transport.get_write_buffer_size() for other in self._waiting()}
        total = sum(sizes.values())
        for other, size in sizes.items():
            if size and other is not self and total > MAX_UNREAD_BYTES:
                other.drop(Refusal("busy", "too many answers have not been read"))
                total -= size

    def _waiting(self) -> list["Connection"]:
        """Those whose client's turn it is, the longest wait first."""
        everyone = cast(set[Connection], self.connections)
        return sorted((c for c in everyone if c._timer), key=lambda c: c._since)

    def _wait(self, seconds: float) -> None:
        self._stop_waiting()
        self._since = self.loop.time()
        self._timer = self.loop.call_later(seconds, self._time_out, seconds)

    def _time_out(self, seconds: float) -> None:
        self.drop(Refusal("too_slow", f"the request did not arrive within {seconds:g} seconds"))

    def _stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._receiving = None, False


def _as_bytes(refusal: Refusal) -> bytes:
    """h11 would refuse the application's own answer after this one, so it is not told."""
    response, status = refusal.response(""), HTTPStatus(refusal.status_code)
    lines = [f"HTTP/1.1 {status.value} {status.phrase}".encode(), b"connection: close"]
    lines += map(b": ".join, response.raw_headers)
    return b"\r\n".join([*lines, b"", bytes(response.body)])
