"""Planning a preemption between queues."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from hoofprint.domain.resources import Resources, add, fits, total_of, within
from hoofprint.domain.settings import lineage
from hoofprint.domain.time import HOUR, SECOND
from hoofprint.projections.nodes import Node
from hoofprint.projections.queues import Queue, Queues
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.filters import could_hold
from hoofprint.scheduler.preemption.candidates import Candidate, Candidates, Usage, in_order
from hoofprint.scheduler.preemption.victims import Conflicts, lacking, settled_room

STALE_AFTER = 2 * HOUR + 2 * SECOND
_ONE_PLAIN_VICTIM = False, False, False, 1  # as the cost of a node

Failure = Literal[
    "no_guarantee",
    "over_guarantee",
    "no_candidates",
    "no_node",
    "no_headroom",
    "no_victims",
]
Refusal = Literal["exceeds_surplus", "exceeds_budget"]
"""Why a candidate that would have helped was not taken."""


class Plan(NamedTuple):
    node: str
    victims: list[Ask]


class Rehearsal(NamedTuple):
    outcome: Plan | Failure
    refused: dict[str, Refusal]  # by the candidate's key
    closed_nodes: list[str]  # they could hold the ask, but are reserved for another


def guarantors(queues: Queues, leaf: str) -> list[Queue]:
    """The queues whose guarantees make up the leaf's budget."""
    if queues[leaf].settings.guaranteed:
        return [queues[leaf]]
    return [queue for path in lineage(leaf) if (queue := queues[path]).settings.guaranteed]


def plan_preemption(cluster: Cluster, ask: Ask, now: int) -> Plan | Failure:
    """What an attempt would do now, or why it would fail."""
    return _Planner(cluster, ask, now).plan()


def most_room(cluster: Cluster, ask: Ask) -> list[Resources]:
    """The room of each node if all the ask's candidates left it. Empty if it has no candidate."""
    leaf = cluster.apps[ask.app].queue
    freed: dict[str | None, Resources] = {}
    for victim, _ in Candidates(cluster, Usage.settled(cluster), ask, leaf):
        freed[victim.node] = add(freed.get(victim.node, {}), victim.resources)
    nodes = cluster.nodes.values() if freed else ()
    rooms = (add(settled_room(cluster, node), freed.get(node.name, {})) for node in nodes)
    return list({frozenset(room.items()): room for room in rooms}.values())


def rehearse_preemption(cluster: Cluster, ask: Ask, now: int) -> Rehearsal:
    """As `plan_preemption`, with the candidates and nodes that it passed over."""
    planner = _Planner(cluster, ask, now)
    return Rehearsal(planner.plan(), planner.refused, planner.closed_nodes)


