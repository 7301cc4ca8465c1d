"""Keeps reads out of the scheduler's way.

A thread that replays the log would share Python's one interpreter lock with the writer. So
whatever names a past moment is answered by another process, and the rest take turns.
"""

import asyncio
from collections.abc import Callable, Collection
from functools import cache

import anyio
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from domain.errors import HoofprintError
from hoofprint.server.problems import Refusal, reason_of

READS_AT_ONCE = 2  # in each lane
MAX_OPEN_READS = 64

_PORTABLE = ("type", "method", "path", "raw_path", "query_string", "headers")


class Lanes:
    def __init__(
        self, app: ASGIApp, urgent: Collection[str], make_app: Callable[[str], ASGIApp], db: str
    ) -> None:
        """`urgent` paths never wait. Each other process calls `make_app(db)` once."""
        self._app = app
        self._urgent = urgent
        self._make_app = make_app
        self._db = db
        self._processes = anyio.CapacityLimiter(READS_AT_ONCE)
        self._open = {"past": 0, "present": 0}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in self._urgent:
            return await self._app(scope, receive, send)
        past = scope["method"] == "GET" and "at" in QueryParams(scope["query_string"])
        lane, answer = ("past", self._elsewhere) if past else ("present", self._here)
        if self._open[lane] >= MAX_OPEN_READS:
            refusal = Refusal("busy", f"{MAX_OPEN_READS} reads of the {lane} are open already")
            return await refusal.response()(scope, receive, send)
        self._open[lane] += 1
        try:
            return await answer(scope, receive, send)
        finally:
            self._open[lane] -= 1

    async def _here(self, scope: Scope, receive: Receive, send: Send) -> None:
        # FastAPI runs every route that is a plain function under this limiter.
        anyio.to_thread.current_default_thread_limiter().total_tokens = READS_AT_ONCE
        await self._app(scope, receive, send)

    async def _elsewhere(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = {key: scope[key] for key in _PORTABLE}
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_cancel_on_disconnect, receive, tasks.cancel_scope)
            try:
                messages = await anyio.to_process.run_sync(
                    *(_answer, self._make_app, self._db, request),
                    cancellable=True,
                    limiter=self._processes,
                )
            except anyio.BrokenWorkerProcess:
                refusal = Refusal("unavailable", "the process that read the past has died")
                messages = await _record(refusal.response(), scope)
            for message in messages:
                await send(message)
            tasks.cancel_scope.cancel()


async def _cancel_on_disconnect(receive: Receive, work: anyio.CancelScope) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    work.cancel()


@cache
def _app_of(make_app: Callable[[str], ASGIApp], db: str) -> ASGIApp:
    return make_app(db)


def _answer(make_app: Callable[[str], ASGIApp], db: str, request: Scope) -> list[Message]:
    """Runs in the other process."""
    try:
        app = _app_of(make_app, db)
    except HoofprintError as error:
        app = Refusal("unavailable", reason_of(error)).response()
    return asyncio.run(_record(app, request))


async def _record(app: ASGIApp, request: Scope) -> list[Message]:
    messages: list[Message] = []

    async def no_body() -> Message:
        return {"type": "http.request"}

    async def keep(message: Message) -> None:
        messages.append(message)

    await app(request, no_body, keep)
    return messages
