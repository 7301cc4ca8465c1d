"""Events to and from the JSON that is stored and hashed."""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from pydantic import ValidationError

from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.events import Event

E = TypeVar("E", bound=Event)


class UnreadableEvent(HoofprintError):
    pass


def _named_kinds(base: type[Event]) -> Iterator[tuple[str, type[Event]]]:
    for kind in base.__subclasses__():
        if isinstance(name := kind.model_fields["type"].default, str):
            yield name, kind
        yield from _named_kinds(kind)


EVENT_TYPES: dict[str, type[Event]] = dict(sorted(dict(_named_kinds(Event)).items()))


def _defaults(kind: type[Event]) -> dict[str, Any]:
    """As an object's attributes: copies of those share their keys, and are half the size."""
    holder: object = type("Defaults", (), {})()
    for name, field in kind.model_fields.items():
        setattr(holder, name, field.default)
    return vars(holder)


_BLANKS = {kind: _defaults(kind) for kind in EVENT_TYPES.values()}
_FIELD_NAMES = {kind: set(fields) for kind, fields in _BLANKS.items()}
_set = object.__setattr__
_to_json = msgspec.json.Encoder(enc_hook=vars).encode


def blank(kind: type[Event]) -> dict[str, Any]:
    """The fields of a new event in their order, with the defaults filled in."""
    return _BLANKS[kind].copy()


def assemble(kind: type[E], fields: dict[str, Any]) -> E:
    """An event from a filled-in `blank`, which it keeps.

    Only for the scheduler's own values, as nothing is validated. This is `model_construct` without
    the per-field work and the set that it makes for each event.
    """
    event = object.__new__(kind)
    _set(event, "__dict__", fields)
    _set(event, "__pydantic_fields_set__", _FIELD_NAMES[kind])
    _set(event, "__pydantic_extra__", None)
    _set(event, "__pydantic_private__", None)
    return event


def encode(event: Event) -> bytes:
    """The same bytes as `model_dump_json`, in half the time."""
    return _to_json(event.__dict__)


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
