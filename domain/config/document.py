"""The shape of a queues.yaml.

Validation never fails here. A value of the wrong shape is reported to the `Findings` in the
context and left out, so that the rest of the file can still be checked.
"""

from typing import Annotated, Any, ClassVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from hoofprint.domain.config.problems import Findings, nearest, quoted, suggestion
from hoofprint.domain.config.scalars import MAX_COUNT, read_boolean, read_number
from hoofprint.domain.config.tree import Mapping, Node, Scalar, Sequence, is_null

_SHAPES = {Scalar: "text", Sequence: "a list", Mapping: "a mapping"}


def _findings(info: ValidationInfo) -> Findings:
    assert isinstance(info.context, Findings)
    return info.context


def _refuse(node: Node, info: ValidationInfo, expected: str, subject: str = "") -> None:
    if isinstance(node, Scalar):
        found = quoted(node) if node.plain else f"the quoted text {quoted(node)}"
    else:
        found = _SHAPES[type(node)]
    subject = subject or f"'{info.field_name}'"
    _findings(info).error(node.line, f"{subject} must be {expected}, not {found}")


def _has_shape(node: Node, shape: type[Node], info: ValidationInfo, subject: str = "") -> bool:
    if not isinstance(node, shape):
        _refuse(node, info, _SHAPES[shape], subject)
    return isinstance(node, shape)


def _report_repeats(mapping: Mapping, info: ValidationInfo) -> None:
    for key in mapping.repeated:
        _findings(info).error(key.line, f"the key {quoted(key)} appears twice in one mapping")


def _text(node: Node, info: ValidationInfo) -> str | None:
    return str(node) if _has_shape(node, Scalar, info) else None


def _boolean(node: Node, info: ValidationInfo) -> bool | None:
    value = read_boolean(node) if isinstance(node, Scalar) else None
    if value is None:
        _refuse(node, info, "true or false")
    return value


def _count(node: Node, info: ValidationInfo) -> int | None:
    value = read_number(node) if isinstance(node, Scalar) else None
    if value is None or not 0 <= value <= MAX_COUNT:
        _refuse(node, info, "a number from 0 to 2^64 - 1")
        return None
    if value % 1:
        _findings(info).warn(node.line, f"'{info.field_name}' is rounded down to {int(value)}")
    return int(value)


def _whole_seconds(node: Node, info: ValidationInfo) -> int | None:
    value = read_number(node) if isinstance(node, Scalar) else None
    if value is None or value % 1 or not 0 <= value <= MAX_COUNT:
        _refuse(node, info, "a whole number of seconds, 0 or more")
        return None
    return int(value)


def _table(node: Node, info: ValidationInfo) -> dict[str, Scalar] | None:
    """Free keys. Each value takes its key's line, and a null one is empty, as in YuniKorn."""
    if not isinstance(node, Mapping):
        _refuse(node, info, _SHAPES[Mapping])
        return None
    _report_repeats(node, info)
    table = {}
    for key, value in node.items():
        if isinstance(value, Scalar):
            table[key] = entry = Scalar("" if is_null(value) else value)
            entry.line, entry.plain = node.lines[key], value.plain
        else:
            _refuse(value, info, "a single value", f"{quoted(key)} in '{info.field_name}'")
    return table


def _mapping(node: Node, info: ValidationInfo) -> Node | None:
    return node if _has_shape(node, Mapping, info) else None


def _items(node: Node, shape: type[Node], info: ValidationInfo) -> list[Any] | None:
    if not _has_shape(node, Sequence, info):
        return None
    assert isinstance(node, Sequence)
    subject = f"an item of '{info.field_name}'"
    return [item for item in node if not is_null(item) and _has_shape(item, shape, info, subject)]


Text = Annotated[str | None, PlainValidator(_text)]
Boolean = Annotated[bool | None, PlainValidator(_boolean)]
Count = Annotated[int | None, PlainValidator(_count)]
Table = Annotated[dict[str, Scalar] | None, PlainValidator(_table)]
Names = Annotated[
    list[Scalar] | None, PlainValidator(lambda node, info: _items(node, Scalar, info))
]
_One = BeforeValidator(_mapping)
_Many = BeforeValidator(lambda node, info: _items(node, Mapping, info))


