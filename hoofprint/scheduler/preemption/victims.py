"""What the three kinds of preemption share."""

from collections.abc import Iterable, Iterator

from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources, add, canonical, subtract
from hoofprint.projections.nodes import Node
from hoofprint.projections.queues import Queue
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.domains import Topology
from hoofprint.scheduler.filters import FILTERS, first_failure
from hoofprint.scheduler.neighbours import Neighbours
from hoofprint.scheduler.transaction import PartitionTransaction


def may_be_victim(ask: Ask) -> bool:
    exempt = ask.releasing or ask.stopping or ask.spared
    return ask.state == "allocated" and not exempt and ask.constraints.required_node is None


def possible_victims(cluster: Cluster, leaf: Queue) -> Iterator[Ask]:
    """In no particular order."""
    asks, apps = cluster.asks, cluster.apps
    for name in leaf.apps:
        if (app := apps[name]).allocated:
            yield from filter(may_be_victim, (asks[key] for key in app.asks))


def reluctance(ask: Ask) -> tuple[bool, bool]:
    """Sorts plain, originator, opted out, both."""
    return not ask.allow_preempt_self, ask.originator


def unmarked_usage(queue: Queue) -> Resources:
    return subtract(queue.allocated, queue.preempting)


def settled_room(cluster: Cluster, node: Node) -> Resources:
    """As if every marked victim had left, and every ask that waits for one were running."""
    room = node.available
    for key in node.asks:
        if (ask := cluster.asks[key]).victim:
            room = add(room, ask.resources)
    for key in node.reservations:
        if (ask := cluster.asks[key]).victims:
            room = subtract(room, ask.resources)
    return room


class Conflicts:
    """The peers that keep an ask off a node, once its marked victims and `gone` have left."""

    def __init__(
        self,
        cluster: Cluster,
        ask: Ask,
        node: Node,
        gone: Iterable[Ask] = (),
        topology: Topology | None = None,
    ) -> None:
        self.cleared = True
        self.keys: set[str] = set()  # each of these would help by leaving
        if ask.constraints.facts:
            marked = (key for key in node.asks if cluster.asks[key].victim)
            neighbours = Neighbours(cluster, ask, [*marked, *(victim.key for victim in gone)])
            neighbours.topology = topology or neighbours.topology
            self.cleared = first_failure(node, neighbours) is None
            for each in () if self.cleared else FILTERS:
                if each.in_the_way and not each.passes(node, neighbours):
                    self.keys.update(each.in_the_way(node, neighbours))


def lacking(amount: Resources, room: Resources) -> set[str]:
    return {kind for kind, quantity in amount.items() if quantity > room.get(kind, 0)}


def mark_for_ask(
    txn: PartitionTransaction, ask: Ask, victims: Iterable[Ask], kind: ev.PreemptionKind
) -> None:
    app = txn.cluster.apps[ask.app]
    preemptor = ev.Preemptor(
        key=ask.key,
        app=app.name,
        user=app.user,
        queue=app.queue,
        priority=ask.priority,
        resources=ask.resources,
    )
    txn.cause = ask.seq
    mark(txn, victims, kind, app.queue, preemptor=preemptor)


def mark(
    txn: PartitionTransaction,
    victims: Iterable[Ask],
    kind: ev.PreemptionKind,
    claimant: str,
    *,
    preemptor: ev.Preemptor | None = None,
    quota_change: int | None = None,
) -> None:
    before = txn.cluster
    for victim in victims:
        assert victim.node is not None
        txn.emit(
            ev.VictimMarked(
                **txn.about_ask(victim),
                node=victim.node,
                priority=victim.priority,
                kind=kind,
                preemptor=preemptor,
                quota_change=quota_change,
                claimant=_figures(before.queues[claimant]),
                donor=_figures(before.queues[before.apps[victim.app].queue]),
            )
        )


def _figures(queue: Queue) -> ev.QueueFigures:
    return ev.QueueFigures(
        queue=queue.path,
        allocated=canonical(queue.allocated),
        preempting=canonical(queue.preempting),
        guaranteed=queue.settings.guaranteed,
        max=queue.max,
    )
