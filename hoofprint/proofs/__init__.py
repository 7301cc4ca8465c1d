"""Signed checkpoints and inclusion proofs. See docs/audit.md."""
