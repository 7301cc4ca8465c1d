"""Proving that a log is intact, consistent and re-decidable. See docs/audit.md."""

from hoofprint.history.audit.auditing import audit
from hoofprint.history.audit.verdicts import Audit, Verdict

__all__ = ["Audit", "Verdict", "audit"]
