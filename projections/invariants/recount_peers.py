"""The peers' indexes and tallies against a plain recount."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from hoofprint.projections.peers import Index, Query, queries_of, repelling_queries
from hoofprint.projections.state import Cluster


def _pairs(index: Index) -> set[tuple[str, str]]:
    return {(heading, key) for heading, keys in index.items() for key in keys}


def peer_miscounts(cluster: Cluster) -> Iterator[str]:
    peers, foreign = cluster.peers, cluster.partition.foreign
    known = {key: (peer.facts, peer.node) for key, peer in peers.members.items()}
    due = {
        a.key: (a.constraints.facts, a.node) for a in cluster.asks.values() if a.constraints.facts
    }
    due |= {key: (known[key][0], foreign[key].node) for key in known if key in foreign}
    if known != due:
        yield "peers: their facts or nodes are not those of the asks and foreign allocations"
    placed = [(peer.node, key, peer) for key, peer in peers.members.items() if peer.node]
    volumes = {(volume.name, key) for _, key, peer in placed for volume in peer.facts.volumes}
    if (
        _pairs(peers.by_node) != {(n, key) for n, key, _ in placed}
        or _pairs(peers.by_volume) != volumes
    ):
        yield "peers: an index differs from a recount"
    users = Counter(query for peer in peers.members.values() for query in queries_of(peer.facts))
    if {tally.query: tally.users for tally in peers.tallies.values()} != users:
        yield "peers: the tallies are not those of the terms in use"
    # Not the reducer's index, so that a fault there shows.
    labelled: dict[tuple[str, str], list[int]] = defaultdict(list)
    repellers: dict[Query, set[tuple[str, str]]] = defaultdict(set)
    for position, (node, key, peer) in enumerate(placed):
        for label in peer.facts.labels.items():
            labelled[label].append(position)
        for query in repelling_queries(peer.facts):
            repellers[query].add((node, key))
    for name, tally in peers.tallies.items():
        query = tally.query
        pools = [
            [labelled[each.key, value] for value in each.values]
            for each in query.terms[0].selector
            if each.operator == "In"
        ]
        pool = min(pools, key=lambda lists: sum(map(len, lists)), default=[range(len(placed))])
        matches = {
            (node, key)
            for node, key, peer in (placed[position] for part in pool for position in part)
            if peers.selects(query, peer.facts) and not (peer.leaving and query.skips_leaving)
        }
        if _pairs(tally.matches) != matches or _pairs(tally.repellers) != repellers[query]:
            yield f"peers: the tally of {name} differs from a recount"
