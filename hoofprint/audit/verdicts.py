"""What an audit finds."""

from dataclasses import dataclass
from typing import NamedTuple

from hoofprint.eventstore import Head


@dataclass(frozen=True)
class Verdict:
    """On one claim. If it fails, `seq` is the first bad event."""

    seq: int | None = None
    problem: str | None = None

    @property
    def holds(self) -> bool:
        return self.problem is None


HOLDS = Verdict()


class Unchecked(NamedTuple):
    """The batches that one older version of the rules decided."""

    rules: int
    batches: int
    first: int
    last: int


@dataclass(frozen=True)
class Audit:
    head: Head  # the end of the log when the audit began
    intact: Verdict
    consistent: Verdict
    redecidable: Verdict | None  # None unless it was asked for
    checkpoints: tuple[int, ...]  # the events at which one matched
    snapshots: int  # that equal the replay
    batches: int  # that were decided again, with the same result
    unchecked: tuple[Unchecked, ...]

    @property
    def passed(self) -> bool:
        return all(v.holds for v in (self.intact, self.consistent, self.redecidable or HOLDS))
