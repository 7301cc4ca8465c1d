"""The steps of one attempt to preempt between queues: the budget, the scan, and a node's cost."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from hoofprint.domain.resources import Resources, add, fits, subtract, total_of, within
from hoofprint.domain.settings import lineage
from hoofprint.domain.time import HOUR, SECOND
from hoofprint.projections.nodes import Node
from hoofprint.projections.queues import Queue, Queues
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.filters import PeerTest, could_hold, peer_test
from hoofprint.scheduler.preemption.candidates import Candidate, Candidates, Usage
from hoofprint.scheduler.preemption.victims import Conflicts, lacking, settled_room

STALE_AFTER = 2 * HOUR + 2 * SECOND

Refusal = Literal["exceeds_surplus", "exceeds_budget"]
"""Why a candidate that would have helped was not taken."""

Cost = tuple[bool, bool, bool, int]
"""Of a node: it hosts no candidate, a victim opted out, one is an originator, and their number."""


def plain_cost(victims: int) -> Cost:
    """The least that so many can cost."""
    return False, False, False, victims


class Clearance(NamedTuple):
    """What it takes to make room on one node."""

    cost: Cost
    node: Node
    victims: list[Candidate]

    @property
    def rank(self) -> tuple[Cost, str]:
        return self.cost, self.node.name


def guarantors(queues: Queues, leaf: str) -> list[Queue]:
    """The queues whose guarantees make up the leaf's budget."""
    if queues[leaf].settings.guaranteed:
        return [queues[leaf]]
    return [queue for path in lineage(leaf) if (queue := queues[path]).settings.guaranteed]


def affords(queue: Queue, amount: Resources, used: Resources) -> bool:
    return within(amount, queue.settings.guaranteed or {}, used)


def stale_from(holder: Ask, ask: Ask) -> int | None:
    """The time from which `ask` may take the node that `holder` has reserved."""
    if holder.priority < ask.priority and holder.required_node is None and not holder.victims:
        return holder.at + STALE_AFTER
    return None


class Planner:
    def __init__(self, cluster: Cluster, ask: Ask, now: int) -> None:
        self.cluster, self.ask, self.now = cluster, ask, now
        self.leaf = cluster.apps[ask.app].queue
        self.guarantors = guarantors(cluster.queues, self.leaf)
        self.usage = Usage(cluster)
        self.candidates = Candidates(cluster, ask)
        self.refused: dict[str, Refusal] = {}
        self.closed_nodes: list[str] = []
        self.weighed: list[Resources] = []  # each total of victims that was taken or refused

    @cached_property
    def peer_test(self) -> PeerTest | None:
        return peer_test(self.cluster, self.ask)

    def is_within_budget(self) -> bool:
        """Whether the ask would be, with all candidates gone."""
        for queue in self.guarantors:
            used, candidates = self.usage[queue.path], self.candidates.under(queue.path)
            while not affords(queue, self.ask.resources, used):
                if (candidate := next(candidates, None)) is None:
                    return False
                used = subtract(used, candidate.ask.resources)
        return True

    def cheapest_of(self, names: Iterable[str]) -> Clearance | None:
        nodes, leaving = self.cluster.nodes, self.cluster.workload.unconfirmed
        best = None
        for name in sorted(names):
            node = nodes[name]
            # Only a node that needs no victim can beat an earlier one that needs one plain victim.
            if (
                best
                and best.cost == plain_cost(1)
                and not fits(self.ask.resources, node.available)
                and not any(key in leaving for key in node.asks)
            ):
                continue
            if (found := self.clear(node)) and (best is None or found.cost < best.cost):
                best = found
                if best.cost == plain_cost(0):
                    break
        return best

    def clear(self, node: Node) -> Clearance | None:
        if not self.is_eligible(node):
            return None
        on_node = self.candidates.on(node)
        if (victims := self._victims_on(node, on_node)) is None:
            return None
        opted_out = any(not victim.ask.allow_preempt_self for victim in victims)
        originator = any(victim.ask.originator for victim in victims)
        return Clearance((not on_node, opted_out, originator, len(victims)), node, victims)

    def restore_headroom(
        self, gone: list[Candidate], candidates: Iterable[Candidate]
    ) -> list[Candidate] | None:
        """The further victims that the ask's queues need."""
        maxima = {path: self.cluster.queues[path].max or {} for path in lineage(self.leaf)}

        def lacks(usage: Usage, _: Resources, candidate: Candidate | None) -> set[str]:
            """With a candidate, only what is short in the queues that it would relieve."""
            return {
                kind
                for path, maximum in maxima.items()
                if candidate is None or path in lineage(candidate.donor.path)
                for kind in _beyond(self.ask.resources, maximum, usage[path])
            }

        keys = {victim.ask.key for victim in gone}
        rest = (candidate for candidate in candidates if candidate.ask.key not in keys)
        return self._scan(self.usage.without(gone), rest, lacks)

    def suits_peers(self, node: Node, victims: list[Candidate]) -> bool:
        return not self.peer_test or self._conflicts(node, victims).cleared

    def is_eligible(self, node: Node) -> bool:
        if not (node.schedulable and could_hold(node, self.ask)):
            return False
        for key in node.reservations:
            stale = stale_from(self.cluster.asks[key], self.ask)
            if key != self.ask.key and (stale is None or self.now < stale):
                self.closed_nodes.append(node.name)
                return False
        return True

    def _victims_on(self, node: Node, on_node: list[Candidate]) -> list[Candidate] | None:
        """First the peers that are in the way, and then as many others as the room needs."""
        usage, taken = self.usage, list[Candidate]()
        test = self.peer_test
        is_host = test and node.name in test.neighbours.hosts  # or no victim here matters to it
        if test and not is_host and not test(node):
            return None
        if is_host:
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
            (candidate for candidate in on_node if candidate not in taken),
            lambda _, freed, __: lacking(self.ask.resources, add(room, freed)),
            taken,
        )
        if is_host and victims and victims != taken and not self.suits_peers(node, victims):
            return None  # its affinity needs one of them
        return victims

    def _conflicts(self, node: Node, victims: list[Candidate]) -> Conflicts:
        assert self.peer_test
        gone = (victim.ask for victim in victims)
        return Conflicts(self.cluster, self.ask, node, gone, self.peer_test.neighbours.topology)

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
        if not lacks(usage, freed, None):
            return victims
        for candidate in candidates:
            amount = candidate.ask.resources
            if lacks(usage, freed, candidate).isdisjoint(amount):
                continue
            if after := self._take(candidate, usage, freed):
                victims.append(candidate)
                usage, freed = after, add(freed, amount)
                if not lacks(usage, freed, None):
                    return victims
        return None

    def _take(self, candidate: Candidate, usage: Usage, freed: Resources) -> Usage | None:
        """The usage without the candidate, unless it must be refused."""
        amount = candidate.ask.resources
        self.weighed.append(add(freed, amount))
        if not candidate.donor.can_spare(usage, amount, self.ask.resources):
            self.refused[candidate.ask.key] = "exceeds_surplus"
            return None
        after = usage.minus(candidate.donor.path, amount)
        if not all(affords(q, amount, add(after[q.path], freed)) for q in self.guarantors):
            self.refused[candidate.ask.key] = "exceeds_budget"
            return None
        return after


def _beyond(amount: Resources, bound: Resources, used: Resources) -> list[str]:
    return [k for k, n in amount.items() if k in bound and n + used.get(k, 0) > bound[k]]
