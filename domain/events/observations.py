"""Records of what another scheduler, or a lost connection, did."""

from typing import Literal

from hoofprint.domain.events.base import AskRecord, GlobalRecord, PartitionRecord
from hoofprint.domain.facts import AskFacts
from hoofprint.domain.lifecycle import Mode, StopCause


class ModeSet(GlobalRecord, frozen=True, kw_only=True):
    type: Literal["mode_set"] = "mode_set"
    mode: Mode
    source: str | None
    cluster: str | None


class GapReported(GlobalRecord, frozen=True, kw_only=True):
    """History is missing from `at` to `until`. Events in between are reconstructed."""

    type: Literal["gap_reported"] = "gap_reported"
    until: int
    reason: str


class StopReported(PartitionRecord, frozen=True, kw_only=True):
    """`victim_marked` follows if this is the first word of a live allocation's preemption."""

    type: Literal["stop_reported"] = "stop_reported"
    key: str
    stop_cause: StopCause
    preemptor_key: str | None


class AskAmended(AskRecord, frozen=True, kw_only=True):
    """A field that is None stays as it was."""

    type: Literal["ask_amended"] = "ask_amended"
    message: str | None = None
    facts: AskFacts | None = None
