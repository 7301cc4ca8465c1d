"""Servers on a thread of the test's own process."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from starlette.responses import Response

from hoofprint.eventstore import open_store
from hoofprint.server.app import reading_app


@contextmanager
def serving(app, **options):
    """The URL of an ASGI application."""
    config = uvicorn.Config(app, lifespan="off", log_config=None, log_level="critical", **options)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        scheme, port = "https" if options else "http", listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"{scheme}://127.0.0.1:{port}"
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


class Switch:
    """One server for many tests, each of which says what answers."""

    def __init__(self):
        self.app, self.url, self.requests = Response(), None, []

    async def __call__(self, scope, receive, send):
        self.requests.append(scope)
        await self.app(scope, receive, send)

    def to(self, app):
        self.app, self.requests = app, []
        return self.url

    @contextmanager
    def reading(self, db):
        """The routes of a reading process, on this log."""
        with open_store(db) as store:
            yield self.to(reading_app(store))
