"""Who may ask what. Every request passes here first, whichever route it is for."""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hoofprint.eventstore.location import is_loopback
from hoofprint.files.command_file import MAX_LINE_BYTES
from hoofprint.server.explorer import FILES_PATH, PAGE_PATH
from hoofprint.server.problems import Refusal
from hoofprint.server.tokens import Holder, Tokens

MAX_BODY_BYTES = MAX_LINE_BYTES
PROBES = ("/healthz", "/readyz")

_HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::\d*)?")


def is_open(path: str) -> bool:
    """These need no token, since they tell nothing of the cluster."""
    pages = (*PROBES, "/openapi.json", "/docs", PAGE_PATH)
    return path in pages or path.startswith(("/docs/", FILES_PATH))


class Guard:
    """Leaves the token's holder in `request.auth`; None where the server has no tokens."""

    def __init__(self, app: ASGIApp, tokens: Tokens | None) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            scope["auth"] = self._admit(scope)
        except Refusal as refusal:
            await refusal(scope, receive, send)
        else:
            await self._app(scope, _limited(receive), send)

    def _admit(self, scope: Scope) -> Holder | None:
        headers = Headers(scope=scope)
        # Browsers name the page's origin in every such request, and a page cannot prevent it.
        if scope["method"] not in ("GET", "HEAD") and "origin" in headers:
            raise Refusal("forbidden", "a web page may only read")
        holder = None
        if self._tokens is None:
            _require_local_name(headers.get("host", "localhost"))
        elif not is_open(scope["path"]):
            holder = _authenticate(self._tokens, headers.get("authorization", ""))
        _require_small(int(headers.get("content-length", 0)))
        return holder


def _require_local_name(header: str) -> None:
    """A site that points its own name at 127.0.0.1 (DNS rebinding) still sends that name."""
    host = _HOST.fullmatch(header)
    if not host or not is_loopback(host["v6"] or host["name"]):
        raise Refusal("forbidden", "without tokens, the Host must be localhost or a loopback IP")


def _authenticate(tokens: Tokens, header: str) -> Holder:
    scheme, _, token = header.partition(" ")
    if scheme.lower() != "bearer":
        raise Refusal("unauthorized", "send a token in the header `Authorization: Bearer TOKEN`")
    if holder := tokens.holder_of(token.strip()):
        return holder
    raise Refusal("unauthorized", "this token is not in the server's file")


def _require_small(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise Refusal("too_large", f"a request may hold at most {MAX_BODY_BYTES >> 20} MiB")


def _limited(receive: Receive) -> Receive:
    """A chunked body declares no length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _require_small(size)
        return message

    return counting
