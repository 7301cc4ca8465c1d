"""What the reading routes share. `{x:any_name}` in a route's path takes any name at all."""

import msgspec
from fastapi import Response
from starlette.convertors import PathConvertor, register_url_convertor


class _AnyName(PathConvertor):
    regex = "(?s:.*)"  # line breaks as well as slashes


register_url_convertor("any_name", _AnyName())


def answer(document: object) -> Response:
    body = msgspec.json.Encoder(decimal_format="number").encode(document)
    return Response(body, media_type="application/json")
