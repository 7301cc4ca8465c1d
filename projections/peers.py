"""The asks and foreign allocations that have facts: where they are, and which terms select them.

Each term that a live ask uses has a tally, which changes as allocations come and go. So neither a
filter nor this reducer looks at every allocation.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from immutables import Map
from msgspec import json
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.facts import AffinityTerm, AskFacts, Spread, selects
from hoofprint.projections.reducer import EMPTY, Names, Record, Reducer

Index = Map[str, Names]
_ANY_LABEL = ""
_NAMESPACE = ""  # as the key of a label, which no selector can name


class Peer(Record, frozen=True):
    facts: AskFacts
    node: str | None = None  # from the start of a swap on
    leaving: bool = False  # it is stopping, or is a placeholder in a swap


class Query(Record, frozen=True, cache_hash=True):
    """The peers that match every term. The terms name their namespaces."""

    terms: tuple[AffinityTerm, ...]
    skips_leaving: bool = False


class Tally(Record, frozen=True):
    query: Query
    anchors: tuple[str, ...]  # each match has one of these labels
    users: int = 0
    matches: Index = EMPTY  # by node
    repellers: Index = EMPTY  # by node: those that have the query as an anti-affinity


class Peers(Record, frozen=True):
    members: Map[str, Peer] = EMPTY
    namespaces: Map[str, dict[str, str]] = EMPTY  # their labels
    by_node: Index = EMPTY  # these three hold the members that have a node
    by_label: Index = EMPTY
    by_volume: Index = EMPTY
    tallies: Map[str, Tally] = EMPTY
    by_anchor: Index = EMPTY  # the tallies' names

    def tally(self, query: Query) -> Tally:
        return self.tallies[_name_of(query)]

    def selects(self, query: Query, facts: AskFacts) -> bool:
        for term in query.terms:
            in_scope = facts.namespace in term.namespaces or (
                term.namespace_selector is not None
                and selects(term.namespace_selector, self.namespaces.get(facts.namespace, {}))
            )
            if not (in_scope and selects(term.selector, facts.labels)):
                return False
        return True

    def tallies_selecting(self, facts: AskFacts) -> Iterator[Tally]:
        """In no particular order."""
        for label in _labels_of(facts):
            for name in self.by_anchor.get(label, ()):
                if self.selects((tally := self.tallies[name]).query, facts):
                    yield tally

    def without(self, keys: Iterable[str]) -> "Peers":
        """As if these had left their nodes."""
        peers = self
        for key in keys:
            peers = _move(peers, key, None)
        return peers


def affinity_query(namespace: str, *terms: AffinityTerm) -> Query:
    def scoped(term: AffinityTerm) -> AffinityTerm:
        is_scoped = term.namespaces or term.namespace_selector is not None
        return term if is_scoped else replace(term, namespaces=(namespace,))

    return Query(tuple(map(scoped, terms)))


def spread_query(namespace: str, spread: Spread) -> Query:
    term = AffinityTerm(spread.topology, spread.selector, (namespace,))
    return Query((term,), skips_leaving=True)


def repelling_queries(facts: AskFacts) -> list[Query]:
    return [affinity_query(facts.namespace, term) for term in facts.anti_affinity]


def attracting_queries(facts: AskFacts) -> list[Query]:
    """Those for which one more match may open a node."""
    queries = [spread_query(facts.namespace, spread) for spread in facts.spread]
    return (
        [*queries, affinity_query(facts.namespace, *facts.affinity)] if facts.affinity else queries
    )


def queries_of(facts: AskFacts) -> list[Query]:
    return repelling_queries(facts) + attracting_queries(facts)


@lru_cache(maxsize=4096)
def _name_of(query: Query) -> str:
    return json.encode(query).decode()


def _label(key: str, value: str) -> str:
    return f"{key}\0{value}"


def _labels_of(facts: AskFacts) -> list[str]:
    own = (_label(*pair) for pair in facts.labels.items())
    return [_ANY_LABEL, _label(_NAMESPACE, facts.namespace), *own]


def _rarest_labels(query: Query, index: Index) -> tuple[str, ...]:
    """Labels of which each match has one, chosen to have few entries in the index."""
    wanted = [(r.key, r.values) for t in query.terms for r in t.selector if r.operator == "In"]
    wanted += [(_NAMESPACE, t.namespaces) for t in query.terms if t.namespace_selector is None]
    options = (tuple(_label(key, value) for value in values) for key, values in wanted)
    return min(
        options,
        key=lambda option: sum(len(index.get(label, ())) for label in option),
        default=(_ANY_LABEL,),
    )


def _file(index: Index, headings: Iterable[str], name: str, present: bool) -> Index:
    for heading in headings:
        names = index.get(heading, EMPTY)
        if present != (name in names):
            names = names.set(name, None) if present else names.delete(name)
            index = index.set(heading, names) if names else index.delete(heading)
    return index


def _counted(peers: Peers, tally: Tally) -> Tally:
    query, matches = tally.query, EMPTY
    for label in _rarest_labels(query, peers.by_label):
        for key in peers.by_label.get(label, ()):
            peer = peers.members[key]
            assert peer.node is not None
            if not (peer.leaving and query.skips_leaving) and peers.selects(query, peer.facts):
                matches = _file(matches, [peer.node], key, True)
    return replace(tally, matches=matches)


def _use(peers: Peers, facts: AskFacts, change: int) -> Peers:
    """A tally lives as long as a member has its query."""
    tallies, by_anchor = peers.tallies, peers.by_anchor
    for query in queries_of(facts):
        name = _name_of(query)
        tally = tallies.get(name) or _counted(peers, Tally(query, _rarest_labels(query, by_anchor)))
        users = tally.users + change
        tallies = tallies.set(name, replace(tally, users=users)) if users else tallies.delete(name)
        by_anchor = _file(by_anchor, tally.anchors, name, users > 0)
    return replace(peers, tallies=tallies, by_anchor=by_anchor)


def _index(peers: Peers, key: str, peer: Peer, present: bool) -> Peers:
    if peer.node is None:
        return peers
    facts, node, tallies = peer.facts, [peer.node], peers.tallies
    for tally in peers.tallies_selecting(facts):
        if not (peer.leaving and tally.query.skips_leaving):
            matches = _file(tally.matches, node, key, present)
            tallies = tallies.set(_name_of(tally.query), replace(tally, matches=matches))
    for name in map(_name_of, repelling_queries(facts)):
        repellers = _file(tallies[name].repellers, node, key, present)
        tallies = tallies.set(name, replace(tallies[name], repellers=repellers))
    return replace(
        peers,
        tallies=tallies,
        by_node=_file(peers.by_node, node, key, present),
        by_label=_file(peers.by_label, _labels_of(facts), key, present),
        by_volume=_file(peers.by_volume, (each.name for each in facts.volumes), key, present),
    )


def _put(peers: Peers, key: str, new: Peer | None) -> Peers:
    """Every change of a member goes through here. None removes it."""
    old = peers.members.get(key)
    same_facts = old and new and old.facts is new.facts
    if old:
        peers = _index(peers, key, old, False)
    if new and not same_facts:
        peers = _use(peers, new.facts, 1)
    if old and not same_facts:
        peers = _use(peers, old.facts, -1)
    if new is None:
        return replace(peers, members=peers.members.delete(key))
    return _index(replace(peers, members=peers.members.set(key, new)), key, new, True)


def _move(peers: Peers, key: str, node: str | None) -> Peers:
    peer = peers.members.get(key)
    return _put(peers, key, Peer(peer.facts, node)) if peer else peers


def _leave(peers: Peers, key: str) -> Peers:
    peer = peers.members.get(key)
    return _put(peers, key, replace(peer, leaving=True)) if peer and peer.node else peers


reducer = Reducer(Peers())


@reducer.on(ev.AskAdded, ev.AskAmended, ev.ForeignAmended)
def _described(peers: Peers, event: ev.AskAdded | ev.AskAmended | ev.ForeignAmended) -> Peers:
    if event.facts is None:
        return peers
    known = peers.members.get(event.key)
    return _put(peers, event.key, replace(known, facts=event.facts) if known else Peer(event.facts))


@reducer.on(ev.ForeignAllocated)
def _foreign_allocated(peers: Peers, event: ev.ForeignAllocated) -> Peers:
    if event.facts is None:
        return peers
    known = peers.members.get(event.key)
    return _put(peers, event.key, Peer(event.facts, event.node, bool(known and known.leaving)))


@reducer.on(ev.AskAllocated, ev.SwapCompleted)
def _allocated(peers: Peers, event: ev.AskAllocated | ev.SwapCompleted) -> Peers:
    return _move(peers, event.key, event.node) if peers.members else peers


@reducer.on(ev.SwapStarted)
def _swap_started(peers: Peers, event: ev.SwapStarted) -> Peers:
    if not peers.members:
        return peers
    return _move(_leave(peers, event.placeholder_key), event.key, event.node)


@reducer.on(ev.SwapUndone)
def _swap_undone(peers: Peers, event: ev.SwapUndone) -> Peers:
    return _move(peers, event.key, None)


@reducer.on(ev.StopReported)
def _stop_reported(peers: Peers, event: ev.StopReported) -> Peers:
    return _leave(peers, event.key)


@reducer.on(ev.AskWithdrawn, ev.ForeignReleased)
def _ended(peers: Peers, event: ev.AskWithdrawn | ev.ForeignReleased) -> Peers:
    return _put(peers, event.key, None) if event.key in peers.members else peers


@reducer.on(ev.AllocationReleased)
def _released(peers: Peers, event: ev.AllocationReleased) -> Peers:
    if event.key not in peers.members:
        return peers
    return _put(peers, event.key, None) if event.ends_ask else _move(peers, event.key, None)


@reducer.on(ev.NamespaceLabelled)
def _labelled(peers: Peers, event: ev.NamespaceLabelled) -> Peers:
    name, known = event.namespace, peers.namespaces
    if event.labels == known.get(name, {}):
        return peers
    peers = replace(
        peers, namespaces=known.set(name, event.labels) if event.labels else known.delete(name)
    )
    tallies = peers.tallies
    for name, tally in peers.tallies.items():
        if any(term.namespace_selector for term in tally.query.terms):
            tallies = tallies.set(name, _counted(peers, tally))
    return replace(peers, tallies=tallies)
