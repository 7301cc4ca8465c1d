"""Events to and from the JSON that is stored and hashed."""

from collections.abc import Iterator

from pydantic import ValidationError

from domain.errors import HoofprintError
from domain.events import Event


class UnreadableEvent(HoofprintError):
    pass


def _named_kinds(base: type[Event]) -> Iterator[tuple[str, type[Event]]]:
    for kind in base.__subclasses__():
        if isinstance(name := kind.model_fields["type"].default, str):
            yield name, kind
        yield from _named_kinds(kind)


EVENT_TYPES: dict[str, type[Event]] = dict(sorted(dict(_named_kinds(Event)).items()))


def encode(event: Event) -> bytes:
    return event.__pydantic_serializer__.to_json(event)


def decode(type_name: str, payload: str | bytes) -> Event:
    kind = EVENT_TYPES.get(type_name)
    if kind is None:
        raise UnreadableEvent(f"unknown type {type_name!r:.60}; a newer hoofprint may know it")
    try:
        event: Event = kind.__pydantic_validator__.validate_json(payload)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "payload"
        raise UnreadableEvent(f"not a valid {type_name}: {field:.60}: {first['msg']}") from None
    return event
