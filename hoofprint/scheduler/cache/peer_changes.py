"""Which waiting asks a change among their peers may help, on a node that has not changed."""

from collections.abc import Callable, Iterable

from hoofprint.domain import events as ev
from hoofprint.domain.facts import AskFacts
from hoofprint.projections.peers import Peers, attracting_queries, queries_of, repelling_queries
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

        def may_help(ask: Ask) -> bool:
            facts = ask.constraints.facts
            return facts is not None and (
                bool(nodes_changed and facts.spread)
                or any(_may_have_blocked(peers, other, facts) for other in left)
                or any(facts.volumes and other.volumes for other in came)  # attached already
                or any(peers.selects(q, other) for q in attracting_queries(facts) for other in came)
            )

        return may_help


def _has_facts(ask: Ask) -> bool:
    return ask.constraints.facts is not None


def _may_have_blocked(peers: Peers, other: AskFacts, facts: AskFacts) -> bool:
    return (
        bool((facts.ports and other.ports) or (facts.volumes and other.volumes))
        or any(peers.selects(query, other) for query in queries_of(facts))
        or any(peers.selects(query, facts) for query in repelling_queries(other))
    )
