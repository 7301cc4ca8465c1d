"""Which waiting asks a change among their peers may help, on a node that has not changed."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from hoofprint.domain import events as ev
from hoofprint.domain.constraints import Constraints
from hoofprint.projections.peers import (
    Peers,
    Query,
    attracting_queries,
    queries_of,
    repelling_queries,
)
from hoofprint.projections.workload import Ask

_MOST_COMPARED = 8  # beyond this many changes, trying again is cheaper than comparing


class PeerChanges:
    def __init__(self, peers: Peers) -> None:
        self.peers = peers  # as last seen

    def take(self, peers: Peers, events: Iterable[ev.Event]) -> Callable[[Ask], bool] | None:
        """A test for the asks that these events may have helped. None if they helped none."""
        before, self.peers = self.peers, peers
        if not peers.members:
            return None
        keys: set[str] = set()
        nodes_changed = False
        for event in events:
            keys.update((getattr(event, "key", ""), getattr(event, "placeholder_key", "")))
            if isinstance(event, ev.NodeUpdated):
                if event.attributes is not None or event.facts:  # its peers may change domains
                    return _has_facts
            elif isinstance(event, ev.NodeAdded | ev.NodeRemoved):
                nodes_changed = True
        pairs = [(before.members.get(key), peers.members.get(key)) for key in keys]
        left = [old.facts for old, new in pairs if old and old.node and old != new]
        came = [new.facts for old, new in pairs if new and new.node and old != new]
        if peers.namespaces is not before.namespaces or len(left) + len(came) > _MOST_COMPARED:
            return _has_facts
        if not (left or came or nodes_changed):
            return None

        relieved = {tally.query for other in left for tally in peers.tallies_selecting(other)}
        joined = {tally.query for other in came for tally in peers.tallies_selecting(other)}
        repelled = [query for other in left for query in repelling_queries(other)]
        frees_ports = any(other.ports for other in left)
        moves_volumes = any(other.volumes for other in left + came)  # a node may have it attached

        def may_help(ask: Ask) -> bool:
            if (facts := ask.constraints.facts) is None:
                return False
            own, attracting = _queries(ask.constraints)
            return (
                bool(nodes_changed and facts.spread)
                or bool((frees_ports and facts.ports) or (moves_volumes and facts.volumes))
                or not (relieved.isdisjoint(own) and joined.isdisjoint(attracting))
                or any(peers.selects(query, facts) for query in repelled)
            )

        return may_help


def _has_facts(ask: Ask) -> bool:
    return ask.constraints.facts is not None


@lru_cache(maxsize=4096)
def _queries(wanted: Constraints) -> tuple[list[Query], list[Query]]:
    assert wanted.facts
    return queries_of(wanted.facts), attracting_queries(wanted.facts)
