"""What a resource manager or an operator can ask for.

A command that does not fit these models is malformed and never reaches the log. One that fits but
makes no sense in the current state is rejected by the scheduler, and that is an event.

The descriptions are what /docs shows. A test holds docs/commands.md to them.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast

import msgspec
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    TypeAdapter,
    ValidationError,
)

from hoofprint.domain.constraints import NO_NODE_FACTS, UNCONSTRAINED, Constraints, NodeTraits
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import AskDetails
from hoofprint.domain.facts import AskFacts, NodeFacts
from hoofprint.domain.json_size import limit_values
from hoofprint.domain.lifecycle import GangStyle, JobResult, Mode, ReleaseReason, StopCause
from hoofprint.domain.quantities import as_quantities, parse_quantity
from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import as_seconds, format_instant, parse_instant, parse_seconds

MAX_NAME_LENGTH = 1024
MAX_TEXT_LENGTH = 65_536
MAX_CONFIG_LENGTH = 4 * 2**20
MAX_ENTRIES = 1024
MAX_VALUES = 100_000
MAX_FACTS_BYTES = 256 * 1024

C = TypeVar("C", bound=BaseModel)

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


def _not_negative(duration: int) -> int:
    if duration < 0:
        raise InputError("a duration cannot be negative")
    return duration


def _in_key_order(mapping: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(mapping.items()))


def _spelled(case: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: case(value) if isinstance(value, str) else value)


def _facts(kind: type[AskFacts | NodeFacts]) -> PlainValidator:
    def read(value: object) -> object:
        # Read back from its JSON, so that its labels are in order and the log can hold it.
        facts = value if isinstance(value, kind) else msgspec.convert(value, kind)
        text = msgspec.json.encode(facts, order="deterministic")
        if len(text) > MAX_FACTS_BYTES:
            raise InputError(f"more than {MAX_FACTS_BYTES // 1024} KiB of facts")
        if rb"\u0000" in text.replace(rb"\\", b""):
            raise InputError("contains a NUL character")
        return msgspec.json.decode(text, type=kind)

    def read_or_refuse(value: object) -> object:
        try:
            return read(value)
        except msgspec.ValidationError as error:
            raise InputError(str(error).replace("`$.", "`")) from None

    return PlainValidator(read_or_refuse, json_schema_input_type=dict[str, Any])


_NO_DETAILS = AskDetails()
_Bounded = Field(max_length=MAX_ENTRIES)
Quantities = Annotated[
    dict[Name, Any], _Bounded, AfterValidator(_read_resources), PlainSerializer(as_quantities)
]
Instant = Annotated[int, _scalar(parse_instant), PlainSerializer(format_instant)]
Seconds = Annotated[int, _scalar(parse_seconds), PlainSerializer(as_seconds)]
Duration = Annotated[Seconds, AfterValidator(_not_negative)]
Label = Annotated[Text, BeforeValidator(_as_label)]
Labels = Annotated[dict[Name, Label], _Bounded, AfterValidator(_in_key_order)]
Selector = Annotated[
    dict[Name, Label | Annotated[list[Label], _Bounded]], _Bounded, AfterValidator(_in_key_order)
]
_AsJson = PlainSerializer(lambda facts: msgspec.to_builtins(facts))
_Opaque = GetPydanticSchema(lambda _, handler: handler(Any))  # or pydantic would model each part
GivenAskFacts = Annotated[AskFacts, _Opaque, _facts(AskFacts), _AsJson]
GivenNodeFacts = Annotated[NodeFacts, _Opaque, _facts(NodeFacts), _AsJson]
Priority = Annotated[int, Field(strict=True, ge=-(2**31), lt=2**31)]

_UNITS = '`vcore` is in cores, such as 2 or `"500m"`, and `memory` in bytes, such as `"32Gi"`.'


class _Input(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class _Command(_Input):
    at: Instant | None = Field(
        default=None,
        description="When it happens: seconds since 1970, or an ISO 8601 time, which is UTC "
        "unless it names a zone. A server keeps the time itself, and refuses this "
        "field.",
    )
    partition: Name = Field(
        default=DEFAULT_PARTITION,
        description="The partition that it applies to. `configure` and `tick` apply to all.",
    )
    id: Name | None = Field(
        default=None,
        description="A name that the sender makes up for this command, so that sending it again "
        "does no harm.",
    )
    actor: Name | None = Field(
        default=None,
        description="Who asks, for the log. By default it is the account that runs hoofprint. A "
        "server's token overrides it.",
    )


class Configure(_Command):
    """Replaces the configuration. Only `tick`, `mode` and `gap` may come before the first one."""

    op: Literal["configure"] = "configure"
    config: Annotated[str, StringConstraints(max_length=MAX_CONFIG_LENGTH, pattern=_NO_NUL)] = (
        Field(
            description="The text of a `queues.yaml`, or of a ConfigMap or Helm values file that "
            "holds one."
        )
    )
    reason: Text | None = Field(default=None, description="Why it changes, for the log.")


class AddNode(_Command):
    """Adds a node."""

    op: Literal["add_node"] = "add_node"
    node: Name = Field(description="The node's name.")
    resources: Quantities = Field(description=f"Its capacity. {_UNITS}")
    attributes: Labels | None = Field(
        default=None, description="Names with text values, for an ask's `node_selector` to match."
    )
    schedulable: bool = Field(
        default=True, description="If false, the node is cordoned: it gets no new work."
    )
    facts: GivenNodeFacts | None = Field(
        default=None, description="Its `taints` and `attach_limits`, for the filters."
    )

    @property
    def traits(self) -> NodeTraits:
        return NodeTraits(self.attributes or {}, self.facts or NO_NODE_FACTS)


class UpdateNode(_Command):
    """Resizes, cordons, uncordons, labels or taints a node. No allocation ends."""

    op: Literal["update_node"] = "update_node"
    node: Name = Field(description="The node's name.")
    resources: Quantities | None = Field(
        default=None, description=f"Replaces its whole capacity. {_UNITS}"
    )
    schedulable: bool | None = Field(
        default=None, description="False cordons it, and true opens it again."
    )
    attributes: Labels | None = Field(default=None, description="Replaces all its attributes.")
    facts: GivenNodeFacts | None = Field(
        default=None, description="Replaces both its `taints` and its `attach_limits`."
    )


class RemoveNode(_Command):
    """Removes a node. Its allocations end, and do not become pending again."""

    op: Literal["remove_node"] = "remove_node"
    node: Name = Field(description="The node's name.")


class GangRequest(_Input):
    """A gang first gathers room for all its tasks, with placeholder asks."""

    resources: Quantities = Field(description=f"The total of its placeholders. {_UNITS}")
    style: Annotated[GangStyle, _spelled(str.capitalize)] = Field(
        default="Soft",
        description="When the timeout runs out, a `Soft` gang goes on without placeholders, and a"
        " `Hard` one fails.",
    )
    timeout: Seconds | None = Field(
        default=None, description="The seconds that it has to gather its room. By default, 900."
    )


class AddApp(_Command):
    """Submits an application. The placement rules choose its queue, or reject it."""

    op: Literal["add_app"] = "add_app"
    app: Name = Field(description="The application's name.")
    user: Name = Field(description="Who owns it. Access lists and limits apply to this name.")
    groups: Annotated[tuple[Name, ...], _Bounded] | None = Field(
        default=None,
        description="The user's groups. By default, the user's name is its only group.",
    )
    queue: Text | None = Field(
        default=None, description="The queue that it asks for, such as `root.batch`."
    )
    tags: Labels | None = Field(
        default=None, description="Names with text values, for the placement rules to read."
    )
    gang: GangRequest | None = Field(default=None, description="Makes it a gang.")


class RemoveApp(_Command):
    """Ends an application's asks, and removes it."""

    op: Literal["remove_app"] = "remove_app"
    app: Name = Field(description="The application's name.")


