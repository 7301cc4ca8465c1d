"""What each of the three passes tries. Entries sort in the order of the tries within a leaf."""

from typing import Literal

from msgspec import Struct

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


class AskProfile(Struct, frozen=True, gc=False):
    """All that the normal pass looks at in an ask."""

    shape: Shape
    may_reserve: bool
    attempt_due: bool
    has_preempted: bool
