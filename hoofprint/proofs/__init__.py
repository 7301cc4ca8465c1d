"""Signed checkpoints and inclusion proofs. See docs/proofs.md."""
