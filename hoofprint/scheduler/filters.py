"""Which nodes can take an ask."""

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from hoofprint.domain.constraints import UNCONSTRAINED, Constraints
from hoofprint.domain.resources import fits
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.neighbours import Neighbours
from hoofprint.scheduler.node_affinity import matches_selector, meets_a_term, untolerated

if TYPE_CHECKING:
    from hoofprint.scheduler.preemption.guarantee import VictimSearch

_Names = Callable[[Node, Neighbours], Iterable[str]]


class Filter(NamedTuple):
    """One test of a node, and what `explain` says when nodes fail it."""

    code: str  # of the reason
    passes: Callable[[Node, Neighbours], bool]
    verdict: str  # on such a node, in JSON
    failing: str  # the same in words
    cause: Callable[[Constraints], str]  # the words before "rules out 3 nodes"
    none_left: Callable[[Constraints], str]  # the sentence for when no node passes
    alone: Callable[[Node, Constraints], bool] | None = None  # the test, if no peer matters to it
    behind: _Names | None = None  # the taints, volumes or drivers for which a node fails
    in_the_way: _Names | None = None  # the keys of the allocations for which it does


def _node_filter(
    code: str,
    test: Callable[[Node, Constraints], bool],
    failing: str,
    cause: str | Callable[[Constraints], str],
    *,
    none_left: Callable[[Constraints], str] | None = None,
    verdict: str | None = None,
    behind: _Names | None = None,
) -> Filter:
    words = (lambda _: cause) if isinstance(cause, str) else cause
    return Filter(
        code,
        lambda node, neighbours: test(node, neighbours.wanted),
        verdict or code,
        failing,
        words,
        none_left or (lambda c: f"{words(c)} leaves it no node"),
        alone=test,
        behind=behind,
    )


def _peer_filter(
    code: str,
    failing: str,
    cause: str,
    in_the_way: Callable[[Neighbours, Node], Iterable[str]] | None,
    test: Callable[[Neighbours, Node], bool] | None = None,
    behind: _Names | None = None,
) -> Filter:
    """Without a `test`, a node passes if nothing is in the way."""

    def keys(node: Node, neighbours: Neighbours) -> Iterable[str]:
        return in_the_way(neighbours, node) if in_the_way else ()

    def passes(node: Node, neighbours: Neighbours) -> bool:
        return test(neighbours, node) if test else not any(keys(node, neighbours))

    none_left = f"{cause} leaves it no node"
    return Filter(
        code, passes, code, failing, lambda _: cause, lambda _: none_left, None, behind, keys
    )


def _parked(wanted: Constraints) -> str:
    return f"it is parked: {wanted.facts and wanted.facts.parked}"


def _may_ignore_cordon(node: Node, wanted: Constraints) -> bool:
    """Only an ask that requires a node is ever tried on a cordoned one."""
    facts = wanted.facts
    return node.schedulable or not wanted.required_node or not facts or facts.tolerates_cordon


def _out_of_reach(node: Node, wanted: Constraints) -> list[str]:
    volumes = wanted.facts.volumes if wanted.facts else ()
    return [volume.name for volume in volumes if not meets_a_term(node, volume.node_terms)]


FILTERS = (
    _node_filter(
        "parked",
        lambda _, wanted: not (wanted.facts and wanted.facts.parked),
        "not tried",
        _parked,
        none_left=_parked,
    ),
    _node_filter(
        "required_node",
        lambda node, wanted: wanted.required_node in (None, node.name),
        "not the required node",
        lambda c: f"it requires node {c.required_node}, which",
        none_left=lambda c: f"it requires node {c.required_node}, and there is no such node",
        verdict="not_required",
    ),
    _node_filter(
        "node_selector",
        matches_selector,
        "not matching the selector",
        lambda c: f"its selector {c.selector_text}",
        none_left=lambda c: (
            f"its selector {c.selector_text} does not match {c.required_node or 'any node'}"
        ),
        verdict="selector",
    ),
    _node_filter(
        "node_affinity",
        lambda node, wanted: not wanted.facts or meets_a_term(node, wanted.facts.node_terms),
        "not matching the node affinity",
        "its node affinity",
    ),
    _node_filter(
        "cordon", _may_ignore_cordon, "required but cordoned", "a cordon that it does not tolerate"
    ),
    _node_filter(
        "taint",
        lambda node, wanted: not (node.traits.facts.taints and untolerated(node, wanted)),
        "tainted",
        "a taint that it does not tolerate",
        behind=lambda node, neighbours: map(str, untolerated(node, neighbours.wanted)),
    ),
    _node_filter(
        "volume_affinity",
        lambda node, wanted: not _out_of_reach(node, wanted),
        "out of a volume's reach",
        "the node affinity of a volume",
        behind=lambda node, neighbours: _out_of_reach(node, neighbours.wanted),
    ),
    _peer_filter("host_port", "using its port", "a host port in use", Neighbours.port_holders),
    _peer_filter(
        "volume_in_use",
        "barred by a volume in use",
        "a volume that allows one user",
        lambda neighbours, _: neighbours.exclusive_users(),
    ),
    _peer_filter(
        "attach_limit",
        "at an attach limit",
        "a limit on attached volumes",
        Neighbours.attachers,
        test=lambda neighbours, node: not any(neighbours.drivers_at_limit(node)),
        behind=lambda node, neighbours: neighbours.drivers_at_limit(node),
    ),
    _peer_filter(
        "affinity", "away from what it must be near", "its affinity", None, Neighbours.has_affinity
    ),
    _peer_filter(
        "anti_affinity",
        "near what it avoids",
        "its anti-affinity",
        Neighbours.avoided,
        Neighbours.avoids_none,
    ),
    _peer_filter(
        "others_anti_affinity",
        "near what avoids it",
        "another allocation's anti-affinity",
        Neighbours.repellers,
        Neighbours.is_welcome,
    ),
    _peer_filter(
        "spread",
        "outside its spread",
        "its topology spread",
        Neighbours.crowding,
        Neighbours.keeps_spread,
    ),
)
"""In the order in which they are tried and explained."""