class AddAsk(_Command):
    """Asks for room on one node. If the application has this key already, that ask is resized."""

    op: Literal["ask"] = "ask"
    app: Name = Field(description="The application that asks.")
    key: Name = Field(
        description="The ask's name. It is unique in the partition, and free again once the ask "
        "has ended."
    )
    resources: Quantities = Field(description=f"How much it needs. {_UNITS}")
    priority: Priority = Field(
        default=0, description="Higher goes first. It is a signed 32-bit number."
    )
    task_group: Text | None = Field(
        default=None,
        description="In a gang, a real ask replaces a placeholder of the same task group.",
    )
    placeholder: bool = Field(
        default=False,
        description="If true, it only holds room for a gang, and needs a `task_group`.",
    )
    required_node: Name | None = Field(
        default=None, description="The only node that it may run on."
    )
    node_selector: Selector | None = Field(
        default=None,
        description="For each node attribute, the value that it must have, or a list to choose "
        "from.",
    )
    allow_preempt_self: bool = Field(
        default=True, description="If false, it is among the last to be preempted."
    )
    allow_preempt_other: bool = Field(
        default=True,
        description="If false, it does not preempt others to reach its queue's guarantee.",
    )
    originator: bool = Field(
        default=False,
        description="If true, it drives its application, so ordinary asks are preempted before it.",
    )
    node: Name | None = Field(
        default=None,
        description="The node that it runs on already, as after a restart. Room and limits are "
        "not checked.",
    )
    name: Name | None = Field(
        default=None,
        description="What people call it, such as a pod's `NAMESPACE/NAME`. Questions take this "
        "in place of the key.",
    )
    expected_s: Duration | None = Field(
        default=None,
        description="The most seconds that it is expected to run. Nothing enforces it.",
    )
    held_s: Duration | None = Field(
        default=None,
        description="For recorded history: the seconds after its arrival in which it was not yet "
        "eligible to run.",
    )
    retry_of: Name | None = Field(
        default=None, description="The key of the preempted ask that this one runs again."
    )
    facts: GivenAskFacts | None = Field(
        default=None,
        description="Its labels, tolerations, affinity and all else that the filters read.",
    )

    @property
    def details(self) -> AskDetails | None:
        details = AskDetails(self.name, self.expected_s, self.held_s, self.retry_of)
        return None if details == _NO_DETAILS else details

    @property
    def constraints(self) -> Constraints:
        if not (self.required_node or self.node_selector) and self.facts is None:
            return UNCONSTRAINED
        selector = (
            (attribute, (values,) if isinstance(values, str) else tuple(values))
            for attribute, values in (self.node_selector or {}).items()
        )
        return Constraints(self.required_node, tuple(selector), self.facts)


