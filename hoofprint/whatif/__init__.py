"""Recorded demand under other settings or nodes. See docs/whatif.md."""
