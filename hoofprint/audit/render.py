"""An audit's findings in words."""

from collections.abc import Iterator
from typing import NamedTuple

from hoofprint.audit.verdicts import Audit, Finding, Intact
from hoofprint.output.text import count, plain


class Claim(NamedTuple):
    name: str
    status: str
    detail: str


def claims(audit: Audit) -> Iterator[Claim]:
    """The three claims, worded for people."""
    yield _claim("Intact", audit.intact, _intact(audit.intact))
    snapshots = audit.consistent.snapshots
    checked = f"; {count(snapshots, 'snapshot')} checked" if snapshots else ""
    yield _claim(
        "Consistent",
        audit.consistent,
        f"every event is legal and the totals match a recount{checked}",
    )
    if audit.redecidable is None:
        yield Claim("Re-decidable", "not checked", "add --redecide")
    else:
        batches = f"{audit.batches:,} {'batch' if audit.batches == 1 else 'batches'}"
        detail = f"{batches} decided again, with the same result"
        yield _claim("Re-decidable", audit.redecidable, detail)


def audit_lines(audit: Audit) -> Iterator[str]:
    rows = list(claims(audit))
    width = max(len(claim.status) for claim in rows)
    for name, status, detail in rows:
        yield f"{name:<12}  {status:<{width}}  {plain(detail)}"
    findings = audit.intact, audit.consistent, audit.redecidable
    if bad := [finding.seq for finding in findings if finding and finding.seq is not None]:
        yield f"The audit FAILED. The first bad event is {min(bad)}."
    else:
        yield f"The audit of {count(audit.seq, 'event')} passed."


def _claim(name: str, finding: Finding, if_it_holds: str) -> Claim:
    if finding.holds:
        return Claim(name, "yes", if_it_holds)
    return Claim(name, "NO", f"event {finding.seq}: {finding.problem}")


def _intact(intact: Intact) -> str:
    if not intact.checkpoints:
        return "the hash chain holds; only --checkpoint shows a cut or a whole rewrite"
    return f"the hash chain holds, and matches the checkpoint at event {intact.checkpoints[-1]}"
