"""Changes to what the filters read, and decisions that could not be carried out."""

from typing import Literal

from hoofprint.domain.events.base import AskEvent, AskRecord, PartitionRecord
from hoofprint.domain.facts import AskFacts


class NamespaceLabelled(PartitionRecord, frozen=True, kw_only=True):
    type: Literal["namespace_labelled"] = "namespace_labelled"
    namespace: str
    labels: dict[str, str]


class ForeignAmended(PartitionRecord, frozen=True, kw_only=True):
    type: Literal["foreign_amended"] = "foreign_amended"
    key: str
    facts: AskFacts


class UnbindRequested(AskRecord, frozen=True, kw_only=True):
    """`allocation_released` follows, with the reason UNBOUND."""

    type: Literal["unbind_requested"] = "unbind_requested"
    node: str
    reason: str
    not_before: int  # the earliest time of its next try


class VictimSpared(AskRecord, frozen=True, kw_only=True):
    """Its mark is taken back, and it is no victim before `until`."""

    type: Literal["victim_spared"] = "victim_spared"
    node: str
    duration: int | None  # as asked for
    until: int
    reason: str
    preemptor_key: str | None  # the ask that may preempt again, if it still waits


class SpareEnded(AskEvent, frozen=True, kw_only=True):
    type: Literal["spare_ended"] = "spare_ended"
    node: str
