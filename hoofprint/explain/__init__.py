"""Why something waits, or what became of it. See docs/explain.md."""
