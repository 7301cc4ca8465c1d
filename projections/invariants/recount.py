"""Each projection against a plain recount of the asks. These hold after every event.

If every projection equals the recount, they agree with each other, parents are the sums of their
children, and all is empty once the applications are gone.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import ROOT, WILDCARD, lineage
from hoofprint.projections.invariants.recount_peers import peer_miscounts
from hoofprint.projections.queues import Queue
from hoofprint.projections.state import Cluster
from hoofprint.projections.trackers import Owners
from hoofprint.projections.workload import App, Ask


def miscounts(cluster: Cluster) -> Iterator[str]:
    yield from _amounts(cluster)
    yield from _applications(cluster)
    yield from _queues(cluster)
    yield from _nodes(cluster)
    yield from _partition(cluster)
    yield from _trackers(cluster)
    yield from peer_miscounts(cluster)


def _sum(amounts: Iterable[Resources]) -> Resources:
    """Not the reducers' arithmetic, so that a fault there shows."""
    total: Resources = {}
    for amount in amounts:
        for kind, quantity in amount.items():
            total[kind] = total.get(kind, 0) + quantity
    return total


def _compare(owner: str, record: object, **recount: object) -> Iterator[str]:
    for field, counted in recount.items():
        stored = getattr(record, field)
        if isinstance(counted, set):
            yield from _compare_names(f"{owner}: {field}", stored, counted)
        elif stored != counted:
            yield f"{owner}: {field} is {stored}, but a recount gives {counted}"


def _compare_names(what: str, stored: Any, counted: set[str]) -> Iterator[str]:
    if len(stored) != len(counted) or not counted.issubset(stored):
        differences = sorted(counted.symmetric_difference(stored))
        yield f"{what} and a recount differ in {', '.join(differences[:5]) or 'length'}"


def _amounts(cluster: Cluster) -> Iterator[str]:
    """All else is a sum of these, and so neither negative nor stored as zero."""
    for ask in cluster.asks.values():
        if not ask.resources or min(ask.resources.values()) <= 0:
            yield f"ask {ask.key}: {ask.resources} is not a positive amount"
    for key, foreign in cluster.partition.foreign.items():
        if foreign.resources and min(foreign.resources.values()) <= 0:
            yield f"foreign allocation {key}: {foreign.resources} is not a positive amount"
    for node in cluster.nodes.values():
        if node.capacity and min(node.capacity.values()) <= 0:
            yield f"node {node.name}: capacity {node.capacity} is not a positive amount"


def _applications(cluster: Cluster) -> Iterator[str]:
    by_app: dict[str, list[Ask]] = defaultdict(list)
    for ask in cluster.asks.values():
        by_app[ask.app].append(ask)
    for app in cluster.apps.values():
        asks = by_app.pop(app.name, [])
        if asks or not _is_blank(app):
            yield from _application(app, asks)
    for name, asks in by_app.items():
        yield f"ask {min(ask.key for ask in asks)}: there is no application {name}"
    releasing = {ask.key for ask in cluster.asks.values() if ask.releasing}
    yield from _compare("releases", cluster.workload, unconfirmed=releasing)
    held: dict[str, Resources] = {}
    for ask in cluster.asks.values():
        if ask.victims and ask.reservation and ask.app in cluster.apps:
            for path in lineage(cluster.apps[ask.app].queue):
                held[path] = _sum([held.get(path, {}), ask.resources])
    if dict(cluster.workload.held) != held:
        yield f"held quota is {dict(cluster.workload.held)}, but a recount gives {held}"


def _is_blank(app: App) -> bool:
    """Most applications have ended, and this spares their recount."""
    totals = app.pending or app.allocated or app.in_placeholders
    return not (totals or app.asks or app.placeholders or app.replacing)


def _application(app: App, asks: list[Ask]) -> Iterator[str]:
    held = [ask for ask in asks if ask.state == "allocated"]
    yield from _compare(
        f"application {app.name}",
        app,
        asks={ask.key for ask in asks},
        pending=_sum(ask.resources for ask in asks if ask.state == "pending"),
        allocated=_sum(ask.resources for ask in held),
        in_placeholders=_sum(ask.resources for ask in held if ask.placeholder),
        placeholders=_sum({ask.task_group or "": 1} for ask in asks if ask.placeholder),
        replacing=sum(ask.state == "replacing" for ask in asks),
    )
    if any(amount > app.peak.get(kind, 0) for kind, amount in app.allocated.items()):
        yield f"application {app.name}: allocated {app.allocated} is above its peak {app.peak}"


