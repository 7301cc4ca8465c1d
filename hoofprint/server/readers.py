"""Keeps reads out of the scheduler's way, by answering them in other processes.

A thread would share Python's one interpreter lock with the writer, which gives the lock up at
every call to the database and must then wait to get it back.
"""

import asyncio
import gc
import os
import select
import threading
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cache, partial

import anyio
import anyio.to_process
from anyio.from_thread import BlockingPortal
from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hoofprint.domain.errors import HoofprintError
from hoofprint.eventstore import EventStore, open_store
from hoofprint.eventstore.protocol import LOG_PATH
from hoofprint.server.explorer import PARTS_PATH
from hoofprint.server.problems import Refusal, as_refusal

PROCESSES_PER_POOL = 2
MAX_OPEN_READS = 64  # in each pool
LONG_READS = (
    *("/v1/usage", "/v1/jobs", "/v1/bill", "/v1/story/", "/v1/diff", "/v1/when", "/v1/whatif"),
    *("/v1/wait/", "/v1/eta/", "/v1/config", f"{LOG_PATH}/checks/", PARTS_PATH),
)
"""These may read the whole log, so they go with the past."""

_NICENESS = 5
_PORTABLE = ("type", "method", "path", "raw_path", "query_string", "headers", "commit_times")
_MakeApp = Callable[[EventStore], ASGIApp]


def is_scrape(request: Request) -> bool:
    return request["path"] in ("/metrics", "/ws/v1/metrics") and not request.query_params.get("at")


@dataclass
class _Pool:
    slots: anyio.Semaphore = field(default_factory=lambda: anyio.Semaphore(PROCESSES_PER_POOL))
    reads: set[anyio.CancelScope] = field(default_factory=set)


class Readers:
    """An ASGI application. The present, the past, pages of the log and scrapes each have a pool,
    so that a replay delays no dashboard and no `--server`, and none of them a scrape.
    """

    def __init__(self, make_app: _MakeApp, db: str, portal: BlockingPortal) -> None:
        """A process starts when it is first needed, and opens the log for itself.

        anyio shares its processes within an event loop. Scrapes run on `portal`'s loop, so
        they always meet the one process that has their counters.
        """
        self._portal = portal
        self._scrapes = _Pool(anyio.Semaphore(1))
        self._open_app = partial(_prepare, make_app, db, gc.get_threshold())
        self._present, self._past, self._pages = _Pool(), _Pool(), _Pool()
        self._processes = anyio.CapacityLimiter(3 * PROCESSES_PER_POOL)
        os.environ["PYTHONSAFEPATH"] = "1"  # or they would import from the current folder

    def close(self) -> None:
        for pool in (self._present, self._past, self._pages, self._scrapes):
            for read in pool.reads:
                read.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            messages = await self._ask(Request(scope, receive))
        except (Refusal, ClientDisconnect) as error:
            await as_refusal(error)(scope, receive, send)
        else:
            for message in messages:
                await send(message)

    def _pool_of(self, request: Request) -> _Pool:
        if is_scrape(request):
            return self._scrapes
        if request.query_params.get("at") or request["path"].startswith(LONG_READS):
            return self._past
        return self._pages if request["path"].startswith(LOG_PATH) else self._present

    async def _ask(self, request: Request) -> list[Message]:
        pool = self._pool_of(request)
        if len(pool.reads) >= MAX_OPEN_READS:
            raise Refusal("busy", f"{MAX_OPEN_READS} reads like this one are open already")
        with anyio.CancelScope() as read:
            pool.reads.add(read)
            try:
                return await self._run(pool, request)
            except (anyio.BrokenWorkerProcess, OSError):
                raise Refusal("unavailable", "a reading process died, or cannot start") from None
            finally:
                pool.reads.remove(read)
        raise Refusal("unavailable", "this server is stopping")

    async def _run(self, pool: _Pool, request: Request) -> list[Message]:
        scope, body = {key: request.get(key) for key in _PORTABLE}, await request.body()
        async with pool.slots:
            if await request.is_disconnected():
                raise ClientDisconnect
            read = partial(
                anyio.to_process.run_sync, _answer, self._open_app, scope, body, cancellable=True
            )
            if pool is self._scrapes:
                return await asyncio.wrap_future(self._portal.start_task_soon(read))
            if request["path"].startswith(LONG_READS):
                return await _while_connected(request, partial(read, limiter=self._processes))
            return await read(limiter=self._processes)


async def _while_connected(
    request: Request, read: Callable[[], Awaitable[list[Message]]]
) -> list[Message]:
    """A replay that nobody waits for any more must not hold its pool for minutes."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        reading.cancel()

    with anyio.CancelScope() as reading:
        hang_up = asyncio.ensure_future(watch())
        try:
            return await read()
        finally:
            hang_up.cancel()
    raise ClientDisconnect


# The rest runs in a reading process.


@cache
def _prepare(make_app: _MakeApp, db: str, thresholds: tuple[int, ...]) -> ASGIApp:
    gc.set_threshold(*thresholds)
    app = make_app(open_store(db))
    os.nice(_NICENESS)
    return app


@cache
def _end_with_the_server() -> None:
    """Even in the middle of a long read. The server holds the other end of standard input."""

    def watch() -> None:
        hang_up = select.poll()
        hang_up.register(0, select.POLLHUP)
        hang_up.poll()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _answer(open_app: Callable[[], ASGIApp], scope: Scope, body: bytes) -> list[Message]:
    _end_with_the_server()
    messages: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    async def send(message: Message) -> None:
        messages.append(message)

    async def run() -> None:
        try:
            app = open_app()
        except HoofprintError as error:
            app = as_refusal(error)
        await app(scope, receive, send)

    try:
        asyncio.run(run())
    except Exception:
        raise RuntimeError(traceback.format_exc()) from None  # pickling would lose the traceback
    return messages
