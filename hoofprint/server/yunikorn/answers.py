"""Bodies and statuses, in YuniKorn's form."""

from collections.abc import Callable, Coroutine
from typing import Any

import msgspec
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel

from domain.errors import HoofprintError, InputError
from hoofprint.server.problems import Problem, reason_of

_MEANINGS = {
    400: "A parameter cannot be read.",
    404: "There was no such thing at that point of the log.",
    413: "The body is too large.",
    503: "The log cannot be read, or the server is busy.",
}


class YuniKornError(BaseModel):
    status_code: int
    message: str
    description: str


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


def answer(document: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(document), status, media_type="application/json")


def statuses(*codes: int) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI document. With a `4XX`, FastAPI lists no 422, which is never sent."""
    described: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": Problem, "description": "The server's access rules refuse the request."}
    }
    for code in codes:
        # The server may send these two before a route is reached.
        model = YuniKornError | Problem if code in (413, 503) else YuniKornError
        described[code] = {"model": model, "description": _MEANINGS[code]}
    return described


class YuniKornRoute(APIRoute):
    """Gives failures YuniKorn's body, whatever the application does with its own."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_refuse(request: Request) -> Response:
            try:
                return await handle(request)
            except Refusal as refusal:
                status, message = refusal.status, refusal.message
            except RequestValidationError as error:
                problems = (f"{p['loc'][-1]}: {p['msg']}" for p in error.errors())
                status, message = 400, "; ".join(problems)
            except InputError as error:
                status, message = 400, str(error)
            except HoofprintError as error:
                status, message = 503, reason_of(error)
            body = YuniKornError(status_code=status, message=message, description=message)
            return answer(body.model_dump(), status)

        return handle_or_refuse
