"""Bringing the log up to a list of the whole cluster, after a time in which nobody watched."""

from collections.abc import Iterator
from enum import IntEnum
from functools import partial

from msgspec.structs import replace

from hoofprint.domain import commands as cmd
from hoofprint.domain.time import SECOND, format_instant
from hoofprint.kubernetes import differences
from hoofprint.kubernetes.differences import Comparison, Step, cluster_of
from hoofprint.kubernetes.inventory import Inventory
from hoofprint.kubernetes.mapping import MappedPod
from hoofprint.projections.state import State


class _Rank(IntEnum):
    """The order within one second, in which room is freed before it is taken."""

    VANISHED = 0
    NODE = 1  # or a namespace
    EARLIER_POD_ENDS = 2
    CREATED = 3
    BOUND = 4
    ENDS = 5


_Dated = tuple[int, _Rank, Comparison]


def steps_across(
    state: State, inventory: Inventory, until: int, first: Comparison, reason: str
) -> list[Step]:
    """For a server that is in contact again: `first`, the gap, and what has changed in it."""
    start = gap_start(state, inventory, until)
    steps = [Step(start, first)]
    if start < until:
        steps.append(report_gap(start, until, reason))
    steps.append(Step(start, partial(differences.compare_config, inventory.config())))
    return steps + catch_up(state, inventory, start, until)


def gap_start(state: State, inventory: Inventory, until: int) -> int:
    """The last contact. An empty log starts with the oldest node or pod."""
    if state.seq:
        return state.at
    born = [n.created for n in inventory.nodes.values()]
    born += [pod.created for pod in inventory.pods.values()]
    return min([until, *filter(None, born)])


def report_gap(start: int, until: int, reason: str) -> Step:
    gap = cmd.parse_command({"op": "gap", "until": format_instant(until), "reason": reason})
    return Step(start, lambda _: iter([gap]))


def tick(at: int) -> Step:
    return Step(at, lambda _: iter([cmd.Tick()]))


def catch_up(state: State, inventory: Inventory, start: int, until: int) -> list[Step]:
    """The differences, in the order of the objects' own stamps, clamped to the gap."""
    dated = [
        (min(max(at, start), until), rank, compare)
        for at, rank, compare in _differences(state, inventory, start, until)
    ]
    dated.sort(key=lambda entry: entry[:2])
    return [Step(at, compare) for at, _, compare in dated]


def _is_new_history(pod: MappedPod, state: State) -> bool:
    """Whether a pod that has ended, and that the log does not hold, was never in it.

    Stamps are cut to whole seconds.
    """
    began = pod.scheduled or pod.created
    return not state.seq or (began + SECOND > state.at and (pod.ended or began) > state.at)


def _differences(state: State, inventory: Inventory, start: int, until: int) -> Iterator[_Dated]:
    cluster = cluster_of(state)
    held = {key: ask.seq for key, ask in cluster.asks.items()}
    held |= {key: foreign.seq for key, foreign in cluster.partition.foreign.items()}
    for key in sorted(held.keys() - inventory.pods.keys(), key=held.__getitem__):
        yield start, _Rank.VANISHED, partial(differences.remove_pod, key, inventory)
    for name in sorted(cluster.nodes.keys() - inventory.nodes.keys()):
        yield start, _Rank.VANISHED, partial(differences.remove_node, name, inventory)
    for name in sorted({*inventory.namespaces, *cluster.peers.namespaces}):
        at = until if name in cluster.peers.namespaces else start
        yield at, _Rank.NODE, partial(differences.compare_namespace, name, inventory)
    for name, node in sorted(inventory.nodes.items()):
        at = until if name in cluster.nodes else node.created
        yield at, _Rank.NODE, partial(differences.compare_node, node, inventory)
    for pod in sorted(inventory.pods.values(), key=lambda pod: (pod.created, pod.name)):
        ask = cluster.asks.get(pod.key)
        if pod.key not in held and pod.result and not _is_new_history(pod, state):
            continue
        if pod.node and pod.node not in inventory.nodes:
            yield start, _Rank.ENDS, partial(differences.compare_pod, pod, inventory)
            continue
        # What the log knows of its size holds until the gap's end: a resize has no stamp.
        before = replace(pod, resources=ask.resources) if ask else pod
        on_new_node = pod.node and pod.node not in cluster.nodes
        node_added = inventory.nodes[pod.node].created if pod.node and on_new_node else 0
        for at, rank, version in _versions(before, start, node_added):
            if inventory.schedules and version.node != pod.node:
                continue  # it would be judged, and perhaps refused, as a pod that still waits
            for step in differences.pod_steps(version, at, inventory):
                yield at, rank, step.compare
        if before != pod and not pod.result:
            yield until, _Rank.ENDS, partial(differences.compare_pod, pod, inventory)


def _versions(
    pod: MappedPod, start: int, node_added: int
) -> Iterator[tuple[int, _Rank, MappedPod]]:
    """The pod as it was at each of its stamps."""
    running = replace(pod, stopped=None, result=None)
    at = max(start, pod.created)
    if pod.node is None or pod.scheduled is not None:
        yield at, _Rank.CREATED, replace(running, node=None)
    if pod.node:
        at = max(at, pod.scheduled or 0, node_added)
        yield at, _Rank.BOUND, running
    ended = max(at, pod.ended or pod.stopped or 0)
    if pod.stopped is not None and not (pod.result and ended < pod.stopped):
        rank = _Rank.EARLIER_POD_ENDS if pod.stopped > at else _Rank.ENDS
        yield max(at, pod.stopped), rank, replace(pod, result=None)
    if pod.result:
        yield ended, _Rank.EARLIER_POD_ENDS if ended > at else _Rank.ENDS, pod
