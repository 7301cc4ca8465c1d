"""Proving that a log is intact, consistent and re-decidable. See docs/audit.md."""
