"""What the reading routes share. `{x:any_name}` in a route's path takes any name at all."""

import re
from collections.abc import AsyncIterator
from typing import Annotated, get_origin

import msgspec
from fastapi import Depends, Query, Request, Response, params
from fastapi.dependencies.utils import get_flat_params
from starlette.convertors import PathConvertor, register_url_convertor

from hoofprint.domain.errors import InputError
from hoofprint.eventstore import EventStore
from hoofprint.output.events import ShownEvent
from hoofprint.output.zones import in_zone

MAX_ANSWER_BYTES = 8 * 2**20  # of a listing


class _AnyName(PathConvertor):
    regex = "(?s:.*)"  # line breaks as well as slashes


register_url_convertor("any_name", _AnyName())


_ZONE = "The zone of times that name none, such as Europe/Berlin. JSON stays in UTC."
_OFFSET_WITHOUT_PLUS = re.compile(r" (?=\d)")  # in a query, `+` is a space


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


async def _in_asked_zone(
    tz: Annotated[str, Query(description=_ZONE)] = "",
) -> AsyncIterator[None]:
    with in_zone(_OFFSET_WITHOUT_PLUS.sub("+", tz)):
        yield


QUERY_RULES = [Depends(refuse_unknown_parameters), Depends(_in_asked_zone)]
"""The dependencies of a router whose routes answer questions."""


async def _store(request: Request) -> EventStore:
    store: EventStore = request.app.state.caches.store
    return store


Store = Annotated[EventStore, Depends(_store)]
Partition = Annotated[str | None, Query(description="Which one, where the log has several.")]

encode = msgspec.json.Encoder(decimal_format="number", enc_hook=ShownEvent.to_builtins).encode


def answer(document: object) -> Response:
    return Response(encode(document), media_type="application/json")
