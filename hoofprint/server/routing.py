"""What the reading routes share. `{x:any_name}` in a route's path takes any name at all."""

from typing import Any

import msgspec
from fastapi import Response
from starlette.convertors import PathConvertor, register_url_convertor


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


def answer(document: object) -> Response:
    body = msgspec.json.Encoder(decimal_format="number").encode(document)
    return Response(body, media_type="application/json")
