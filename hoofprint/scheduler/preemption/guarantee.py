"""Planning a preemption between queues."""

from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

from hoofprint.domain.resources import Resources, add
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.preemption.candidates import Candidate, Candidates, Donor, Usage, in_order
from hoofprint.scheduler.preemption.planner import (
    Clearance,
    Planner,
    Refusal,
    affords,
)
from hoofprint.scheduler.preemption.victims import settled_room, unmarked_usage

Failure = Literal[
    "no_guarantee",
    "over_guarantee",
    "no_candidates",
    "no_node",
    "no_headroom",
    "no_victims",
]


class Plan(NamedTuple):
    node: str
    victims: list[Ask]


class Rehearsal(NamedTuple):
    outcome: Plan | Failure
    refused: dict[str, Refusal]  # by the candidate's key
    closed_nodes: list[str]  # they could hold the ask, but are reserved for another


class VictimSearch:
    """The questions of an attempt that concern the whole cluster. The cache has a quicker one."""

    def has_candidates(self, planner: Planner) -> bool:
        return any(planner.candidates)

    def cheapest_node(self, planner: Planner) -> Clearance | None:
        return planner.cheapest_of(planner.cluster.nodes)

    def candidates_in_order(self, planner: Planner) -> Iterator[Candidate]:
        yield from in_order(planner.candidates)

    def candidates_key(self, cluster: Cluster, ask: Ask) -> Hashable:
        """In one state, asks with the same key have the same candidates, on the same terms."""
        return Candidates(cluster, ask).outlook


FULL_SEARCH = VictimSearch()


def plan_preemption(
    cluster: Cluster, ask: Ask, now: int, search: VictimSearch = FULL_SEARCH
) -> Plan | Failure:
    """What an attempt would do now, or why it would fail."""
    if exceeds_own_guarantee(cluster, ask):  # as most attempts do
        return "over_guarantee"
    return _plan(Planner(cluster, ask, now), search)


def exceeds_own_guarantee(cluster: Cluster, ask: Ask) -> bool:
    leaf = cluster.queues[cluster.apps[ask.app].queue]
    return not affords(leaf, ask.resources, unmarked_usage(leaf))


def rehearse_preemption(cluster: Cluster, ask: Ask, now: int) -> Rehearsal:
    """As `plan_preemption`, with the candidates and nodes that it passed over."""
    planner = Planner(cluster, ask, now)
    return Rehearsal(_plan(planner, FULL_SEARCH), planner.refused, planner.closed_nodes)


def _plan(planner: Planner, search: VictimSearch) -> Plan | Failure:
    if not planner.guarantors:
        return "no_guarantee"
    if not planner.is_within_budget():
        return "over_guarantee"
    if not search.has_candidates(planner):
        return "no_candidates"
    if (cheapest := search.cheapest_node(planner)) is None:
        return "no_node"
    _, node, victims = cheapest
    pool = planner.candidates.on(node) if victims else search.candidates_in_order(planner)
    more = planner.restore_headroom(victims, pool)
    if more is None:
        return "no_headroom"
    victims += more
    if more and not planner.suits_peers(node, victims):  # it needs one of them beside it
        return "no_headroom"
    return Plan(node.name, [victim.ask for victim in victims]) if victims else "no_victims"


def most_room(cluster: Cluster, ask: Ask) -> list[Resources]:
    """The most that the ask's candidates could leave on each node. Empty if it has none."""
    shares: dict[tuple[str | None, str], tuple[Donor, list[Resources]]] = {}
    for victim, donor in Candidates(cluster, ask):
        shares.setdefault((victim.node, donor.path), (donor, []))[1].append(victim.resources)
    freed: dict[str | None, Resources] = {}
    for (name, _), (donor, amounts) in shares.items():
        freed[name] = add(freed.get(name, {}), donor.most_spared(Usage(cluster), amounts))
    nodes = cluster.nodes.values() if freed else ()
    rooms = (add(settled_room(cluster, node), freed.get(node.name, {})) for node in nodes)
    return list({frozenset(room.items()): room for room in rooms}.values())
