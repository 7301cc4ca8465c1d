"""How the server says no."""

from typing import Any, Literal

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from domain.errors import HoofprintError, InputError
from eventstore import StoreError
from hoofprint.history.names import UnknownName

Code = Literal[
    "malformed",
    "unauthorized",
    "forbidden",
    "not_found",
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


PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Refused. Nothing was written."},
    503: {"model": Problem, "description": "Try again, here or on another server."},
}


class Refusal(HTTPException):
    def __init__(self, code: Code, detail: str) -> None:
        super().__init__(_STATUS[code], detail, _HEADERS.get(_STATUS[code]))
        self.code = code

    def response(self) -> JSONResponse:
        problem = {"code": self.code, "detail": self.detail}
        return JSONResponse(problem, self.status_code, self.headers)


def reason_of(error: Exception) -> str:
    """Without the log's location, which is no business of a client."""
    return error.reason if isinstance(error, StoreError) else str(error)


def handle_problems(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> JSONResponse:
        return as_refusal(error).response()

    for kind in (Refusal, HoofprintError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, answer)


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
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