def _queues(cluster: Cluster) -> Iterator[str]:
    """A queue's totals are those of its own applications plus those of its children."""
    queues, apps = cluster.queues, cluster.apps
    held: dict[str, list[App]] = defaultdict(list)
    children: dict[str, set[str]] = defaultdict(set)
    victims: dict[str, list[Resources]] = defaultdict(list)
    for app in apps.values():
        if app.live:
            held[app.queue].append(app)
    for path in queues:
        if path != ROOT:
            children[path.rpartition(".")[0]].add(path)
    for ask in cluster.asks.values():
        if ask.releasing and ask.victim and ask.app in apps:
            victims[apps[ask.app].queue].append(ask.resources)
    for path in {ROOT, *held, *children}.difference(queues):
        yield f"queue {path} is in use, but does not exist"
    in_use = {ROOT, *held, *children, *victims}
    for path, queue in queues.items():
        if path not in in_use and _is_idle(queue):
            continue
        below = [queues[child] for child in children[path]]
        members: list[App | Queue] = [*held[path], *below]
        yield from _compare(
            f"queue {path}",
            queue,
            apps={app.name for app in held[path]},
            children=children[path],
            allocated=_sum(member.allocated for member in members),
            pending=_sum(member.pending for member in members),
            preempting=_sum([*victims[path], *(child.preempting for child in below)]),
            slots=sum(queue.apps.values()) + sum(child.slots for child in below),
            max=_capacity(cluster) if path == ROOT else queue.settings.max,
        )


def _is_idle(queue: Queue) -> bool:
    """What a recount gives for a queue that has no application, child or victim."""
    totals = queue.allocated or queue.pending or queue.preempting or queue.slots
    return not (totals or queue.apps or queue.children) and queue.max == queue.settings.max


def _capacity(cluster: Cluster) -> Resources:
    return _sum(node.capacity for node in cluster.nodes.values())


def _nodes(cluster: Cluster) -> Iterator[str]:
    held: dict[str, list[Ask]] = defaultdict(list)
    reserving: dict[str, set[str]] = defaultdict(set)
    foreign: dict[str, list[Resources]] = defaultdict(list)
    for ask in cluster.asks.values():
        if ask.state == "allocated" or (ask.state == "replacing" and _moves(cluster, ask)):
            held[str(ask.node)].append(ask)
        if ask.reservation:
            reserving[ask.reservation.node].add(ask.key)
    for entry in cluster.partition.foreign.values():
        foreign[entry.node].append(entry.resources)
    for name in {*held, *reserving, *foreign}.difference(cluster.nodes):
        yield f"node {name} is in use, but does not exist"
    for name, node in cluster.nodes.items():
        allocated, occupied = _sum(ask.resources for ask in held[name]), _sum(foreign[name])
        taken = {kind: -amount for kind, amount in _sum((allocated, occupied)).items()}
        yield from _compare(
            f"node {name}",
            node,
            asks={ask.key for ask in held[name]},
            reservations=reserving[name],
            allocated=allocated,
            occupied=occupied,
            available={kind: rest for kind, rest in _sum((node.capacity, taken)).items() if rest},
        )


def _moves(cluster: Cluster, ask: Ask) -> bool:
    """Whether a replacing ask holds room on another node than its placeholder's."""
    if placeholder := cluster.asks.get(ask.partner or ""):
        return placeholder.node != ask.node
    # The placeholder has just gone, and until the next event only the node knows.
    node = cluster.nodes.get(ask.node or "")
    return node is not None and ask.key in node.asks


def _partition(cluster: Cluster) -> Iterator[str]:
    held = [ask for ask in cluster.asks.values() if ask.state == "allocated"]
    return _compare(
        "totals",
        cluster.partition,
        capacity=_capacity(cluster),
        allocated=_sum(ask.resources for ask in held),
        allocations=len(held),
        placeholders=sum(ask.placeholder for ask in held),
        reservations=sum(ask.reservation is not None for ask in cluster.asks.values()),
    )


def _trackers(cluster: Cluster) -> Iterator[str]:
    charged = [app for app in cluster.apps.values() if app.listed or app.allocated]
    queues = cluster.partition.settings.queues.items()
    yield from _owners(
        "user",
        cluster.trackers.users,
        [(app.user, app) for app in charged],
        {path: queue.user_limits.keys() - {WILDCARD} for path, queue in queues},
    )
    yield from _owners(
        "group",
        cluster.trackers.groups,
        [(app.group, app) for app in charged if app.group is not None],
        {path: queue.group_limits for path, queue in queues},
    )


def _owners(
    noun: str, owners: Owners, charged: list[tuple[str, App]], limits: Mapping[str, Iterable[str]]
) -> Iterator[str]:
    limited = {
        (name, level) for path, names in limits.items() for name in names for level in lineage(path)
    }
    members: dict[tuple[str, str], list[App]] = defaultdict(list, {at: [] for at in limited})
    for name, app in charged:
        for path in lineage(app.queue):
            members[name, path].append(app)
    for name, tracker in owners.items():
        if not tracker:
            yield f"{noun} {name}: an empty tracker is left behind"
        for path, level in tracker.items():
            if (apps := members.pop((name, path), None)) is None:
                yield f"{noun} {name} in {path}: tracked without usage, application or limit"
                continue
            yield from _compare(
                f"{noun} {name} in {path}",
                level,
                usage=_sum(app.allocated for app in apps),
                applications={app.name for app in apps if app.listed},
                limited=(name, path) in limited,
            )
    for name, path in members:
        yield f"{noun} {name} in {path}: not tracked, despite usage, an application or a limit"
