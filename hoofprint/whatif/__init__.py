"""Recorded demand under another configuration. See docs/simulation.md."""
