"""The cluster at one moment. Where a panel is cut short, it keeps the rows that need attention."""

import math
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from hoofprint.domain.settings import ROOT, lineage
from hoofprint.explain.gist import Gist, gists
from hoofprint.projections.nodes import Node
from hoofprint.projections.queues import Queue
from hoofprint.projections.workload import App, Ask
from hoofprint.server.explorer.address import Listing
from hoofprint.server.explorer.reading import Scene
from hoofprint.timetravel.user_limits import LimitUse, limit_uses

Row = TypeVar("Row")

_ROWS: dict[Listing, tuple[int, int]] = {  # beside the other panels, and alone
    "queues": (12, 100),
    "waiting": (6, 50),
    "users": (8, 100),
}
_LABELLED_NODES = 24
_MAP_CHARACTERS = 500_000  # so that no page reaches a megabyte
_CELL_CHARACTERS = 60  # without the name


class Rows(NamedTuple, Generic[Row]):
    shown: Sequence[Row]
    skipped: int
    total: int


def _page(scene: Scene, listing: Listing, rows: Sequence[Row]) -> Rows[Row]:
    alone = scene.address.list == listing
    skip = scene.address.skip if alone else 0
    return Rows(rows[skip : skip + _ROWS[listing][alone]], skip, len(rows))


def _share(amount: int | None, scale: int) -> float | None:
    return None if amount is None or amount > scale else round(100 * amount / (scale or 1), 1)


class Totals(NamedTuple):
    used: int
    capacity: int
    pending: int
    waiting_asks: int
    running_applications: int
    allocations: int
    nodes: int
    cordoned: int
    preemptions: int


def totals(scene: Scene) -> Totals:
    cluster, kind = scene.cluster, scene.resource
    partition, root = cluster.partition, cluster.queues.get(ROOT)
    return Totals(
        partition.allocated.get(kind, 0),
        partition.capacity.get(kind, 0),
        root.pending.get(kind, 0) if root else 0,
        sum(ask.state == "pending" for ask in cluster.asks.values()),
        sum(app.state == "Running" for app in cluster.apps.values()),
        partition.allocations,
        len(cluster.nodes),
        sum(not node.schedulable for node in cluster.nodes.values()),
        partition.preemptions,
    )


class QueueRow(NamedTuple):
    queue: Queue
    depth: int
    used: int
    guarantee: int | None
    maximum: int | None
    pending: int
    bar: tuple[float | None, ...]  # of the first three, as percentages of the most it may hold


def queues(scene: Scene) -> Rows[QueueRow]:
    tree = sorted(scene.cluster.queues.values(), key=lambda queue: queue.path.split("."))
    if scene.address.list != "queues":
        most, kind = _ROWS["queues"][0], scene.resource
        ranked = sorted(tree, key=lambda q: (not q.pending, -q.allocated.get(kind, 0)))
        if len(tree) > most:
            ranked = [q for q in ranked if q.pending or q.allocated or q.path == ROOT]
        kept = {path for queue in ranked[:most] for path in lineage(queue.path)}
        return Rows([queue_row(scene, queue) for queue in tree if queue.path in kept], 0, len(tree))
    page = _page(scene, "queues", tree)
    return Rows([queue_row(scene, queue) for queue in page.shown], *page[1:])


def queue_row(scene: Scene, queue: Queue) -> QueueRow:
    kind, tree = scene.resource, scene.cluster.queues
    maxima = [(tree[path].max or {}).get(kind) for path in lineage(queue.path)]
    used, guarantee = queue.allocated.get(kind, 0), (queue.settings.guaranteed or {}).get(kind)
    ceiling = min((most for most in maxima if most is not None), default=0)
    scale = max(used, guarantee or 0, ceiling)
    bar = tuple(_share(amount, scale) for amount in (used, guarantee, maxima[0]))
    pending = queue.pending.get(kind, 0)
    return QueueRow(queue, len(maxima) - 1, used, guarantee, maxima[0], pending, bar)


class WaitingRow(NamedTuple):
    """An application's oldest waiting ask."""

    ask: Ask
    app: App
    others: int
    reason: Gist


def waiting(scene: Scene) -> Rows[WaitingRow]:
    cluster, by_app = scene.cluster, dict[str, list[Ask]]()
    for ask in sorted(cluster.asks.values(), key=lambda ask: ask.seq):
        if ask.state == "pending":
            by_app.setdefault(ask.app, []).append(ask)
    page = _page(scene, "waiting", list(by_app.values()))
    keys = [asks[0].key for asks in page.shown]
    reasons = gists(scene.state, scene.partition, keys, scene.moment.at) if keys else ()
    rows = [
        WaitingRow(ask, cluster.apps[ask.app], len(others), reason)
        for (ask, *others), reason in zip(page.shown, reasons, strict=True)
    ]
    return Rows(rows, *page[1:])


class Cell(NamedTuple):
    name: str
    figures: str
    bar: float
    level: int  # 0 is idle, and 5 is full
    condition: str


class NodeMap(NamedTuple):
    cells: Rows[Cell]
    size: str  # a CSS class


def nodes(scene: Scene) -> NodeMap:
    names, cells, room = sorted(scene.cluster.nodes), [], _MAP_CHARACTERS
    skip = scene.address.skip if scene.address.list == "nodes" else 0
    for name in names[skip:]:
        # A character that is not plain takes up to 12 in an address.
        room -= _CELL_CHARACTERS + sum(
            1 if c.isascii() and (c.isalnum() or c in "-._") else 12 for c in name
        )
        if room < 0:
            break
        cells.append(node_cell(scene, scene.cluster.nodes[name]))
    sizes = ((_LABELLED_NODES, "labelled"), (300, "large"), (1500, "medium"), (math.inf, "small"))
    return NodeMap(Rows(cells, skip, len(names)), next(s for n, s in sizes if len(names) <= n))


def node_cell(scene: Scene, node: Node) -> Cell:
    """Foreign allocations count, since they take room."""
    kind = scene.resource
    used = node.allocated.get(kind, 0) + node.occupied.get(kind, 0)
    capacity = node.capacity.get(kind, 0)
    share = used / max(used, capacity, 1)
    condition = "cordoned" if not node.schedulable else "reserved" if node.reservations else ""
    figures = f"{scene.amount(used)} of {scene.amount(capacity)}"
    level = 5 if share == 1 else math.ceil(4 * share)
    return Cell(node.name, figures, round(100 * share, 1), level, condition)


class UserRow(NamedTuple):
    use: LimitUse
    used: int
    limit: int | None
    bar: tuple[float | None, ...]  # as a queue's


def users(scene: Scene) -> Rows[UserRow]:
    """The nearest to a limit first, and then the largest."""
    rows = sorted(user_rows(scene), key=lambda row: (-_nearness(row.use), -row.used))
    return _page(scene, "users", rows)


def user_rows(scene: Scene) -> list[UserRow]:
    capacity, rows = scene.cluster.partition.capacity.get(scene.resource, 0), []
    for use in limit_uses(scene.cluster):
        used, limit = use.usage.get(scene.resource, 0), use.max.get(scene.resource)
        scale = max(used, capacity if limit is None else limit)
        rows.append(UserRow(use, used, limit, (_share(used, scale), None, _share(limit, scale))))
    return rows


def _nearness(use: LimitUse) -> float:
    shares = [use.usage.get(kind, 0) / most for kind, most in use.max.items() if most]
    return max([*shares, use.applications / (use.max_applications or math.inf)])
