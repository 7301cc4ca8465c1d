"""Hypothesis strategies and a state machine, to check an invariant against a queues.yaml.

They need the `testing` extra. See docs/python.md.
"""

from hoofprint.testing.machine import ClusterMachine
from hoofprint.testing.strategies import configurations, histories

__all__ = ["ClusterMachine", "configurations", "histories"]