class AddForeign(_Command):
    """Reports work that another scheduler put on a node. A known key is resized."""

    op: Literal["foreign"] = "foreign"
    key: Name = Field(description="Its name, which no ask of the partition may have.")
    node: Name = Field(description="The node that it runs on.")
    resources: Quantities = Field(description=f"How much it takes. {_UNITS}")
    priority: Priority = Field(default=0, description="Its priority. This is only recorded.")
    static: bool = Field(
        default=False, description="Whether it is a static pod. This is only recorded."
    )
    name: Name | None = Field(default=None, description="What people call it, for explanations.")
    facts: GivenAskFacts | None = Field(
        default=None, description="Its labels, ports, volumes and anti-affinity, for the filters."
    )


class Release(_Command):
    """Ends an ask, whether it is pending or allocated."""

    op: Literal["release"] = "release"
    app: Name | None = Field(
        default=None, description="The ask's application. Leave it out to end a foreign allocation."
    )
    key: Name | None = Field(
        default=None, description="The ask's key. Leave it out to end all the application's asks."
    )
    reason: Annotated[ReleaseReason, _spelled(str.upper)] = Field(
        default="STOPPED_BY_RM",
        description="`STOPPED_BY_RM` if its owner ends it. `TIMEOUT`, `PREEMPTED_BY_SCHEDULER` or"
        " `PLACEHOLDER_REPLACED` confirms a stop that the scheduler demanded.",
    )
    result: Annotated[JobResult, _spelled(str.lower)] | None = Field(
        default=None,
        description="How it went: `succeeded`, `failed`, `cancelled`, `timeout`, `preempted` or "
        "`node_lost`.",
    )


