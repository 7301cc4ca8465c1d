"""The nodes of a simulation, and how a job is laid out on them."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import MILLI, VCORE
from hoofprint.domain.resources import Resources, canonical, fits
from hoofprint.projections.nodes import Node
from hoofprint.traces import NodeSpec
from hoofprint.traces.nodes import MAX_NODES

Selector = dict[str, list[str]] | None
_Amounts = tuple[tuple[str, int], ...]
_Wanted = tuple[tuple[str, tuple[str, ...]], ...]


def pool(size: Resources) -> list[NodeSpec]:
    return [NodeSpec("pool", size, {})]


def equal_nodes(size: Resources, cores: int) -> list[NodeSpec]:
    """The last has the cores that are left. Other types follow the cores, rounded up."""
    if not (total := size.get(VCORE)):
        raise InputError("--node-cores needs a trace whose jobs ask for cores")
    firsts = range(0, total, cores * MILLI)
    if (number := -(-total // (cores * MILLI))) > MAX_NODES:
        raise InputError(f"that makes {number:,} nodes, more than the limit of {MAX_NODES:,}")
    nodes = []
    for index, first in enumerate(firsts, start=1):
        share = min(cores * MILLI, total - first)
        resources = {kind: -(-amount * share // total) for kind, amount in size.items()}
        nodes.append(NodeSpec(f"node-{index:0{len(str(number))}}", resources, {}))
    return nodes


class Machine:
    """What the nodes could hold if they were empty."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._nodes = sorted(nodes, key=lambda node: node.name)
        self._sizes = lru_cache(maxsize=256)(self._matching_sizes)

    def has_match(self, selector: Selector) -> bool:
        return bool(self._sizes(_frozen(selector)))

    def holds(self, resources: Resources, selector: Selector) -> bool:
        """Whether one node does."""
        return any(fits(resources, size) for size, _ in self._sizes(_frozen(selector)))

    def split(self, resources: Resources, selector: Selector) -> list[Resources] | None:
        """The fewest parts that fit a node each, largest first. They add up exactly."""
        sizes = self._sizes(_frozen(selector))
        whole_cores = -(-resources.get(VCORE, 0) // MILLI)
        return _split(resources, whole_cores, sizes) or _split(
            resources, max(resources.values()), sizes
        )

    def _matching_sizes(self, wanted: _Wanted) -> list[tuple[Resources, int]]:
        """Each capacity, and how many nodes have it."""
        sizes = Counter[_Amounts](
            tuple(sorted(node.capacity.items()))
            for node in self._nodes
            if all(node.attributes.get(attribute) in values for attribute, values in wanted)
        )
        return [(dict(size), number) for size, number in sizes.items()]


def _frozen(selector: Selector) -> _Wanted:
    return tuple((name, tuple(values)) for name, values in selector.items()) if selector else ()


def _split(
    resources: Resources, slices: int, sizes: list[tuple[Resources, int]]
) -> list[Resources] | None:
    """Cut the job into equal slices, and give each node as many as it holds."""
    rooms = [
        (min(size.get(kind, 0) * slices // amount for kind, amount in resources.items()), number)
        for size, number in sizes
    ]
    if sum(room * number for room, number in rooms) < slices:
        return None
    parts, given = [], 0
    for room, number in sorted(rooms, reverse=True):
        for _ in range(number):
            if given == slices:
                break
            before, given = given, min(slices, given + room)
            part = {k: n * given // slices - n * before // slices for k, n in resources.items()}
            parts.append(canonical(part))
    return parts
