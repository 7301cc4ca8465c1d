"""Keeps a history on the nodes that a user has named."""

from collections.abc import Iterator, Sequence

from hoofprint.projections.state import Cluster
from hoofprint.testing.choices import Choices
from hoofprint.testing.parts import Command


def on_own_nodes(
    commands: list[Command], nodes: Sequence[Command], choices: Choices, cluster: Cluster
) -> Iterator[Command]:
    """They are cordoned, removed and added again, but never resized, and no others appear."""
    missing = [node for node in nodes if node["node"] not in cluster.nodes]
    labels = sorted(
        {pair for node in nodes for pair in (node.get("attributes") or {}).items()}, key=str
    )
    for command in commands:
        if command["op"] == "add_node":
            yield from missing[:1]
        elif "node_selector" in command and labels:
            yield command | {"node_selector": dict([choices.pick(labels)])}
        elif command["op"] != "update_node" or "resources" not in command:
            yield command
