"""What an audit finds."""

from dataclasses import dataclass

from hoofprint.audit.checkpoints import Checkpoint
from hoofprint.output.answers import Answer
from hoofprint.query.provenance import Provenance


@dataclass(frozen=True)
class Verdict:
    """On one claim. If it fails, `seq` is the first bad event."""

    seq: int | None = None
    problem: str | None = None

    @property
    def holds(self) -> bool:
        return self.problem is None


HOLDS = Verdict()


class Finding(Answer, frozen=True):
    """Whether one claim holds. If it does not, `seq` is the first bad event, if one is."""

    holds: bool
    seq: int | None
    problem: str | None


class Intact(Finding, frozen=True):
    checkpoints: tuple[int, ...]  # the events at which one matched
    signed: tuple[int, ...] = ()  # those of them at which a signed one did
    doubted_from: int | None = None  # if one fails: the first event that no other vouches for


class Consistent(Finding, frozen=True):
    snapshots: int  # that equal the replay


class Redecidable(Finding, frozen=True):
    batches: int  # that were decided again, with the same result
    unchecked: tuple[()] = ()  # always empty; older callers read it


class Audit(Answer, frozen=True):
    """`seq` and `hash` are those of the log's last event when the audit began."""

    passed: bool
    seq: int
    hash: str
    intact: Intact
    consistent: Consistent
    redecidable: Redecidable | None  # None unless it was asked for
    provenance: Provenance | None = None  # of the events that passed; None if there are none

    @property
    def head(self) -> Checkpoint:
        return Checkpoint(self.seq, bytes.fromhex(self.hash))

    @property
    def first_bad(self) -> int | None:
        findings = self.intact, self.consistent, self.redecidable
        return min((one.seq for one in findings if one and one.seq is not None), default=None)

    @property
    def batches(self) -> int:
        return self.redecidable.batches if self.redecidable else 0
