"""A virtual resource manager that drives the real scheduler. See docs/simulation.md."""
