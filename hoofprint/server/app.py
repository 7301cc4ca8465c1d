"""All the routes, behind one guard."""

from functools import cache, partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi.middleware.gzip import GZipMiddleware
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp, Receive, Scope, Send

from hoofprint.engine.writer import Writer
from hoofprint.eventstore import EventStore
from hoofprint.server import (
    checkpoints,
    effects,
    health,
    log_pages,
    openapi,
    questions,
    reads,
    yunikorn,
)
from hoofprint.server import writes as commands
from hoofprint.server.capacity import Capacity
from hoofprint.server.connections import connection_limit
from hoofprint.server.dashboard_cache import DashboardHistoryCache
from hoofprint.server.explorer import routes as explorer
from hoofprint.server.explorer.reading import Reader
from hoofprint.server.guard import Guard
from hoofprint.server.problems import YUNIKORN_PATHS, Refusal, handle_problems
from hoofprint.server.readers import LONG_READS, Readers
from hoofprint.server.tokens import Tokens
from hoofprint.server.viewpoint import StateCaches

_READS = ("/v1/state", "/v1/explain/", "/v1/events", "/v1/log", *LONG_READS, *YUNIKORN_PATHS)
_ONLY_THE_CLUSTER = "this server takes no commands: its log holds only what Kubernetes reports"


def make_app(
    writer: Writer,
    feed: effects.Feed,
    readers: Readers,
    tokens: Tokens | None,
    *,
    takes_commands: bool = True,
    signers: Readers | None = None,
) -> ASGIApp:
    app = FastAPIOffline(
        title="hoofprint",
        version=version("hoofprint"),
        description=openapi.INTRODUCTION,
        docs_url=None,
        redoc_url=None,
        static_url=openapi.FILES_PATH,
    )
    app.include_router(openapi.router)
    app.include_router(explorer.page)
    app.include_router(commands.router(writer))
    app.include_router(effects.router(feed))
    app.include_router(health.router(writer))
    app.include_router(reads.router)  # these three only to be described: `readers` answers them
    app.include_router(questions.router)
    app.include_router(yunikorn.router)
    if signers:
        app.include_router(checkpoints.router)
    app.openapi = cache(partial(openapi.describe, app.openapi, tokens))  # type: ignore[method-assign]
    handle_problems(app)

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        if not takes_commands and scope["path"] == commands.COMMANDS_PATH:
            await Refusal("forbidden", _ONLY_THE_CLUSTER)(scope, receive, send)
            return
        if signers and scope["path"] == checkpoints.PATH:
            await signers(scope, receive, send)
            return
        if scope["path"] == app.openapi_url:
            await run_in_threadpool(app.openapi)  # the first call is too slow for the event loop
        scope["commit_times"] = writer.commit_times  # for the process that answers a scrape
        await (readers if scope["path"].startswith(_READS) else app)(scope, receive, send)

    return Guard(Capacity(dispatch, max_requests=connection_limit() * 3 // 4), tokens)


def reading_app(store: EventStore) -> FastAPI:
    """The application of a reading process, which follows the log by itself."""
    app = FastAPI(openapi_url=None)
    app.state.caches = StateCaches(store)
    app.state.histories = DashboardHistoryCache(store)
    app.state.explorer = Reader(store)
    app.add_middleware(GZipMiddleware, minimum_size=1400, compresslevel=1)  # as YuniKorn does
    app.include_router(reads.router)
    app.include_router(explorer.parts)
    app.include_router(questions.router)
    app.include_router(log_pages.router)
    app.include_router(yunikorn.router)
    handle_problems(app)
    return app
