"""What the reading routes share. `{x:any_name}` in a route's path takes any name at all."""

from typing import Any, get_origin

import msgspec
from fastapi import Request, Response, params
from fastapi.dependencies.utils import get_flat_params
from starlette.convertors import PathConvertor, register_url_convertor

from hoofprint.domain.errors import InputError

MAX_ANSWER_BYTES = 8 * 2**20  # of a listing


class _AnyName(PathConvertor):
    regex = "(?s:.*)"  # line breaks as well as slashes


register_url_convertor("any_name", _AnyName())


_REFERENCE = "#/components/schemas/{name}"
SCHEMAS: dict[str, Any] = {}
"""What the schemas that `returns` has given refer to, by name."""


def returns(kind: object) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, from a msgspec type, which FastAPI cannot read."""
    [schema], parts = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
    SCHEMAS.update(parts)
    return {200: {"content": {"application/json": {"schema": schema}}}}


async def refuse_unknown_parameters(request: Request) -> None:
    """A filter that was ignored would give a wrong answer without a word."""
    route, query = request.scope["route"], request.query_params
    known = {field.alias: field for field in get_flat_params(route.dependant)}
    names = sorted(n for n, field in known.items() if isinstance(field.field_info, params.Query))
    for name in query:
        if name not in names:
            raise InputError(
                f"there is no parameter {name:.60}; this route takes {', '.join(names) or 'none'}"
            )
        if (
            len(query.getlist(name)) > 1
            and get_origin(known[name].field_info.annotation) is not list
        ):
            raise InputError(f"{name} may be given only once")


def answer(document: object) -> Response:
    body = msgspec.json.Encoder(decimal_format="number").encode(document)
    return Response(body, media_type="application/json")
