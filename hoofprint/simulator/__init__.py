"""A virtual resource manager that drives the real scheduler, and the traces that it reads."""
