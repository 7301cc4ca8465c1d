"""How the server says no: in its own form or, on YuniKorn's routes, in YuniKorn's."""

from collections.abc import Callable
from typing import Any, Literal

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from hoofprint.domain.errors import HoofprintError, InputError
from hoofprint.engine.writer import WriteRefused
from hoofprint.eventstore import reason_of
from hoofprint.query.names import UnknownName

YUNIKORN_PATHS = ("/ws/v1/", "/metrics")

Code = Literal[
    "malformed",
    "unauthorized",
    "forbidden",
    "not_found",
    "wrong_method",
    "too_slow",
    "too_large",
    "not_json",
    "not_leader",
    "unavailable",
    "commit_failed",
    "busy",
]
_STATUS: dict[Code, int] = {
    "malformed": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "wrong_method": 405,
    "too_slow": 408,
    "too_large": 413,
    "not_json": 415,
    "not_leader": 503,
    "unavailable": 503,
    "commit_failed": 503,
    "busy": 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Problem(BaseModel):
    code: Code
    detail: str = Field(description="The cause, for people.")


class YuniKornError(BaseModel):
    status_code: int
    message: str
    description: str


def _described(example: Callable[[Code, str], BaseModel]) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI document. With a `4XX`, FastAPI lists no 422, which is never sent."""
    refused = example("malformed", "there is no event 99: the log ends at 43")
    busy = example("busy", "750 requests are in progress already")
    return {
        status: {
            "model": type(body),
            "description": description,
            "content": {"application/json": {"example": body.model_dump()}},
        }
        for status, body, description in (
            ("4XX", refused, "Refused. Nothing was written."),
            ("503", busy, "Try again, here or on another server."),
        )
    }


def _problem(code: Code, text: str) -> Problem:
    return Problem(code=code, detail=text)


def _yunikorn_error(code: Code, text: str) -> YuniKornError:
    return YuniKornError(status_code=_STATUS[code], message=text, description=text)


PROBLEMS, YUNIKORN_ERRORS = _described(_problem), _described(_yunikorn_error)


class Refusal(HTTPException):
    """Raise it in a route. Outside one, call it as an ASGI application."""

    def __init__(self, code: Code, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(_STATUS[code], detail, headers or _HEADERS.get(_STATUS[code]))
        self.code = code

    def response(self, path: str) -> JSONResponse:
        form = _yunikorn_error if path.startswith(YUNIKORN_PATHS) else _problem
        body = form(self.code, self.detail)
        return JSONResponse(body.model_dump(), self.status_code, self.headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.response(scope["path"])(scope, receive, send)


def handle_problems(app: FastAPI) -> None:
    async def answer(request: Request, error: Exception) -> Response:
        refusal = as_refusal(error)
        if refusal.status_code in (400, 404) and _name_took_last_slash(request):
            path, query = request["raw_path"].decode()[:-1], request.url.query
            return RedirectResponse(f"{path}?{query}" if query else path)
        return refusal.response(request["path"])

    for kind in (HTTPException, HoofprintError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, answer)


def _name_took_last_slash(request: Request) -> bool:
    """A name may end in a slash, so the router cannot redirect such a path as it does others."""
    names = request.path_params.values()
    return bool(
        request["path"].startswith(YUNIKORN_PATHS)
        and request["raw_path"].endswith(b"/")
        and any(name.endswith("/") for name in names)
    )


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case WriteRefused():
            return Refusal(error.code, str(error))
        case HTTPException(status_code=405):
            allowed = (error.headers or {}).get("Allow", "GET")
            return Refusal("wrong_method", f"this route takes {allowed}", {"Allow": allowed})
        case HTTPException():
            return Refusal("not_found", "there is no such route; /docs lists them")
        case RequestValidationError():
            first = error.errors()[0]
            return Refusal("malformed", f"{first['loc'][-1]}: {first['msg']}")
        case ClientDisconnect():
            return Refusal("malformed", "the request was cut short")
        case UnknownName():
            return Refusal("not_found", str(error))
        case InputError():
            return Refusal("malformed", str(error))
    return Refusal("unavailable", reason_of(error))
