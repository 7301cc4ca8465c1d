"""A server that has only the explorer, and never writes to its log."""

from collections.abc import Callable

from fastapi import FastAPI
from starlette.types import ASGIApp

from hoofprint.eventstore import EventStore, open_store
from hoofprint.output.zones import zone_name
from hoofprint.server.explorer import routes
from hoofprint.server.explorer.reading import Reader
from hoofprint.server.guard import Guard
from hoofprint.server.running import HttpServer, listen, url_of


def serve_explorer(db: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Returns after SIGTERM or SIGINT. `on_ready` is given the server's URL."""
    with open_store(db) as store, listen("127.0.0.1", port, guarded=False) as listener:
        url = url_of(listener, "http")
        HttpServer(explorer_app(store), lambda: on_ready(url), lambda: None).run([listener])


def explorer_app(store: EventStore) -> ASGIApp:
    app = FastAPI(openapi_url=None)
    app.state.explorer = Reader(store, zone_name())
    app.include_router(routes.page)
    app.include_router(routes.parts)
    return Guard(app, None)
