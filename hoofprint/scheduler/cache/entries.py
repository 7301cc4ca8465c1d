"""What each of the three passes tries. Entries sort in the order of the tries within a leaf."""

from typing import Literal

from msgspec import Struct

from hoofprint.domain.resources import Resources
from hoofprint.scheduler.filters import Shape
from hoofprint.scheduler.ordering import AskRank, Rank

FIRST_ASK = AskRank(-(2**63), 0, "")
"""Stands for whichever ask of an application is first, so its entry stays put as asks leave."""

Attempt = Literal[0, 1, 2]
TIME_OUT: Attempt = 0
OWN_NODE: Attempt = 1
OTHER_NODES: Attempt = 2


class QueueEntry(Struct, frozen=True, order=True, gc=False):
    """The base of the three kinds of entry."""


class ReservationEntry(QueueEntry, frozen=True):
    app_seq: int
    elsewhere: bool  # an application tries all its reserved nodes before any other node
    reservation_seq: int
    attempt: Attempt
    key: str


class SwapEntry(QueueEntry, frozen=True):
    app_rank: Rank
    app: str


class AskEntry(QueueEntry, frozen=True):
    app_rank: Rank
    ask_rank: AskRank
    app: str


class AskProfile(Struct, frozen=True, gc=False, cache_hash=True):
    """All that the normal pass looks at in an ask."""

    shape: Shape
    may_reserve: bool
    attempt_due: bool
    has_preempted: bool


class LeastNeed(Struct, frozen=True, gc=False):
    """What each of some asks needs at least. If the cluster lacks that, all of them fail."""

    amount: Resources
    may_reserve: bool

    @classmethod
    def of(cls, demand: object) -> "LeastNeed | None":
        """None if the ask may act without an open node: by preempting, requiring or backing off."""
        if not isinstance(demand, AskProfile) or demand.attempt_due:
            return None
        amounts, constraints = demand.shape
        return None if constraints.required_node else cls(dict(amounts), demand.may_reserve)

    def __and__(self, other: "LeastNeed") -> "LeastNeed":
        amount = {kind: min(n, other.amount.get(kind, 0)) for kind, n in self.amount.items()}
        return LeastNeed(
            {k: n for k, n in amount.items() if n}, self.may_reserve or other.may_reserve
        )
