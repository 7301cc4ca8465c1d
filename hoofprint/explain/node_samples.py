"""A few nodes that give an ask the same reasons as all of them would, though not their counts."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from hoofprint.domain.events import Event
from hoofprint.domain.resources import Resources, fits
from hoofprint.explain.filter_results import NodeJudge, own_placeholder
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.filters import Shape, shape_of


class ExtremeNodes:
    """For many asks in one cluster.

    The reasons only ask whether some node of a kind has room, or is large enough, or too small.
    So of each kind it keeps the nodes that no other exceeds, and the smallest.
    """

    def __init__(self) -> None:
        self._samples: dict[Hashable, list[Node]] = {}

    def __call__(self, cluster: Cluster, ask: Ask) -> list[Node]:
        key = ask.constraints, tuple(own_placeholder(cluster, ask))
        if key not in self._samples:
            judge, kinds = NodeJudge(cluster, ask), defaultdict(list)
            for node in cluster.nodes.values():
                failed = judge.failure(node)
                kind = failed and failed.code, node.schedulable, bool(node.reservations)
                kinds[kind].append(node)
            self._samples[key] = [node for kind in kinds.values() for node in _extremes(kind)]
        reserved = [cluster.nodes[ask.reservation.node]] if ask.reservation else []
        return self._samples[key] + reserved


def _extremes(nodes: list[Node]) -> Iterable[Node]:
    if len(nodes) < 4:
        return nodes
    sizes = list({tuple(node.capacity.items()): node for node in nodes}.values())
    types = {kind for node in sizes for kind in node.capacity}
    smallest = [min(sizes, key=lambda node: node.capacity.get(kind, 0)) for kind in sorted(types)]
    largest = _unsurpassed(sizes, lambda node: node.capacity)
    roomiest = _unsurpassed(nodes, lambda node: node.available)
    return {node.name: node for node in (*smallest, *largest, *roomiest)}.values()


def _unsurpassed(nodes: list[Node], amount: Callable[[Node], Resources]) -> list[Node]:
    kept: list[Node] = []
    for node in sorted(nodes, key=lambda node: (-sum(amount(node).values()), node.name)):
        if not any(fits(amount(node), amount(other)) for other in reversed(kept)):
            kept.append(node)
    return kept


class _Sorted:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.seen: int | None = None  # how many of the touched nodes
        self.kinds: defaultdict[Hashable, dict[str, None]] = defaultdict(dict)


class TrackedNodes:
    """For a few asks while a log is replayed: a node is judged again only if an event names it."""

    def __init__(self) -> None:
        self._touched: list[str] = []
        self._by_ask: dict[str, _Sorted] = {}

    def notice(self, event: Event) -> None:
        if self._by_ask:
            for field in ("node", "placeholder_node"):
                if name := getattr(event, field, None):
                    self._touched.append(name)

    def __call__(self, cluster: Cluster, ask: Ask) -> Iterable[Node]:
        judge, nodes = NodeJudge(cluster, ask), cluster.nodes
        if judge.peers_matter:
            return nodes.values()
        known = self._by_ask.get(ask.key)
        if known is None or known.shape != shape_of(ask):
            known = self._by_ask[ask.key] = _Sorted(shape_of(ask))
        for name in nodes if known.seen is None else set(self._touched[known.seen :]):
            for names in known.kinds.values():
                names.pop(name, None)
            if node := nodes.get(name):
                known.kinds[judge.verdict(node)][name] = None
        known.seen = len(self._touched)
        return [nodes[next(reversed(names))] for names in known.kinds.values() if names]
