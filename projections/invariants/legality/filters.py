"""Whether the filters allow a node. This shares no code with the scheduler's filters."""

from collections import Counter
from collections.abc import Iterable

from hoofprint.domain.constraints import Constraints
from hoofprint.domain.facts import AskFacts, NodeTerm, Spread, Taint, selects
from hoofprint.projections.invariants.legality.rules import Illegal
from hoofprint.projections.nodes import Node
from hoofprint.projections.peers import Peers, affinity_query, spread_query
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask


def require_facts(cluster: Cluster, key: str) -> None:
    if key not in cluster.peers.members:
        raise Illegal(f"{key} came without facts")


def require_suitable(node: Node, ask: Ask, now: int) -> None:
    """The filters that read only the node."""
    facts = ask.constraints.facts
    if now < ask.not_before:
        raise Illegal(f"ask {ask.key} was unbound, and its delay has not passed")
    if ask.required_node not in (None, node.name):
        raise Illegal(f"ask {ask.key} requires node {ask.required_node}, not {node.name}")
    if not node.schedulable and not (ask.required_node and (not facts or facts.tolerates_cordon)):
        raise Illegal(f"node {node.name} is cordoned")
    if ask.constraints.node_selector and (attribute := _unselected(node, ask.constraints)):
        raise Illegal(f"node {node.name} lacks the {attribute} that {ask.key} selects")
    if node.traits.facts.taints and (taint := _repelling_taint(node, facts)):
        raise Illegal(f"ask {ask.key} does not tolerate {taint} on node {node.name}")
    if facts is None:
        return
    if facts.parked:
        raise Illegal(f"ask {ask.key} is parked")
    if not _is_among(node, facts.node_terms):
        raise Illegal(f"node {node.name} is outside the node affinity of {ask.key}")
    for volume in facts.volumes:
        if not _is_among(node, volume.node_terms):
            raise Illegal(f"node {node.name} cannot reach volume {volume.name}")


def _unselected(node: Node, wanted: Constraints) -> str | None:
    pairs = wanted.node_selector
    return next((key for key, values in pairs if node.attributes.get(key) not in values), None)


def _repelling_taint(node: Node, facts: AskFacts | None) -> Taint | None:
    for taint in node.traits.facts.taints:
        for toleration in facts.tolerations if facts else ():
            given = ((name, value) for name, value in toleration if value is not None)
            if all(getattr(taint, name) == value for name, value in given):
                break
        else:
            return taint
    return None


def _is_among(node: Node, terms: Iterable[NodeTerm] | None) -> bool:
    for term in terms or ():
        excluded = node.name in term.never or (term.only is not None and node.name not in term.only)
        if not excluded and selects(term.attributes, node.attributes):
            return True
    return terms is None


def require_peaceful(cluster: Cluster, node: Node, key: str, ignoring: str | None = None) -> None:
    """The filters that read other allocations, for a pending ask that has facts."""
    peers = cluster.peers.without([ignoring] if ignoring else [])
    facts = peers.members[key].facts
    if facts.ports or facts.volumes:
        _require_unshared(peers, node, facts)
    for term in facts.anti_affinity:
        matches = peers.tally(affinity_query(facts.namespace, term)).matches
        if _is_near(cluster, node, term.topology, matches):
            raise Illegal(f"the anti-affinity of {key} keeps it off node {node.name}")
    for tally in peers.tallies_selecting(facts):
        if _is_near(cluster, node, tally.query.terms[0].topology, tally.repellers):
            raise Illegal(f"another allocation's anti-affinity keeps {key} off node {node.name}")
    if facts.affinity and not _has_company(cluster, peers, node, facts):
        raise Illegal(f"node {node.name} does not meet the affinity of {key}")
    for spread in facts.spread:
        if not _is_even(cluster, peers, node, cluster.asks[key].constraints, spread):
            raise Illegal(f"node {node.name} breaks the spread of {key} over {spread.topology}")


def _require_unshared(peers: Peers, node: Node, facts: AskFacts) -> None:
    others = [peers.members[key].facts for key in peers.by_node.get(node.name, ())]
    held = [port for other in others for port in other.ports]
    for port in facts.ports:
        addresses = {h.address for h in held if h.port == port.port and h.protocol == port.protocol}
        if addresses and (port.address is None or addresses & {None, port.address}):
            raise Illegal(f"port {port.port} of node {node.name} is in use")
    attached = {(volume.driver, volume.name) for other in others for volume in other.volumes}
    after = attached | {(volume.driver, volume.name) for volume in facts.volumes}
    counts, limits = Counter(driver for driver, _ in after), node.traits.facts.attach_limits
    for volume in facts.volumes:
        if volume.exclusive and volume.name in peers.by_volume:
            raise Illegal(f"volume {volume.name} allows one user, and has one")
        driver, is_new = volume.driver, (volume.driver, volume.name) not in attached
        if is_new and driver in limits and counts[driver] > limits[driver]:
            raise Illegal(f"it takes node {node.name} over its attach limit for {driver}")


def _is_near(cluster: Cluster, node: Node, topology: str, hosts: Iterable[str]) -> bool:
    domain, nodes = node.attributes.get(topology), cluster.nodes
    return domain is not None and domain in [
        nodes[n].traits.attributes.get(topology) for n in hosts
    ]


def _has_company(cluster: Cluster, peers: Peers, node: Node, facts: AskFacts) -> bool:
    topologies = {term.topology for term in facts.affinity}
    if not topologies <= node.attributes.keys():
        return False
    query = affinity_query(facts.namespace, *facts.affinity)
    hosts = [cluster.nodes[name].attributes for name in peers.tally(query).matches]
    if all(topologies.isdisjoint(host) for host in hosts):
        return peers.selects(query, facts)
    return all(any(host.get(t) == node.attributes[t] for host in hosts) for t in topologies)


def _is_even(
    cluster: Cluster, peers: Peers, node: Node, wanted: Constraints, spread: Spread
) -> bool:
    facts = wanted.facts
    assert facts
    topologies = {each.topology for each in facts.spread}
    if spread.topology not in node.attributes:
        return False
    query = spread_query(facts.namespace, spread)
    matches = peers.tally(query).matches
    selective = spread.honor_node_affinity and (
        wanted.node_selector or facts.node_terms is not None
    )
    counts: dict[str, int] = {}
    for other in cluster.nodes.values():
        attributes = other.traits.attributes
        left_out = (
            not attributes.keys() >= topologies
            or (
                selective and (_unselected(other, wanted) or not _is_among(other, facts.node_terms))
            )
            or (spread.honor_taints and _repelling_taint(other, facts))
        )
        if not left_out:
            domain = attributes[spread.topology]
            counts[domain] = counts.get(domain, 0) + len(matches.get(other.name, ()))
    smallest = 0 if len(counts) < spread.min_domains else min(counts.values())
    after = counts.get(node.attributes[spread.topology], 0) + peers.selects(query, facts)
    return after - smallest <= spread.max_skew
