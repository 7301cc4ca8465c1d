"""Events to and from the JSON that is stored and hashed."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.events import Configured, Event, QueueCreated


class UnreadableEvent(HoofprintError):
    pass


def _named_kinds(base: type[Event]) -> Iterator[tuple[str, type[Event]]]:
    for kind in base.__subclasses__():
        defaults = zip(
            reversed(kind.__struct_fields__), reversed(kind.__struct_defaults__), strict=False
        )
        if isinstance(name := dict(defaults).get("type"), str):
            yield name, kind
        yield from _named_kinds(kind)


EVENT_TYPES: dict[str, type[Event]] = dict(sorted(dict(_named_kinds(Event)).items()))
TYPE_NAMES = {kind: name for name, kind in EVENT_TYPES.items()}

_HOLD_SETTINGS = frozenset([Configured, QueueCreated])
_to_json = msgspec.json.Encoder().encode


class _Decoders(dict[str, msgspec.json.Decoder[Event]]):
    """Each is made when it is first needed, which keeps short commands short."""

    def __missing__(self, name: str) -> msgspec.json.Decoder[Event]:
        if name not in EVENT_TYPES:
            raise UnreadableEvent(f"unknown type {name!r:.60}; a newer hoofprint may know it")
        self[name] = decoder = msgspec.json.Decoder(EVENT_TYPES[name])
        return decoder


_DECODERS = _Decoders()


def encode(event: Event) -> bytes:
    """Raises `UnreadableEvent` unless the bytes can be read back, since they are kept for ever."""
    payload = _to_json(event)
    try:
        _DECODERS[event.type].decode(payload)
    except msgspec.ValidationError as error:
        raise _invalid(event.type, error) from None
    return payload


def decode(type_name: str, payload: str | bytes) -> Event:
    try:
        event = _DECODERS[type_name].decode(payload)
    except (msgspec.DecodeError, ValueError, TypeError, RecursionError) as error:
        raise _invalid(type_name, error) from None
    # Settings are dataclasses, in which msgspec would skip a field that it does not know.
    if type(event) in _HOLD_SETTINGS and (
        field := next(_unknown(msgspec.json.decode(payload), msgspec.to_builtins(event)), None)
    ):
        raise UnreadableEvent(f"not a valid {type_name}: {field:.60}: there is no such field")
    return event


def _unknown(stored: Any, read: Any) -> Iterator[str]:
    if stored == read:
        return
    if isinstance(stored, dict):
        yield from (field for field in stored if field not in read)
        for field in stored:
            yield from _unknown(stored[field], read[field])
    elif isinstance(stored, list):
        for pair in zip(stored, read, strict=True):
            yield from _unknown(*pair)


def _invalid(type_name: str, error: Exception) -> UnreadableEvent:
    problem, _, path = str(error).partition(" - at `$.")
    named = re.search(r"field `(.*)`", problem)
    field = path.removesuffix("`") or (named[1] if named else "payload")
    return UnreadableEvent(f"not a valid {type_name}: {field:.60}: {problem:.120}")
