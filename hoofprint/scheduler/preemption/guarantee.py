"""Planning a preemption between queues."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from domain.resources import Resources, add, total_of, within
from domain.settings import lineage
from domain.time import HOUR, SECOND
from hoofprint.scheduler.fitting import could_hold
from hoofprint.scheduler.preemption.candidates import Candidate, Usage, find_candidates
from hoofprint.scheduler.preemption.victims import lacking, settled_room
from projections.nodes import Node
from projections.queues import Queue, Queues
from projections.state import Cluster
from projections.workload import Ask

STALE_AFTER = 2 * HOUR + 2 * SECOND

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
        # Most attempts fail here, before the claims on all nodes are added up.
        if own_budget and not self._affords(self.ask, Usage(self.cluster.queues, {})):
            return "over_guarantee"
        usage = Usage.settled(self.cluster)
        candidates = find_candidates(self.cluster, usage, self.ask, self.leaf)
        if not self._affords(self.ask, usage if own_budget else _without(usage, candidates)):
            return "over_guarantee"
        if not candidates:
            return "no_candidates"
        choice = self._choose_node(usage, candidates)
        if choice is None:
            return "no_node"
        node, victims = choice
        taken = {victim.ask.key for victim in victims}
        rest = [
            c for c in candidates if c.ask.key not in taken and (not taken or c.ask.node == node)
        ]
        more = self._restore_headroom(_without(usage, victims), rest)
        if more is None:
            return "no_headroom"
        return Plan(node, [c.ask for c in victims + more]) if victims or more else "no_victims"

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
    ) -> list[Candidate] | None:
        """Take candidates until nothing `lacks`; None if they run out first."""
        victims: list[Candidate] = []
        freed: Resources = {}
        for candidate in candidates:
            if not lacks(usage, freed, None):
                break
            amount = candidate.ask.resources
            if lacks(usage, freed, candidate).isdisjoint(amount):
                continue
            if not candidate.donor.can_spare(usage, amount, self.ask.resources):
                self.refused[candidate.ask.key] = "exceeds_surplus"
                continue
            after = usage.plus(candidate.donor.path, amount, -1)
            if self._affords(candidate.ask, after, charged=freed):
                victims.append(candidate)
                usage, freed = after, add(freed, amount)
            else:
                self.refused[candidate.ask.key] = "exceeds_budget"
        return None if lacks(usage, freed, None) else victims

    def _choose_node(
        self, usage: Usage, candidates: list[Candidate]
    ) -> tuple[str, list[Candidate]] | None:
        by_node = defaultdict(list)
        for candidate in candidates:
            by_node[candidate.ask.node].append(candidate)
        options = {}
        for node in filter(self._is_eligible, self.cluster.nodes.values()):
            victims = self._clear(node, usage, by_node.get(node.name, []))
            if victims is not None:
                opted_out = any(not victim.ask.allow_preempt_self for victim in victims)
                originator = any(victim.ask.originator for victim in victims)
                rank = node.name not in by_node, opted_out, originator, len(victims), node.name
                options[rank] = node.name, victims
        return options[min(options)] if options else None

    def _clear(self, node: Node, usage: Usage, tenants: list[Candidate]) -> list[Candidate] | None:
        room = settled_room(self.cluster, node)
        return self._scan(
            usage, tenants, lambda _, freed, __: lacking(self.ask.resources, add(room, freed))
        )

    def _is_eligible(self, node: Node) -> bool:
        if not (node.schedulable and could_hold(node, self.ask)):
            return False
        others = (self.cluster.asks[key] for key in node.reservations if key != self.ask.key)
        if not (is_open := all(map(self._is_stale, others))):
            self.closed_nodes.append(node.name)
        return is_open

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


def _without(usage: Usage, gone: list[Candidate]) -> Usage:
    by_leaf = defaultdict(list)
    for candidate in gone:
        by_leaf[candidate.donor.path].append(candidate.ask.resources)
    for leaf, amounts in by_leaf.items():
        usage = usage.plus(leaf, total_of(amounts), -1)
    return usage