class _Planner:
    def __init__(self, cluster: Cluster, ask: Ask, now: int) -> None:
        self.cluster, self.ask, self.now = cluster, ask, now
        self.leaf = cluster.apps[ask.app].queue
        self.guarantors = guarantors(cluster.queues, self.leaf)
        self.refused: dict[str, Refusal] = {}
        self.closed_nodes: list[str] = []

    def plan(self) -> Plan | Failure:
        if not self.guarantors:
            return "no_guarantee"
        own_budget = self.guarantors[0].path == self.leaf
        # Most attempts fail here, before the held quota is added.
        if own_budget and not self._affords(self.ask, Usage(self.cluster.queues, {})):
            return "over_guarantee"
        usage = Usage.settled(self.cluster)
        candidates = Candidates(self.cluster, usage, self.ask, self.leaf)
        if not self._affords(self.ask, usage if own_budget else _without(usage, candidates)):
            return "over_guarantee"
        if not any(candidates):
            return "no_candidates"
        choice = self._choose_node(usage, candidates)
        if choice is None:
            return "no_node"
        node, victims = choice
        taken = {victim.ask.key for victim in victims}
        pool = candidates.on(node) if victims else in_order(candidates)
        rest = [candidate for candidate in pool if candidate.ask.key not in taken]
        more = self._restore_headroom(_without(usage, victims), rest)
        if more is None:
            return "no_headroom"
        victims += more
        if more and not self._conflicts(node, victims).cleared:  # it needs one of them beside it
            return "no_headroom"
        return Plan(node.name, [victim.ask for victim in victims]) if victims else "no_victims"

    def _affords(self, ask: Ask, usage: Usage, charged: Resources | None = None) -> bool:
        return all(
            within(
                ask.resources,
                queue.settings.guaranteed or {},
                add(usage[queue.path], charged or {}),
            )
            for queue in self.guarantors
        )

    def _scan(
        self,
        usage: Usage,
        candidates: Iterable[Candidate],
        lacks: Callable[[Usage, Resources, Candidate | None], set[str]],
        taken: Iterable[Candidate] = (),
    ) -> list[Candidate] | None:
        """Take candidates until nothing `lacks`; None if they run out first."""
        victims = list(taken)
        freed = total_of(victim.ask.resources for victim in victims)
        for candidate in candidates:
            if not lacks(usage, freed, None):
                break
            amount = candidate.ask.resources
            if lacks(usage, freed, candidate).isdisjoint(amount):
                continue
            if after := self._take(candidate, usage, freed):
                victims.append(candidate)
                usage, freed = after, add(freed, amount)
        return None if lacks(usage, freed, None) else victims

    def _take(self, candidate: Candidate, usage: Usage, freed: Resources) -> Usage | None:
        """The usage without the candidate, unless it must be refused."""
        amount = candidate.ask.resources
        if not candidate.donor.can_spare(usage, amount, self.ask.resources):
            self.refused[candidate.ask.key] = "exceeds_surplus"
            return None
        after = usage.plus(candidate.donor.path, amount, -1)
        if not self._affords(candidate.ask, after, charged=freed):
            self.refused[candidate.ask.key] = "exceeds_budget"
            return None
        return after

    def _choose_node(
        self, usage: Usage, candidates: Candidates
    ) -> tuple[Node, list[Candidate]] | None:
        nodes, asks = self.cluster.nodes, self.cluster.asks
        emptying = {asks[key].node for key in self.cluster.workload.unconfirmed}
        best, least = None, None
        for name in sorted(nodes):
            node = nodes[name]
            # Only a node that needs no victim can beat an earlier one that needs one plain victim.
            beaten = least == _ONE_PLAIN_VICTIM and not (
                name in emptying or fits(self.ask.resources, node.available)
            )
            if beaten or not self._is_eligible(node):
                continue
            on_node = candidates.on(node)
            if (victims := self._clear(node, usage, on_node)) is not None:
                opted_out = any(not victim.ask.allow_preempt_self for victim in victims)
                originator = any(victim.ask.originator for victim in victims)
                cost = not on_node, opted_out, originator, len(victims)
                if least is None or cost < least:
                    best, least = (node, victims), cost
                if least < _ONE_PLAIN_VICTIM:
                    break
        return best

    def _clear(self, node: Node, usage: Usage, on_node: list[Candidate]) -> list[Candidate] | None:
        """First the peers that are in the way, and then as many others as the room needs."""
        taken: list[Candidate] = []
        conflicts = self._conflicts(node, taken)
        for candidate in on_node if conflicts.keys else ():
            freed = total_of(victim.ask.resources for victim in taken)
            if candidate.ask.key in conflicts.keys and (
                after := self._take(candidate, usage, freed)
            ):
                taken.append(candidate)
                usage, conflicts = after, self._conflicts(node, taken)
        if not conflicts.cleared:
            return None
        room = settled_room(self.cluster, node)
        victims = self._scan(
            usage,
            [candidate for candidate in on_node if candidate not in taken],
            lambda _, freed, __: lacking(self.ask.resources, add(room, freed)),
            taken,
        )
        if victims and victims != taken and not self._conflicts(node, victims).cleared:
            return None  # its affinity needs one of them
        return victims

    def _conflicts(self, node: Node, victims: list[Candidate]) -> Conflicts:
        return Conflicts(self.cluster, self.ask, node, (victim.ask for victim in victims))

    def _is_eligible(self, node: Node) -> bool:
        if not (node.schedulable and could_hold(node, self.ask)):
            return False
        for key in node.reservations:
            if key != self.ask.key and not self._is_stale(self.cluster.workload.asks[key]):
                self.closed_nodes.append(node.name)
                return False
        return True

    def _is_stale(self, holder: Ask) -> bool:
        return (
            holder.priority < self.ask.priority
            and holder.required_node is None
            and not holder.victims
            and self.now >= holder.at + STALE_AFTER
        )

    def _restore_headroom(
        self, usage: Usage, candidates: list[Candidate]
    ) -> list[Candidate] | None:
        maxima = {path: self.cluster.queues[path].max or {} for path in lineage(self.leaf)}

        def lacks(usage: Usage, _: Resources, candidate: Candidate | None) -> set[str]:
            """With a candidate, only what is short in the queues that it would relieve."""
            return {
                kind
                for path, maximum in maxima.items()
                if candidate is None or path in lineage(candidate.donor.path)
                for kind, amount in self.ask.resources.items()
                if not within({kind: amount}, maximum, usage[path])
            }

        return self._scan(usage, candidates, lacks)


def _without(usage: Usage, gone: Iterable[Candidate]) -> Usage:
    return usage.plus_all(((candidate.donor.path, candidate.ask) for candidate in gone), -1)
