"""The nodes of a recorded cluster, and a job's share of each."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from hoofprint.domain.quantities import MILLI, VCORE
from hoofprint.domain.resources import Resources, add, canonical, total_of
from hoofprint.traces.history import History
from hoofprint.traces.model import NodeSpec, Run
from hoofprint.traces.ranges import node_names

POOL = "pool"


def shares_of(run: Run) -> list[tuple[str, Resources]]:
    """A trace gives only a job's total. The shares are as even as whole cores allow."""
    total = run.job.resources
    nodes = node_names(run.node_list) if run.node_list else (POOL,) * run.nodes_wanted
    if len(nodes) == 1:
        return [(nodes[0], total)]
    shares: list[Resources] = [{} for _ in nodes]
    for kind, amount in total.items():
        unit = MILLI if kind == VCORE and not amount % MILLI else 1
        each, more = divmod(amount // unit, len(nodes))
        for index, share in enumerate(shares):
            if part := (each + (index < more)) * unit:
                share[kind] = part
    return [(node, share) for node, share in zip(nodes, shares, strict=True) if share]


def stated_nodes(history: History, listed: list[NodeSpec] | None) -> dict[str, NodeSpec]:
    """Where the trace names no nodes, placing its jobs on listed ones would invent facts."""
    if listed and history.reading.names_nodes:
        return {node.name: node for node in listed}
    size = total_of(node.resources for node in listed) if listed else history.reading.stated_machine
    return {POOL: NodeSpec(POOL, size, {})} if size else {}


def peaks(history: History) -> dict[str, Resources]:
    """The most of each type that each node held at once."""
    used: dict[str, Resources] = defaultdict(dict)
    peak: dict[str, Resources] = defaultdict(dict)
    for sign, shares in _starts_and_ends(history):
        for node, share in shares:
            now = used[node] = add(used[node], share, sign)
            if sign > 0:
                peak[node] = largest(peak[node], now)
    return peak


def largest(one: Resources, other: Resources) -> Resources:
    return canonical({kind: max(one.get(kind, 0), other.get(kind, 0)) for kind in one | other})


def _starts_and_ends(history: History) -> Iterator[tuple[int, list[tuple[str, Resources]]]]:
    ends: list[tuple[int, int, list[tuple[str, Resources]]]] = []
    for number, run in enumerate(history.in_start_order()):
        start = run.job.recorded_start
        while ends and ends[0][0] <= start:
            yield -1, heapq.heappop(ends)[-1]
        yield 1, (shares := shares_of(run))
        end = history.end + 1 if run.phase == "running" else start + run.job.run_time
        heapq.heappush(ends, (end, number, shares))
