"""The parts of a pod's spec that choose nodes. Preferences are ignored."""

from typing import Literal

from msgspec import Raw, field

from hoofprint.domain.facts import AffinityTerm, NodeTerm, Spread, Toleration
from hoofprint.kubernetes.constraints.selectors import (
    NOTHING,
    LabelSelector,
    NodeSelector,
    Rule,
    equal_to,
)

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_Policy = Literal["Honor", "Ignore"]


class PodToleration(Rule, frozen=True):
    key: str = ""
    operator: Literal["", "Equal", "Exists"] = "Equal"
    value: str = ""
    effect: Literal["", "NoSchedule", "NoExecute", "PreferNoSchedule"] = ""
    toleration_seconds: int | None = None

    def toleration(self) -> Toleration | None:
        if self.effect == "PreferNoSchedule":
            return None
        value = None if self.operator == "Exists" else self.value
        return Toleration(self.key or None, value, self.effect or None)


class NodeAffinity(Rule, frozen=True):
    required: NodeSelector | None = field(default=None, name=REQUIRED)
    preferred: tuple[Raw, ...] = field(default=(), name=_PREFERRED)

    def terms(self) -> tuple[NodeTerm, ...] | None:
        return self.required.terms() if self.required else None


class _PodTerm(Rule, frozen=True):
    topology_key: str
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    # The API server has merged these two into the selector.
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()

    def term(self) -> AffinityTerm:
        selector = self.label_selector.selector() if self.label_selector else NOTHING
        scope = self.namespace_selector.selector() if self.namespace_selector else None
        return AffinityTerm(self.topology_key, selector, self.namespaces, scope)


class PodAffinity(Rule, frozen=True):
    required: tuple[_PodTerm, ...] = field(default=(), name=REQUIRED)
    preferred: tuple[Raw, ...] = field(default=(), name=_PREFERRED)

    def terms(self) -> tuple[AffinityTerm, ...]:
        return tuple(each.term() for each in self.required)


class SpreadConstraint(Rule, frozen=True):
    max_skew: int
    topology_key: str
    when_unsatisfiable: Literal["DoNotSchedule", "ScheduleAnyway"]
    label_selector: LabelSelector | None = None
    min_domains: int = 1
    node_affinity_policy: _Policy = "Honor"
    node_taints_policy: _Policy = "Ignore"
    match_label_keys: tuple[str, ...] = ()

    def spread(self, labels: dict[str, str]) -> Spread | None:
        if self.when_unsatisfiable == "ScheduleAnyway":
            return None
        selector = self.label_selector.selector() if self.label_selector else NOTHING
        # API servers merge these into the selector only from 1.34 on.
        keys = (labels.keys() & self.match_label_keys) - {each.key for each in selector}
        return Spread(
            self.topology_key,
            (selector + equal_to({key: labels[key] for key in keys})) or NOTHING,
            self.max_skew,
            self.min_domains,
            honor_node_affinity=self.node_affinity_policy == "Honor",
            honor_taints=self.node_taints_policy == "Honor",
        )
