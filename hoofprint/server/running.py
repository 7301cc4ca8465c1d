"""The server's life: listen, serve, and stop."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING

import uvicorn
from anyio.from_thread import start_blocking_portal
from starlette.types import ASGIApp

from hoofprint.domain.errors import InputError
from hoofprint.engine.writer import Writer
from hoofprint.eventstore import open_store
from hoofprint.eventstore.location import is_loopback
from hoofprint.proofs.keys import SigningKey
from hoofprint.server.app import make_app, reading_app
from hoofprint.server.checkpoints import SigningApp
from hoofprint.server.connections import ACCEPTS_AT_ONCE, IDLE_CONNECTION_S, Connection
from hoofprint.server.effects import Feed
from hoofprint.server.readers import Readers
from hoofprint.server.tokens import Tokens

if TYPE_CHECKING:  # it needs the kubernetes extra
    from hoofprint.kubernetes.adapter import Adapter

GRACE_S = 3


def serve(
    db: str,
    host: str,
    port: int,
    tokens: Tokens | None,
    actor: str,
    on_ready: Callable[[str], None],
    adapter: "Adapter | None" = None,
    *,
    tls: ssl.SSLContext | None = None,
    key: SigningKey | None = None,
) -> None:
    """Returns after SIGTERM or SIGINT. `on_ready` is given the server's URL."""
    with (
        listen(host, port, guarded=tokens is not None) as listener,
        open_store(db, write=True) as store,
        Writer(store, actor, fires_timers=adapter is None) as writer,
        start_blocking_portal() as portal,
    ):
        feed, readers = Feed(store, writer), Readers(reading_app, db, portal)
        signers = Readers(SigningApp(key), db, portal) if key else None

        def started() -> None:
            writer.on_progress = partial(asyncio.get_running_loop().call_soon_threadsafe, feed.wake)
            on_ready(url_of(listener, "https" if tls else "http"))

        def stopping() -> None:
            writer.on_progress = lambda: None
            feed.close()
            readers.close()
            if signers:
                signers.close()

        app = make_app(
            writer, feed, readers, tokens, signers=signers, takes_commands=adapter is None
        )
        server = HttpServer(app, started, stopping, tls)
        with adapter.running(writer, server.stop) if adapter else nullcontext():
            server.run([listener])


def listen(host: str, port: int, *, guarded: bool) -> socket.socket:
    try:
        choices = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(choices, key=lambda choice: choice[0])  # IPv4 first
        if not guarded and not is_loopback(str(address[0])):
            raise InputError(f"other machines could reach {host}, so it needs --tokens FILE")
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(f"cannot listen on {host!r:.80}, port {port}: {reason}") from None
    # asyncio does this only for sockets of its own. Without it, an answer may wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket, scheme: str) -> str:
    host, port = listener.getsockname()[:2]
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


class HttpServer(uvicorn.Server):
    def __init__(
        self,
        app: ASGIApp,
        started: Callable[[], None],
        stopping: Callable[[], None],
        tls: ssl.SSLContext | None = None,
    ) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            http=Connection,
            backlog=ACCEPTS_AT_ONCE,
            timeout_keep_alive=IDLE_CONNECTION_S,
            log_config=None,
            log_level="error",
            access_log=False,  # a client may put a token into a URL
        )
        config.load()
        config.ssl = tls
        super().__init__(config)
        self._on_started, self._on_stopping = started, stopping

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(socket.SOMAXCONN)  # asyncio gave the kernel's queue that same length
        self._on_started()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own raises the signal again, before the lease could be given back."""
        self.stop()

    def stop(self) -> None:
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stopping()
        asyncio.get_running_loop().call_later(GRACE_S, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()