_NODE_TESTS = tuple(each.alone for each in FILTERS if each.alone)
_SHARING = "host_port", "volume_in_use", "attach_limit"
_SHARING_TESTS = tuple(each.passes for each in FILTERS if each.code in _SHARING)
_DOMAIN_TESTS = tuple(each.passes for each in FILTERS if not (each.alone or each.code in _SHARING))
# An ask without facts can fail no others.
_PLAIN_TESTS = tuple(
    each.alone for each in FILTERS if each.alone and each.code in ("required_node", "node_selector")
)


def first_failure(node: Node, neighbours: Neighbours) -> Filter | None:
    """Of all the filters. For an allocation, it tells whether the node would still be chosen."""
    for each in FILTERS:
        if not each.passes(node, neighbours):
            return each
    return None


def passes(node: Node, ask: Ask) -> bool:
    """Whether the filters that read only the node allow it. `peer_test` has the others."""
    wanted, tainted = ask.constraints, node.traits.facts.taints
    if wanted is UNCONSTRAINED:
        return not tainted
    for test in _NODE_TESTS if wanted.facts or tainted else _PLAIN_TESTS:
        if not test(node, wanted):
            return False
    return True


def node_key(wanted: Constraints) -> Hashable:
    """Asks with the same one get the same answer from `passes`."""
    if (facts := wanted.facts) is None:
        return wanted
    volumes = tuple(each.node_terms for each in facts.volumes if each.node_terms is not None)
    own = facts.parked, facts.node_terms, facts.tolerations, facts.tolerates_cordon, volumes
    return wanted.required_node, wanted.node_selector, own


class PeerTest(NamedTuple):
    """The filters that read other allocations, for one ask."""

    neighbours: Neighbours

    def __call__(self, node: Node) -> bool:
        return self.suits_domain(node) and self.can_share(node)

    def suits_domain(self, node: Node) -> bool:
        """This is the same for all asks with one `Neighbours.domain_key`."""
        return all(test(node, self.neighbours) for test in _DOMAIN_TESTS)

    def can_share(self, node: Node) -> bool:
        return all(test(node, self.neighbours) for test in _SHARING_TESTS)


def peer_test(cluster: Cluster, ask: Ask, ignoring: Iterable[str] = ()) -> PeerTest | None:
    """None if other allocations rule out no node."""
    if ask.constraints.facts is None:
        return None
    neighbours = Neighbours(cluster, ask, ignoring)
    return PeerTest(neighbours) if neighbours.matter else None


Shape = tuple[tuple[tuple[str, int], ...], Constraints]


def shape_of(ask: Ask) -> Shape:
    """Asks of one shape fit the same nodes."""
    return tuple(ask.resources.items()), ask.constraints


def is_open(node: Node) -> bool:
    return node.schedulable and not node.reservations


def has_room_for(node: Node, ask: Ask) -> bool:
    return fits(ask.resources, node.available) and passes(node, ask)


def could_hold(node: Node, ask: Ask) -> bool:
    """Whether it would have room if it were empty."""
    return fits(ask.resources, node.capacity) and passes(node, ask)


class NodeSearch(Protocol):
    """The open nodes, in node order. A node must also pass `suits_peers`, from `peer_test`."""

    @property
    def victims(self) -> "VictimSearch":
        """For an ask that must preempt."""

    def first_fit(self, ask: Ask, suits_peers: PeerTest | None) -> Node | None:
        """The first that `has_room_for` the ask."""

    def least_spare(self, ask: Ask, suits_peers: PeerTest | None) -> Node | None:
        """The one to reserve: of those that `could_hold` the ask, the first by `spare_rank`."""