class Section(BaseModel):
    """A mapping with fixed keys. A field that is absent, null or unreadable is None."""

    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)
    noun: ClassVar[str]

    line: int
    lines: dict[str, int]  # of each field that the file tries to set, even by a mistyped key

    @model_validator(mode="before")
    @classmethod
    def _from_mapping(cls, mapping: Mapping, info: ValidationInfo) -> dict[str, Any]:
        _report_repeats(mapping, info)
        known = [name for name in cls.model_fields if name not in ("line", "lines")]
        values: dict[str, Node] = {}
        lines: dict[str, int] = {}
        for key, value in mapping.items():
            line = mapping.lines[key]
            if key not in known:
                match = nearest(key, known)
                advice = suggestion(match) or f"; it takes {', '.join(known)}"
                _findings(info).error(line, f"unknown key {quoted(key)} in {cls.noun}{advice}")
                if match:
                    lines.setdefault(match, line)
            elif not is_null(value):
                values[key], lines[key] = value, line
        return {**values, "line": mapping.line, "lines": lines}

    def line_of(self, field: str) -> int:
        return self.lines.get(field, self.line)

    def unread(self, *fields: str) -> bool:
        """Whether one of these is already reported as unreadable, so that it is not missing."""
        return any(field in self.lines and getattr(self, field) is None for field in fields)


class FilterSection(Section):
    noun = "a filter"
    type: Text = None
    users: Names = None
    groups: Names = None


class RuleSection(Section):
    noun = "a placement rule"
    name: Text = None
    value: Text = None
    create: Boolean = None
    parent: Annotated["RuleSection | None", _One] = None
    filter: Annotated[FilterSection | None, _One] = None


class LimitSection(Section):
    noun = "a limit"
    limit: Text = None
    users: Names = None
    groups: Names = None
    maxresources: Table = None
    maxapplications: Count = None


class ResourcesSection(Section):
    noun = "'resources'"
    guaranteed: Table = None
    max: Table = None


class TemplateSection(Section):
    noun = "a child template"
    maxapplications: Count = None
    properties: Table = None
    resources: Annotated[ResourcesSection | None, _One] = None


class QueuePreemptionSection(Section):
    noun = "a queue's 'preemption'"
    delay: Annotated[int | None, PlainValidator(_whole_seconds)] = None


class QueueSection(Section):
    noun = "a queue"
    name: Text = None
    parent: Boolean = None
    queues: Annotated["list[QueueSection] | None", _Many] = None
    resources: Annotated[ResourcesSection | None, _One] = None
    maxapplications: Count = None
    submitacl: Text = None
    adminacl: Text = None
    limits: Annotated[list[LimitSection] | None, _Many] = None
    properties: Table = None
    preemption: Annotated[QueuePreemptionSection | None, _One] = None
    childtemplate: Annotated[TemplateSection | None, _One] = None


class NodeSortSection(Section):
    noun = "'nodesortpolicy'"
    type: Text = None
    resourceweights: Table = None


class PreemptionSection(Section):
    noun = "a partition's 'preemption'"
    enabled: Boolean = None
    quotapreemptionenabled: Boolean = None


class ResolverSection(Section):
    noun = "'usergroupresolver'"
    type: Text = None


class PartitionSection(Section):
    noun = "a partition"
    name: Text = None
    queues: Annotated[list[QueueSection] | None, _Many] = None
    placementrules: Annotated[list[RuleSection] | None, _Many] = None
    limits: Annotated[list[LimitSection] | None, _Many] = None
    nodesortpolicy: Annotated[NodeSortSection | None, _One] = None
    preemption: Annotated[PreemptionSection | None, _One] = None
    usergroupresolver: Annotated[ResolverSection | None, _One] = None


class Document(Section):
    noun = "the top level"
    partitions: Annotated[list[PartitionSection] | None, _Many] = None
    checksum: Text = None
