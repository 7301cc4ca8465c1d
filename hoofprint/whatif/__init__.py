"""Recorded demand under other settings or nodes. See docs/simulation.md."""
