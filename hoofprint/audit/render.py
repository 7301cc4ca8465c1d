"""An audit's findings, as JSON and in words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hoofprint.audit.verdicts import Audit, Verdict
from hoofprint.output.text import count, plain


class Claim(NamedTuple):
    name: str
    status: str
    detail: str


def audit_document(audit: Audit) -> dict[str, Any]:
    redecided = {"batches": audit.batches, "unchecked": [u._asdict() for u in audit.unchecked]}
    return {
        "passed": audit.passed,
        "seq": audit.head.seq,
        "hash": audit.head.hash.hex(),
        "intact": _verdict(audit.intact) | {"checkpoints": list(audit.checkpoints)},
        "consistent": _verdict(audit.consistent) | {"snapshots": audit.snapshots},
        "redecidable": audit.redecidable and _verdict(audit.redecidable) | redecided,
    }


def _verdict(verdict: Verdict) -> dict[str, Any]:
    return {"holds": verdict.holds, "seq": verdict.seq, "problem": verdict.problem}


def claims(audit: Audit) -> Iterator[Claim]:
    """The three claims, worded for people."""
    yield _claim("Intact", audit.intact, _intact(audit))
    snapshots = f"; {count(audit.snapshots, 'snapshot')} checked" if audit.snapshots else ""
    yield _claim(
        "Consistent", audit.consistent, f"every event is legal and the books balance{snapshots}"
    )
    if audit.redecidable is None:
        yield Claim("Re-decidable", "not checked", "add --redecide")
    elif audit.unchecked and audit.redecidable.holds:
        skipped = (
            f"NOT CHECKED: {_batches(u.batches)} of rules version {u.rules}, "
            f"between events {u.first} and {u.last}"
            for u in audit.unchecked
        )
        yield Claim("Re-decidable", "in part", "; ".join([_redecided(audit), *skipped]))
    else:
        yield _claim("Re-decidable", audit.redecidable, _redecided(audit))


def audit_lines(audit: Audit) -> Iterator[str]:
    rows = list(claims(audit))
    width = max(len(claim.status) for claim in rows)
    for name, status, detail in rows:
        yield f"{name:<12}  {status:<{width}}  {plain(detail)}"
    verdicts = audit.intact, audit.consistent, audit.redecidable
    if bad := [verdict.seq for verdict in verdicts if verdict and verdict.seq is not None]:
        yield f"The audit FAILED. The first bad event is {min(bad)}."
    else:
        caveat = ", but not every batch could be decided again" if audit.unchecked else ""
        yield f"The audit of {count(audit.head.seq, 'event')} passed{caveat}."


def _claim(name: str, verdict: Verdict, if_it_holds: str) -> Claim:
    if verdict.holds:
        return Claim(name, "yes", if_it_holds)
    return Claim(name, "NO", f"event {verdict.seq}: {verdict.problem}")


def _intact(audit: Audit) -> str:
    if not audit.checkpoints:
        return "the hash chain holds; only --checkpoint shows a cut or a whole rewrite"
    return f"the hash chain holds, and matches the checkpoint at event {audit.checkpoints[-1]}"


def _redecided(audit: Audit) -> str:
    return f"{_batches(audit.batches)} decided again, with the same result"


def _batches(number: int) -> str:
    return f"{number:,} {'batch' if number == 1 else 'batches'}"
