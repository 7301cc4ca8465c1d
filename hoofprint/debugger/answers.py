"""What the debugger's own commands answer."""

from datetime import datetime

from hoofprint.output.answers import Answer
from hoofprint.output.events import ShownEvent


class Value(Answer, frozen=True):
    """Amounts are in base units, and null where they are unlimited."""

    expression: str
    value: bool | int | str | None


class Watch(Answer, frozen=True):
    number: int
    expression: str
    value: bool | int | str | None


class Position(Answer, frozen=True):
    seq: int
    at: datetime
    event: ShownEvent | None
    breakpoints: list[int]  # those that stopped the move
    watches: list[Watch]


class NewBreakpoint(Answer, frozen=True):
    number: int
    breakpoint: str


class Points(Answer, frozen=True):
    breakpoints: dict[int, str]
    watches: dict[int, str]


class Mistake(Answer, frozen=True):
    error: str
