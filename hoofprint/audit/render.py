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
        if _is_observed(audit):
            detail = f"{batches} derived again from the reports, with the same result"
        yield _claim("Re-decidable", audit.redecidable, detail)


def audit_lines(audit: Audit) -> Iterator[str]:
    rows = list(claims(audit))
    width = max(len(claim.status) for claim in rows)
    for name, status, detail in rows:
        yield f"{name:<12}  {status:<{width}}  {plain(detail)}"
    if audit.provenance:
        yield from map(plain, audit.provenance.caveats())
    if _is_observed(audit):
        yield (
            "Nodes were observed, not decided: the audit checks the record and its totals, "
            "not the other scheduler's choices or limits."
        )
    if audit.first_bad is not None:
        yield f"The audit FAILED. The first bad event is {audit.first_bad}."
    elif not audit.passed:
        yield "The audit FAILED."
    else:
        yield f"The audit of {count(audit.seq, 'event')} passed."


def _is_observed(audit: Audit) -> bool:
    return audit.provenance is not None and audit.provenance.history == "observed"


def _claim(name: str, finding: Finding, if_it_holds: str) -> Claim:
    if finding.holds:
        return Claim(name, "yes", if_it_holds)
    where = "" if finding.seq is None else f"event {finding.seq}: "
    return Claim(name, "NO", f"{where}{finding.problem}")


def _intact(intact: Intact) -> str:
    if not intact.checkpoints:
        return "the hash chain holds; only --checkpoint shows a cut or a whole rewrite"
    *earlier, last = intact.checkpoints
    kind = "signed checkpoint" if last in intact.signed else "checkpoint"
    more = f" and {count(len(earlier), 'earlier one')}" if earlier else ""
    return f"the hash chain holds, and matches the {kind} at event {last}{more}"
