"""How an ask gets room, and how it ends."""

from typing import Literal

from hoofprint.domain.events.base import AskEvent
from hoofprint.domain.lifecycle import ReleaseReason

ReservationEnd = Literal[
    "allocated",
    "swapped",
    "ask_ended",
    "node_removed",
    "node_cordoned",
    "node_too_small",
    "node_required",
    "timed_out",
    "displaced",
    "moved",
    "filtered",
]


class AskAllocated(AskEvent, frozen=True, kw_only=True):
    type: Literal["ask_allocated"] = "ask_allocated"
    node: str
    recovered: bool  # reported as running there, rather than decided


class AskWithdrawn(AskEvent, frozen=True, kw_only=True):
    """A pending ask ended."""

    type: Literal["ask_withdrawn"] = "ask_withdrawn"
    reason: ReleaseReason
    announce: bool  # whether the resource manager is told


class ReleaseDemanded(AskEvent, frozen=True, kw_only=True):
    """A placeholder must go, with reason TIMEOUT. It stays charged until that is confirmed."""

    type: Literal["release_demanded"] = "release_demanded"
    node: str
    why: Literal["placeholder_timeout", "application_completing", "too_small"]


class AllocationReleased(AskEvent, frozen=True, kw_only=True):
    type: Literal["allocation_released"] = "allocation_released"
    node: str
    reason: Literal[ReleaseReason, "UNBOUND"]
    victim: bool  # it had been marked for preemption
    announce: bool

    @property
    def ends_ask(self) -> bool:
        """Otherwise the ask is pending again, and may be allocated a second time."""
        return self.reason != "UNBOUND"


class NodeReserved(AskEvent, frozen=True, kw_only=True):
    type: Literal["node_reserved"] = "node_reserved"
    node: str


class ReservationEnded(AskEvent, frozen=True, kw_only=True):
    type: Literal["reservation_ended"] = "reservation_ended"
    node: str
    why: ReservationEnd
