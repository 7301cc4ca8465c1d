"""What a resource manager or an operator can ask for.

A command that does not fit these models is malformed and never reaches the log. One that fits but
makes no sense in the current state is rejected by the scheduler, and that is an event.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    TypeAdapter,
    ValidationError,
)

from hoofprint.domain.constraints import Constraints, NodeTraits
from hoofprint.domain.errors import InputError
from hoofprint.domain.json_size import limit_values
from hoofprint.domain.lifecycle import GangStyle, ReleaseReason
from hoofprint.domain.quantities import as_quantities, parse_quantity
from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import as_seconds, format_instant, parse_instant, parse_seconds

MAX_NAME_LENGTH = 1024
MAX_TEXT_LENGTH = 65_536
MAX_CONFIG_LENGTH = 4 * 2**20
MAX_ENTRIES = 1024
MAX_VALUES = 100_000

# PostgreSQL cannot store NUL in text, and both stores must accept the same input.
_NO_NUL = r"^[^\x00]*$"
Name = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME_LENGTH, pattern=_NO_NUL)]
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_LENGTH, pattern=_NO_NUL)]
_Scalar = str | int | float


def _read_resources(quantities: dict[str, Any]) -> Resources:
    amounts = {}
    for kind in sorted(quantities):
        if not isinstance(quantity := quantities[kind], _Scalar):
            raise InputError(f"{kind}: expected a number or text such as 500m")
        if amount := parse_quantity(kind, quantity):
            amounts[kind] = amount
    return amounts


def _scalar(parse: Callable[[_Scalar], int]) -> PlainValidator:
    return PlainValidator(
        lambda value: parse(value if isinstance(value, _Scalar) else str(value)),
        json_schema_input_type=_Scalar,
    )


def _as_label(value: object) -> object:
    """`true` and whole numbers have one spelling. Fractions do not (1.10), and need quotes."""
    return str(value).lower() if isinstance(value, int) else value


def _in_key_order(mapping: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(mapping.items()))


def _spelled(case: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: case(value) if isinstance(value, str) else value)


_Bounded = Field(max_length=MAX_ENTRIES)
Quantities = Annotated[
    dict[Name, Any], _Bounded, AfterValidator(_read_resources), PlainSerializer(as_quantities)
]
Instant = Annotated[int, _scalar(parse_instant), PlainSerializer(format_instant)]
Seconds = Annotated[int, _scalar(parse_seconds), PlainSerializer(as_seconds)]
Label = Annotated[Text, BeforeValidator(_as_label)]
Labels = Annotated[dict[Name, Label], _Bounded, AfterValidator(_in_key_order)]
Selector = Annotated[
    dict[Name, Label | Annotated[list[Label], _Bounded]], _Bounded, AfterValidator(_in_key_order)
]
Priority = Annotated[int, Field(strict=True, ge=-(2**31), lt=2**31)]


class _Input(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class _Command(_Input):
    at: Instant | None = None
    partition: Name = DEFAULT_PARTITION
    id: Name | None = None
    actor: Name | None = None


class Configure(_Command):
    op: Literal["configure"] = "configure"
    config: Annotated[str, StringConstraints(max_length=MAX_CONFIG_LENGTH, pattern=_NO_NUL)]


class AddNode(_Command):
    op: Literal["add_node"] = "add_node"
    node: Name
    resources: Quantities
    attributes: Labels | None = None
    schedulable: bool = True

    @property
    def traits(self) -> NodeTraits:
        return NodeTraits(self.attributes or {})


class UpdateNode(_Command):
    op: Literal["update_node"] = "update_node"
    node: Name
    resources: Quantities | None = None
    schedulable: bool | None = None


class RemoveNode(_Command):
    op: Literal["remove_node"] = "remove_node"
    node: Name


class GangRequest(_Input):
    resources: Quantities
    style: Annotated[GangStyle, _spelled(str.capitalize)] = "Soft"
    timeout: Seconds | None = None


class AddApp(_Command):
    op: Literal["add_app"] = "add_app"
    app: Name
    user: Name
    groups: Annotated[tuple[Name, ...], _Bounded] | None = None
    queue: Text | None = None
    tags: Labels | None = None
    gang: GangRequest | None = None


class RemoveApp(_Command):
    op: Literal["remove_app"] = "remove_app"
    app: Name


class AddAsk(_Command):
    op: Literal["ask"] = "ask"
    app: Name
    key: Name
    resources: Quantities
    priority: Priority = 0
    task_group: Text | None = None
    placeholder: bool = False
    required_node: Name | None = None
    node_selector: Selector | None = None
    allow_preempt_self: bool = True
    allow_preempt_other: bool = True
    originator: bool = False
    node: Name | None = None

    @property
    def constraints(self) -> Constraints:
        selector = (
            (attribute, (values,) if isinstance(values, str) else tuple(values))
            for attribute, values in (self.node_selector or {}).items()
        )
        return Constraints(self.required_node, tuple(selector))


class AddForeign(_Command):
    op: Literal["foreign"] = "foreign"
    key: Name
    node: Name
    resources: Quantities
    priority: Priority = 0
    static: bool = False


class Release(_Command):
    op: Literal["release"] = "release"
    app: Name | None = None
    key: Name | None = None
    reason: Annotated[ReleaseReason, _spelled(str.upper)] = "STOPPED_BY_RM"


class Confirm(_Command):
    op: Literal["confirm"] = "confirm"
    key: Name | None = None


class Tick(_Command):
    op: Literal["tick"] = "tick"


Command = Annotated[
    Configure
    | AddNode
    | UpdateNode
    | RemoveNode
    | AddApp
    | RemoveApp
    | AddAsk
    | AddForeign
    | Release
    | Confirm
    | Tick,
    Field(discriminator="op"),
]


@cache
def _adapter() -> TypeAdapter[Command]:
    return TypeAdapter(Command)


def parse_command(source: object) -> Command:
    """Read one command from JSON text, or from the mapping that such text stands for."""
    try:
        if isinstance(source, str | bytes):
            if isinstance(source, bytes):
                limit_values(source, MAX_VALUES)
            return _adapter().validate_json(source)
        return _adapter().validate_python(source)
    except ValidationError as error:
        raise InputError(_describe(error)) from None


def dump_command(command: Command) -> dict[str, Any]:
    """The JSON object that `parse_command` reads back as this command."""
    return {"op": command.op, **command.model_dump(mode="json", exclude_defaults=True)}


def _describe(error: ValidationError) -> str:
    problems = []
    for problem in error.errors()[:5]:
        field = ".".join(f"{part!s:.60}" for part in problem["loc"][1:])
        message = _PLAIN_WORDS.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        problems.append(f"{field}: {message:.300}" if field else f"{message:.300}")
    return "; ".join(problems)


_PLAIN_WORDS = {
    "extra_forbidden": "this command has no such field",
    "string_pattern_mismatch": "contains a NUL character",
    "union_tag_not_found": "the command has no `op`",
    "dict_type": "expected a JSON object",
}
