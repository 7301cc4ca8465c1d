"""What the JSON of every command has in common. This module stays cheap to import."""

import json
import sys
from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, TypeVar

from hoofprint.domain.time import SECOND, to_datetime

T = TypeVar("T")


def to_json(value: object) -> str:
    """One line. Only ASCII, so that no name can act on a terminal."""
    import msgspec

    return _spelled(msgspec.to_builtins(value, builtin_types=(Decimal,), enc_hook=_as_builtins))


def from_json(text: str | bytes, kind: type[T]) -> T:
    """The answer that `to_json` wrote."""
    import msgspec

    return msgspec.json.decode(text, type=kind, dec_hook=lambda part, raw: part.from_builtins(raw))


def _as_builtins(part: Any) -> object:
    """A part of an answer that is not a Struct, such as a `ShownEvent`, converts itself."""
    return part.to_builtins()


def _spelled(value: object) -> str:
    if isinstance(value, Decimal):
        return str(value)
    try:
        return json.dumps(value)
    except TypeError:  # it could write a Decimal only as a string or a rounded float
        if isinstance(value, dict):
            members = (f"{json.dumps(key)}: {_spelled(item)}" for key, item in value.items())
            return f"{{{', '.join(members)}}}"
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(_spelled, value))}]"
        raise


def stream_json(head: object, field: str, items: Iterable[object]) -> None:
    """Write `head` and a list as it is made. The caller ends the object."""
    sys.stdout.write(f"{to_json(head)[:-1]}, {to_json(field)}: [")
    for number, item in enumerate(items):
        sys.stdout.write(f"{', ' if number else ''}{to_json(item)}")
    sys.stdout.write("]")


def datetime_or_none(instant: int | None) -> datetime | None:
    return None if instant is None else to_datetime(instant)


def in_seconds(microseconds: int) -> int | Decimal:
    """Exact at any size: an integer if it is whole, or else up to six decimal places."""
    whole, fraction = divmod(microseconds, SECOND)
    return Decimal(f"{whole}.{fraction:06}".rstrip("0")) if fraction else whole


def unit_seconds(consumed: Mapping[str, int]) -> dict[str, int | Decimal]:
    return {kind: in_seconds(amount) for kind, amount in sorted(consumed.items()) if amount}
