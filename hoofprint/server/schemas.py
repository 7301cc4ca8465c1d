"""The OpenAPI schemas of the reading routes, generated from their typed results."""

from typing import Any

from msgspec.json import schema_components

from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.explain.answers import Eta, Explanation, Waited
from hoofprint.output.events import INSTANTS, ShownEvent
from hoofprint.timetravel.answers import State

Schema = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"
_TIME = {"type": "string", "format": "date-time"}
_DECIMAL = {"type": "string", "format": "decimal"}
_EVENT: dict[type, Schema] = {
    ShownEvent: {"$ref": _REFERENCE.format(name="EventPage/properties/events/items")}
}
SCHEMAS: dict[str, Schema] = {}
"""What the schemas that `returns` has given refer to, by name."""


def returns(kind: object, prefix: str = "") -> dict[int | str, Schema]:
    """A route's `responses`, from a msgspec type, which FastAPI cannot read.

    `prefix` sets the names of its parts apart from those of other routes.
    """
    [schema], parts = schema_components(
        [kind],
        ref_template=_REFERENCE.format(name=prefix + "{name}"),
        schema_hook=_EVENT.__getitem__,
    )
    SCHEMAS.update({prefix + name: _with_numbers(part) for name, part in parts.items()})
    return {200: {"content": {"application/json": {"schema": schema}}}}


def responds_with(name: str) -> dict[int | str, Schema]:
    """As `returns`, for one of `components`."""
    return {200: {"content": {"application/json": {"schema": _reference(name)}}}}


def components() -> dict[str, Schema]:
    _, schemas = schema_components(
        [State, Explanation, Waited, Eta, *EVENT_TYPES.values()], ref_template=_REFERENCE
    )
    for kind in EVENT_TYPES.values():
        _show_times(schemas[kind.__name__])
    # A route leaves out neither a section of the state nor a field of an event.
    for name in (State.__name__, *(kind.__name__ for kind in EVENT_TYPES.values())):
        schemas[name]["required"] = [f for f in schemas[name]["properties"] if f != "provenance"]
    return {name: _with_numbers(schema) for name, schema in schemas.items()} | {
        "EventPage": _event_page()
    }


def _reference(name: str) -> Schema:
    return {"$ref": _REFERENCE.format(name=name)}


def _show_times(event: Schema) -> None:
    """Answers have ISO times where the log stores microseconds."""
    fields = event["properties"]
    for name in fields.keys() & INSTANTS:
        fields[name] = {"anyOf": [_TIME, {"type": "null"}]} if "anyOf" in fields[name] else _TIME


def _with_numbers(schema: Any) -> Any:
    """Exact figures are written as JSON numbers; msgspec describes a Decimal as a string."""
    if schema == _DECIMAL:
        return {"type": "number"}
    if isinstance(schema, dict):
        return {key: _with_numbers(part) for key, part in schema.items()}
    return [_with_numbers(part) for part in schema] if isinstance(schema, list) else schema


def _event_page() -> Schema:
    kinds = {name: _reference(kind.__name__) for name, kind in EVENT_TYPES.items()}
    mapping = {name: reference["$ref"] for name, reference in kinds.items()}
    event = {
        "oneOf": list(kinds.values()),
        "discriminator": {"propertyName": "type", "mapping": mapping},
    }
    following = {
        "anyOf": [{"type": "integer"}, {"type": "null"}],
        "description": "The `after` of the next page; null on the last.",
    }
    return {
        "title": "EventPage",
        "type": "object",
        "properties": {"events": {"type": "array", "items": event}, "next": following},
        "required": ["events", "next"],
    }
