"""All the routes, behind one guard."""

from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, TypeAdapter
from starlette.types import ASGIApp, Receive, Scope, Send

from domain.commands import Command
from eventstore import EventStore, open_store
from hoofprint.replay import state_at
from hoofprint.server import commands, effects, reads, yunikorn
from hoofprint.server.guard import OPEN_PATHS, Guard
from hoofprint.server.problems import handle_problems
from hoofprint.server.readers import Readers
from hoofprint.server.tokens import Tokens
from hoofprint.server.writer import Role, Writer
from projections.state import INITIAL, State

_ANSWERED_HERE = (commands.COMMANDS_PATH, effects.EFFECTS_PATH, *OPEN_PATHS)


class Health(BaseModel):
    role: Role
    detail: str


def make_app(
    store: EventStore, writer: Writer, feed: effects.Feed, readers: Readers, tokens: Tokens | None
) -> ASGIApp:
    app = _reading_app(store, writer.current_state)  # here only to be described
    app.include_router(commands.router(writer))
    app.include_router(effects.router(feed))
    app.include_router(_health_router(writer))
    app.openapi = cache(partial(_describe, app.openapi, tokens))  # type: ignore[method-assign]

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == app.openapi_url:
            await run_in_threadpool(app.openapi)  # the first call is too slow for the event loop
        await (app if scope["path"] in _ANSWERED_HERE else readers)(scope, receive, send)

    return Guard(dispatch, tokens)


def _reading_app(store: EventStore, current_state: Callable[[], State]) -> FastAPI:
    app = FastAPI(
        title="hoofprint",
        version=version("hoofprint"),
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        swagger_ui_parameters={"supportedSubmitMethods": ["get"]},  # a web page may only read
    )
    app.include_router(reads.router(store, current_state))
    app.include_router(yunikorn.router(store, current_state))
    handle_problems(app)
    return app


def make_reader(db: str) -> FastAPI:
    """The application of a reading process, which follows the log by itself."""
    store, state = open_store(db), INITIAL

    def current_state() -> State:
        nonlocal state
        state = state_at(store, store.head().seq, state)
        return state

    return _reading_app(store, current_state)


def _health_router(writer: Writer) -> APIRouter:
    routes = APIRouter()

    @routes.get("/healthz")
    async def health() -> Health:
        """Answers as long as the server runs, whatever its role."""
        return Health(**writer.status._asdict())

    @routes.get("/readyz", responses={503: {"model": Health, "description": "Not the leader."}})
    async def readiness(response: Response) -> Health:
        """Whether this server takes commands."""
        answer = await health()
        response.status_code = 200 if answer.role == "leader" else 503
        return answer

    return routes


def _describe(generate: Callable[[], dict[str, Any]], tokens: Tokens | None) -> dict[str, Any]:
    """Adds what FastAPI cannot see: the body that `commands` reads itself, and the guard."""
    spec = generate()
    body = TypeAdapter(list[Command]).json_schema(ref_template="#/components/schemas/{model}")
    for name, schema in body.pop("$defs").items():
        if "op" in schema["properties"]:
            del schema["properties"]["at"]
            schema["required"] = ["op", *schema.get("required", [])]
        assert spec["components"]["schemas"].setdefault(name, schema) is schema, name
    content = {"application/json": {"schema": body | {"maxItems": commands.MAX_COMMANDS}}}
    operation = spec["paths"][commands.COMMANDS_PATH]["post"]
    operation["requestBody"] = {"required": True, "content": content}
    if tokens:
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        spec["security"] = [{"token": []}]
        for path in spec["paths"].keys() & OPEN_PATHS:
            spec["paths"][path]["get"]["security"] = []
    return spec
