"""Workload traces and node lists, read into one shape whatever their format."""

from hoofprint.traces.model import Job, NodeSpec, Skip
from hoofprint.traces.nodes import read_nodes
from hoofprint.traces.trace import Trace, open_trace

__all__ = ["Job", "NodeSpec", "Skip", "Trace", "open_trace", "read_nodes"]
