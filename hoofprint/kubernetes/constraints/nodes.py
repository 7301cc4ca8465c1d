"""A node's taints and attach limits."""

from msgspec import json

from hoofprint.domain.facts import NodeFacts, Taint
from hoofprint.kubernetes.constraints.selectors import Json, Part


class _Taint(Part, frozen=True):
    key: str
    effect: str
    value: str = ""


class _NodeSpec(Part, frozen=True):
    taints: tuple[_Taint, ...] = ()


class _Node(Part, frozen=True):
    spec: _NodeSpec = _NodeSpec()


class _Allocatable(Part, frozen=True):
    count: int | None = None


class _Driver(Part, frozen=True):
    name: str
    allocatable: _Allocatable = _Allocatable()


class _CsiNodeSpec(Part, frozen=True):
    drivers: tuple[_Driver, ...] | None = None


class _CsiNode(Part, frozen=True):
    spec: _CsiNodeSpec = _CsiNodeSpec()


def node_facts(node: Json, csi_node: Json | None = None) -> NodeFacts:
    """The `facts` of `add_node` and `update_node`. `csi_node` is the CSINode of the same name."""
    taints = tuple(
        Taint(taint.key, taint.value, "NoExecute" if taint.effect == "NoExecute" else "NoSchedule")
        for taint in json.decode(node, type=_Node).spec.taints
        if taint.effect != "PreferNoSchedule"
    )
    return NodeFacts(taints, attach_limits(csi_node) if csi_node else {})


def attach_limits(csi_node: Json) -> dict[str, int]:
    drivers = json.decode(csi_node, type=_CsiNode).spec.drivers or ()
    return {d.name: d.allocatable.count for d in drivers if d.allocatable.count is not None}
