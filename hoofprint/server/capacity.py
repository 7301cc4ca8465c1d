"""Bounds the bodies in memory and the requests in progress, so that probes always find room."""

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hoofprint.server.guard import PROBES, is_open
from hoofprint.server.problems import Refusal, as_refusal
from hoofprint.server.readers import is_scrape

MAX_HELD_BYTES = 64 * 2**20
# Always taken, so that stalled uploads keep no ordinary command out.
SMALL_BODY_BYTES = 64 * 2**10


class Capacity:
    """A request counts as in progress once its whole body is here."""

    def __init__(self, app: ASGIApp, max_requests: int) -> None:
        self._app = app
        self._max_requests = max_requests
        self._requests = 0
        self._held = 0  # bytes, each from its arrival until its request is answered

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = bytearray()
        try:
            if scope["method"] == "POST" and not is_open(scope["path"]):  # no other needs a body
                await self._read(Request(scope, receive), body)
            is_monitoring = scope["path"] in PROBES or is_scrape(Request(scope))
            if self._requests >= self._max_requests and not is_monitoring:
                raise Refusal("busy", f"{self._requests:,} requests are in progress already")
        except (Refusal, ClientDisconnect) as error:
            self._held -= len(body)
            await as_refusal(error)(scope, receive, send)
            return
        size, whole = len(body), _starting_with(bytes(body), receive)
        del body
        self._requests += 1
        try:
            await self._app(scope, whole, send)
        finally:
            self._requests -= 1
            self._held -= size

    async def _read(self, request: Request, body: bytearray) -> None:
        async for chunk in request.stream():
            body += chunk
            self._held += len(chunk)
            if self._held > MAX_HELD_BYTES and len(body) > SMALL_BODY_BYTES:
                raise Refusal("busy", f"requests hold {MAX_HELD_BYTES >> 20} MiB already")


def _starting_with(body: bytes, receive: Receive) -> Receive:
    first: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return first.pop() if first else await receive()

    return replay