class Confirm(_Command):
    """Says that a stop which the scheduler demanded has happened.

    Until then, the room stays taken.
    """

    op: Literal["confirm"] = "confirm"
    key: Name | None = Field(
        default=None,
        description="The ask that has stopped. Leave it out to confirm all, oldest first.",
    )


class Tick(_Command):
    """Moves time on, so that the timers which are due fire."""

    op: Literal["tick"] = "tick"


class SetMode(_Command):
    """Says who decides. A log either observes another scheduler or decides, for good."""

    op: Literal["mode"] = "mode"
    mode: Mode = Field(
        description="`observe` takes placements as facts, and must be the log's first command. "
        "`pause` stops decisions and timers until `decide`."
    )
    source: Name | None = Field(
        default=None, description="Where the commands come from, such as `kubernetes` or `sacct`."
    )
    cluster: Name | None = Field(
        default=None, description="The cluster's identity. A log refuses a second one."
    )


class ReportGap(_Command):
    """Says that history is missing from this command's time on. Answers that span it say so."""

    op: Literal["gap"] = "gap"
    until: Instant = Field(description="When contact was made again.")
    reason: Text = Field(default="", description="Why, for people.")


class ReportStop(_Command):
    """Says that someone else is stopping an allocation. It keeps its room until `release`."""

    op: Literal["stopping"] = "stopping"
    key: Name = Field(
        description="The ask's key. It may have ended, if the cause became known late."
    )
    cause: StopCause = Field(default="deleted", description="`deleted`, `evicted` or `preempted`.")
    preemptor: Name | None = Field(
        default=None, description="The key of the ask that it yields to."
    )


class AmendAsk(_Command):
    """Changes what is known about an ask or a foreign allocation. No allocation ends."""

    op: Literal["amend"] = "amend"
    key: Name = Field(description="The key of the ask or foreign allocation.")
    message: Text | None = Field(
        default=None, description="Why it waits, in the words of the scheduler that is observed."
    )
    facts: GivenAskFacts | None = Field(
        default=None,
        description="Replaces all its facts. It must have come with some, if only `{}`.",
    )


class LabelNamespace(_Command):
    """Sets the labels of a namespace, which affinity terms can select."""

    op: Literal["namespace"] = "namespace"
    namespace: Name = Field(description="The namespace's name.")
    labels: Labels = Field(description="Replaces all its labels. With `{}`, it is forgotten.")


class Unbind(_Command):
    """Says that an allocation could not be started. Its ask is pending again, and keeps its age.

    It is next tried after 1 second. That delay doubles each time, up to 5 minutes.
    """

    op: Literal["unbind"] = "unbind"
    key: Name = Field(description="The ask's key.")
    reason: Text = Field(default="", description="Why, for people.")


class Spare(_Command):
    """Says that a victim could not be stopped. It keeps running, and its preemptor tries again."""

    op: Literal["spare"] = "spare"
    key: Name = Field(description="The victim's key.")
    duration: Duration | None = Field(
        default=None, description="The seconds in which it is not chosen again. By default, 60."
    )
    reason: Text = Field(default="", description="Why, for people.")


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
    | Tick
    | SetMode
    | ReportGap
    | ReportStop
    | AmendAsk
    | LabelNamespace
    | Unbind
    | Spare,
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


def trusted_command(kind: type[C], **fields: Any) -> C:
    """For commands that hoofprint makes itself. Amounts are base units, and nothing is checked."""
    return cast(C, _blank(kind)).model_copy(update=fields)  # far quicker than `model_construct`


@cache
def _blank(kind: type[BaseModel]) -> BaseModel:
    return kind.model_construct()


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
