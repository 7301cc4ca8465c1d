"""What an ask, a foreign allocation or a node tells the filters. docs/filters.md describes it."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, structs

from hoofprint.domain.fact import Fact

Operator = Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
TaintEffect = Literal["NoSchedule", "NoExecute"]
_Word = Annotated[str, Meta(min_length=1)]
_Positive = Annotated[int, Meta(ge=1, lt=2**31)]
_WHOLE_NUMBER = re.compile(r"[+-]?0*[0-9]{1,19}")


def _number(text: str | None) -> int | None:
    number = int(text) if text and len(text) < 100 and _WHOLE_NUMBER.fullmatch(text) else None
    return number if number is not None and -(2**63) <= number < 2**63 else None


class Requirement(Fact, frozen=True, omit_defaults=True):
    """A test of one label or attribute."""

    key: _Word
    operator: Operator = "In"
    values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.operator in ("Gt", "Lt") and (
            len(self.values) != 1 or _number(self.values[0]) is None
        ):
            raise ValueError(f"{self.operator} needs one whole number")

    def accepts(self, value: str | None) -> bool:
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
        number, bound = _number(value), int(self.values[0])
        return number is not None and (number > bound if self.operator == "Gt" else number < bound)


Selector = tuple[Requirement, ...]
"""All must hold, so an empty one selects everything."""


def selects(selector: Selector, labels: Mapping[str, str]) -> bool:
    return all(each.accepts(labels.get(each.key)) for each in selector)


class NodeTerm(Fact, frozen=True, omit_defaults=True):
    """The nodes whose attributes and name it accepts."""

    attributes: Selector = ()
    only: tuple[str, ...] | None = None  # node names
    never: tuple[str, ...] = ()


class Taint(Fact, frozen=True, omit_defaults=True):
    """Keeps away the asks that do not tolerate it."""

    key: _Word
    value: str = ""
    effect: TaintEffect = "NoSchedule"

    def __str__(self) -> str:
        return f"{self.key}{'=' if self.value else ''}{self.value}:{self.effect}"


class Toleration(Fact, frozen=True, omit_defaults=True):
    """A field that is left out accepts anything."""

    key: str | None = None
    value: str | None = None
    effect: TaintEffect | None = None


class Port(Fact, frozen=True, omit_defaults=True):
    """A port of the node. Without an address, it is taken on every address."""

    port: Annotated[int, Meta(ge=1, le=65535)]
    protocol: Literal["TCP", "UDP", "SCTP"] = "TCP"
    address: _Word | None = None


class AffinityTerm(Fact, frozen=True, omit_defaults=True):
    """Allocations with certain labels. It looks in its own namespace unless it gives others."""

    topology: _Word  # nodes with one value of this attribute are a domain
    selector: Selector = ()
    namespaces: tuple[str, ...] = ()
    namespace_selector: Selector | None = None


class Spread(Fact, frozen=True, omit_defaults=True):
    """Keeps the selected allocations of its namespace even across domains."""

    topology: _Word
    selector: Selector = ()
    max_skew: _Positive = 1
    min_domains: _Positive = 1
    honor_node_affinity: bool = True  # nodes that the ask does not select are left out
    honor_taints: bool = False  # and so are those with a taint that it does not tolerate


class Volume(Fact, frozen=True, omit_defaults=True):
    """A volume that exists already."""

    name: _Word
    driver: _Word | None = None  # whose attach limit it counts against
    exclusive: bool = False  # it allows one user at a time
    node_terms: tuple[NodeTerm, ...] | None = None  # one must hold


class AskFacts(Fact, frozen=True, omit_defaults=True):
    """What the filters read of an ask or a foreign allocation."""

    namespace: str = ""
    labels: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    ports: tuple[Port, ...] = ()
    volumes: tuple[Volume, ...] = ()
    anti_affinity: tuple[AffinityTerm, ...] = ()
    # The rest matters only until it has a node.
    affinity: tuple[AffinityTerm, ...] = ()
    spread: tuple[Spread, ...] = ()
    node_terms: tuple[NodeTerm, ...] | None = None  # one must hold
    tolerations: tuple[Toleration, ...] = ()
    tolerates_cordon: bool = False  # on its required node
    parked: _Word | None = None  # why it must not be tried

    def __hash__(self) -> int:
        namespace, labels, *others = structs.astuple(self)
        return hash((namespace, frozenset(labels.items()), *others))


class NodeFacts(Fact, frozen=True, omit_defaults=True):
    """What the filters read of a node, beside its attributes."""

    taints: tuple[Taint, ...] = ()
    attach_limits: dict[str, int] = {}  # noqa: RUF012 (the most volumes, by driver)
