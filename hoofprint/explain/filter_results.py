"""The nodes, counted by why each one does not take an ask."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hoofprint.domain.resources import Resources, fits
from hoofprint.output.text import some
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.filters import FILTERS, Filter, first_failure, passes
from hoofprint.scheduler.neighbours import Neighbours
from hoofprint.scheduler.preemption.victims import lacking

Verdict = str
VERDICTS: dict[Verdict, str] = {
    **{each.verdict: each.failing for each in FILTERS if each.alone},
    "too_small": "too small even when empty",
    "cordoned": "cordoned",
    **{each.verdict: each.failing for each in FILTERS if not each.alone},
    "no_room": "too full",
    "reserved": "reserved for another ask",
    "fits": "able to take it",
}
"""A node has the first that applies."""


class FilterResults(NamedTuple):
    nodes: dict[Verdict, list[Node]]
    with_room: dict[Verdict, list[Node]]  # those that would have room for the ask
    behind: dict[Verdict, list[str]]  # the taints, volumes and allocations behind a verdict

    @property
    def none_suitable(self) -> bool:
        """No node would take the ask even if it were empty."""
        passing = (each.verdict for each in FILTERS if not each.alone)  # as the peers may change
        return self.nodes.keys().isdisjoint(("no_room", "reserved", "fits", *passing))

    @property
    def last_filter(self) -> Filter | None:
        """If no node passes every filter, the one that stopped the nodes that came furthest."""
        failed = [each for each in FILTERS if each.verdict in self.nodes]
        return failed[-1] if failed and len(failed) == len(self.nodes) else None

    def naming(self, failed: Filter, sentence: str) -> str:
        """The sentence about a filter, with what is behind it."""
        names = self.behind.get(failed.verdict)
        return f"{sentence}: {some(names, most=3)}" if names else sentence


class Shortage(NamedTuple):
    types: dict[str, int]  # on how many nodes each falls short
    nearest: Node  # the one that lacks least
    room: Resources  # what that one has of the ask's types


class NodeJudge:
    """The verdicts on nodes for one ask."""

    def __init__(self, cluster: Cluster, ask: Ask) -> None:
        self._ask = ask
        self.neighbours = Neighbours(cluster, ask, own_placeholder(cluster, ask))
        self.peers_matter = ask.constraints.facts is not None and self.neighbours.matter

    def failure(self, node: Node) -> Filter | None:
        if not self.peers_matter and passes(node, self._ask):  # much the quicker test
            return None
        return first_failure(node, self.neighbours)

    def verdict(self, node: Node) -> tuple[Verdict, bool]:
        """Also whether it would have room for the ask."""
        ask = self._ask
        verdict = _verdict(node, ask, self.failure(node))
        usable = verdict == "cordoned" or _is_usable(node, ask)
        return verdict, usable and fits(ask.resources, node.available)


def filter_nodes(cluster: Cluster, ask: Ask, among: Iterable[Node] | None = None) -> FilterResults:
    results, judge = FilterResults({}, {}, {}), NodeJudge(cluster, ask)
    for node in cluster.nodes.values() if among is None else among:
        verdict, has_room = judge.verdict(node)
        results.nodes.setdefault(verdict, []).append(node)
        if has_room:
            results.with_room.setdefault(verdict, []).append(node)
    for each in FILTERS:
        nodes = results.with_room.get(each.verdict) or results.nodes.get(each.verdict)
        if nodes and (names := _behind(cluster, each, nodes, judge.neighbours)):
            results.behind[each.verdict] = names
    return results


def own_placeholder(cluster: Cluster, ask: Ask) -> list[str]:
    """The one that a swap would ignore first."""
    if ask.placeholder or not ask.task_group or not ask.constraints.facts:
        return []
    others = (cluster.asks[key] for key in cluster.apps[ask.app].asks)
    held = (o for o in others if o.placeholder and o.task_group == ask.task_group and o.node)
    return [key for _, key in sorted((o.seq, o.key) for o in held if not o.releasing)[:1]]


def _behind(
    cluster: Cluster, failed: Filter, nodes: Iterable[Node], neighbours: Neighbours
) -> list[str]:
    def name_of(key: str) -> str:
        return (cluster.asks.get(key) or cluster.partition.foreign[key]).name or key

    if (find := failed.behind or failed.in_the_way) is None:
        return []
    found = {name for node in nodes for name in find(node, neighbours)}
    return sorted(found if failed.behind else map(name_of, found))


def _is_usable(node: Node, ask: Ask) -> bool:
    return node.schedulable or node.name == ask.required_node


def _verdict(node: Node, ask: Ask, failed: Filter | None) -> Verdict:
    if failed and failed.alone:
        return failed.verdict
    if not fits(ask.resources, node.capacity):
        return "too_small"
    if not _is_usable(node, ask):
        return "cordoned"
    if failed:
        return failed.verdict
    if not fits(ask.resources, node.available):
        return "no_room"
    # An ask that requires a node displaces or shares any reservation there.
    shut_out = node.reservations and ask.key not in node.reservations and not ask.required_node
    return "reserved" if shut_out else "fits"


def node_codes(results: FilterResults, ask: Ask) -> Iterator[str]:
    """None while some node would take the ask: the other nodes are then not in its way."""
    if "fits" in results.nodes:
        return
    if ask.parked:
        yield "parked"
        return
    if ask.required_node and not results.nodes:
        yield "required_node"
    last_filter = results.last_filter
    for each in FILTERS:
        if each.verdict in results.with_room or each is last_filter:
            yield each.code
    if "reserved" in results.with_room:
        yield "nodes_reserved"
    if results.with_room.keys() <= {"cordoned"}:
        yield "no_node_fits"
    if "cordoned" in results.with_room or ("cordoned" in results.nodes and results.none_suitable):
        yield "nodes_cordoned"


def shortage(results: FilterResults, ask: Ask) -> Shortage | None:
    """Among the nodes that are too full or, without any, those that are too small."""
    full = "no_room" in results.nodes
    nodes = results.nodes.get("no_room" if full else "too_small")
    if not nodes:
        return None

    def room(node: Node) -> Resources:
        return node.available if full else node.capacity

    def lack(node: Node) -> tuple[float, str]:
        shares = (1 - room(node).get(kind, 0) / n for kind, n in ask.resources.items())
        return sum(max(0, share) for share in shares), node.name

    types = Counter(kind for node in nodes for kind in lacking(ask.resources, room(node)))
    nearest = min(nodes, key=lack)
    left = {kind: room(nearest).get(kind, 0) for kind in ask.resources}
    return Shortage(dict(sorted(types.items())), nearest, left)
