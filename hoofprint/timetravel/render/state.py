"""The state for people. Where a table is cut short, it keeps the rows that need attention."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import click
from msgspec.structs import replace

from hoofprint.domain.quantities import format_amount, format_resources
from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import ROOT, lineage
from hoofprint.domain.time import format_duration
from hoofprint.eventstore import EventStore
from hoofprint.output.tables import print_rest, print_table
from hoofprint.output.text import count, listed, plain
from hoofprint.output.units import clock, format_time, in_type_order, percent
from hoofprint.output.zones import zone_name
from hoofprint.projections.nodes import Node
from hoofprint.projections.queues import Queue
from hoofprint.projections.state import Cluster, State
from hoofprint.projections.trackers import Tracker
from hoofprint.projections.workload import Ask
from hoofprint.query.provenance import provenance
from hoofprint.query.render import note_provenance
from hoofprint.timetravel.user_limits import limit_on

_ROWS_IN_OVERVIEW, _ROWS_ALONE = 10, 50
_RELEASES = {
    "PREEMPTED_BY_SCHEDULER": "being preempted",
    "PLACEHOLDER_REPLACED": "being replaced",
    "TIMEOUT": "timed out",
}


def print_state(
    store: EventStore,
    state: State,
    now: int,
    partition: str,
    view: str | None = None,
    *,
    everything: bool = False,
) -> None:
    """One of `VIEWS`, or an overview of them all. `now` may be later than the last event."""
    if state.configuration is None:
        click.echo(f"After event {state.seq} there is no configuration yet, and so nothing else.")
        return
    if partition not in state.partitions:
        click.echo(plain(f"After event {state.seq} there is no partition {partition}."))
        return
    others = ", ".join(sorted(state.partitions.keys() - {partition}))
    heading = f"Partition {partition} after event {state.seq}, at {format_time(now)}"
    click.echo(plain(heading + (f" (--partition shows {others})" if others else "")))
    note_provenance(provenance(store, state, now))
    if state.mode == "pause":
        click.echo("The scheduler is paused: it decides nothing, and no timer fires.")
    limit = None if everything else _ROWS_ALONE if view else _ROWS_IN_OVERVIEW
    for show in [VIEWS[view]] if view else VIEWS.values():
        click.echo()
        show(replace(state, at=now), state.partitions[partition], limit)


def _amount(resources: Resources | None) -> str | None:
    return format_resources(resources) if resources else None


def _tally(words: Iterable[str]) -> str:
    return ", ".join(f"{n:,} {word}" for word, n in sorted(Counter(words).items()))


def _table(
    title: str, summary: str, total: int, headers: list[str], rows: list[list[object]]
) -> None:
    """Columns that are empty in every row are left out."""
    click.secho(f"{title}: {summary if total else 'none'}", bold=True)
    if rows:
        kept = [n for n, column in enumerate(zip(*rows, strict=True)) if any(column)]
        print_table([headers[n] for n in kept], ([row[n] for n in kept] for row in rows))
        print_rest(total, len(rows))


def _partition(state: State, cluster: Cluster, _: int | None) -> None:
    totals, root = cluster.partition, cluster.queues[ROOT]
    rows = [
        [
            kind,
            *(format_amount(kind, r.get(kind, 0)) for r in (totals.capacity, totals.allocated)),
            percent(totals.allocated.get(kind, 0), totals.capacity.get(kind, 0)),
            format_amount(kind, root.pending.get(kind, 0)),
        ]
        for kind in in_type_order({*totals.capacity, *totals.allocated, *root.pending})
    ]
    if rows:
        headers = ["RESOURCE", "CAPACITY", "ALLOCATED", "SHARE", "PENDING"]
        print_table(headers, rows, right=headers[1:])
    click.echo(
        f"Now: {count(totals.allocations, 'allocation')} "
        f"({count(totals.placeholders, 'placeholder')}), "
        f"{count(totals.reservations, 'reservation')}. "
        f"So far: {count(totals.releases, 'release')}, {count(totals.preemptions, 'preemption')}."
    )
    if config := state.configuration:
        when = f"{format_time(config.at)} (event {config.seq})"
        click.echo(f"Configured by {plain(config.actor)} at {when}.")


def _queues(_: State, cluster: Cluster, limit: int | None) -> None:
    queues = cluster.queues
    # A parent is as busy as any child and sorts before it, so what is kept is still a tree.
    ranked = sorted(
        queues.values(), key=lambda q: (not (q.allocated or q.pending), q.path.count("."), q.path)
    )
    shown = {queue.path for queue in ranked[:limit]}

    def branch(queue: Queue, twig: str, indent: str) -> Iterator[list[object]]:
        most = queue.settings.max_applications
        yield [
            twig + queue.path.rpartition(".")[2],
            *map(_amount, (queue.allocated, queue.pending, queue.preempting)),
            *map(_amount, (queue.settings.guaranteed, queue.max)),
            f"{queue.slots:,} of {most:,}" if most else queue.slots or None,
            listed(
                queue.state == "Draining" and queue.state,
                queue.dynamic and "dynamic",
                queue.path in cluster.partition.quota_timers and "quota preemption is due",
            ),
        ]
        children = sorted(shown.intersection(queue.children))
        for path in children:
            fork, stem = ("└─ ", "   ") if path == children[-1] else ("├─ ", "│  ")
            yield from branch(queues[path], indent + fork, indent + stem)

    headers = ["QUEUE", "ALLOCATED", "PENDING", "PREEMPTING", "GUARANTEED", "MAX", "RUNNING APPS"]
    rows = list(branch(queues[ROOT], "", ""))
    _table("Queues", f"{len(queues):,}", len(queues), [*headers, "NOTES"], rows)


def _node_conditions(node: Node) -> list[str]:
    conditions = {
        "cordoned": not node.schedulable,
        "overcommitted": any(amount < 0 for amount in node.available.values()),
        "reserved": node.reservations,
    }
    return [name for name, holds in conditions.items() if holds]


def _nodes(_: State, cluster: Cluster, limit: int | None) -> None:
    nodes = list(cluster.nodes.values())
    ranked = sorted(nodes, key=lambda node: (not _node_conditions(node), not node.asks, node.name))
    rows: list[list[object]] = [
        [
            node.name,
            *map(_amount, (node.capacity, node.allocated, node.occupied)),
            format_resources(node.available),
            len(node.asks) or None,
            listed(*_node_conditions(node))
            + (f" for {', '.join(node.reservations)}" if node.reservations else ""),
        ]
        for node in sorted(ranked[:limit], key=lambda node: node.name)
    ]
    idle = ["idle" for node in nodes if not node.asks and not node.occupied]
    tally = _tally([*idle, *(name for node in nodes for name in _node_conditions(node))])
    headers = ["NODE", "CAPACITY", "ALLOCATED", "FOREIGN", "AVAILABLE", "ASKS", "NOTES"]
    _table("Nodes", f"{len(nodes):,}" + (tally and f" ({tally})"), len(nodes), headers, rows)


def _apps(_: State, cluster: Cluster, limit: int | None) -> None:
    apps = sorted(
        cluster.apps.values(),
        key=lambda app: (not app.live, not app.pending, app.seq if app.live else -app.seq),
    )
    rows: list[list[object]] = [
        [
            *(app.name, app.state, app.user, app.queue or None, clock(app.at)),
            *map(_amount, (app.allocated, app.in_placeholders, app.pending, app.peak)),
            listed(app.rejection, app.backoff and "backs off"),
        ]
        for app in apps[:limit]
    ]
    headers = ["APP", "STATE", "USER", "QUEUE", f"SUBMITTED ({zone_name()})", "ALLOCATED"]
    headers += ["IN PLACEHOLDERS", "PENDING", "PEAK", "NOTES"]
    _table("Applications", _tally(app.state for app in apps), len(apps), headers, rows)


def _ask_notes(ask: Ask) -> str:
    return listed(
        ask.placeholder and "placeholder",
        ask.parked and "parked",
        ask.stopping and "stopping",
        ask.spared and "spared",
        ask.reservation and f"reserves {ask.reservation.node}",
        ask.state == "replacing" and f"replaces {ask.partner}",
        ask.releasing and _RELEASES.get(ask.releasing, ask.releasing),
    )


def _asks(state: State, cluster: Cluster, limit: int | None) -> None:
    asks = sorted(
        cluster.asks.values(),
        key=lambda ask: (ask.state == "allocated" and not ask.releasing, ask.seq),
    )
    rows: list[list[object]] = [
        [
            *(ask.key, ask.name, ask.app, ask.state),
            format_duration(state.at - (ask.at if ask.allocated_at is None else ask.allocated_at)),
            *(ask.node, _amount(ask.resources), ask.priority, _ask_notes(ask)),
        ]
        for ask in asks[:limit]
    ]
    headers = ["ASK", "NAME", "APP", "STATE", "FOR", "NODE", "RESOURCES", "PRIORITY", "NOTES"]
    _table("Asks", _tally(ask.state for ask in asks), len(asks), headers, rows)


def _levels(cluster: Cluster, owner: str, name: str, tracker: Tracker) -> Iterator[list[object]]:
    """A level that only repeats its one child is left out, unless it has a limit."""
    children = Counter(lineage(path)[1] for path in tracker if path != ROOT)
    for path, level in sorted(tracker.items(), key=lambda item: item[0].split(".")):
        limit = limit_on(cluster, path, owner, name)
        if limit or children[path] != 1:
            apps, most = len(level.applications), limit and limit.applications
            yield [
                *(name, path, _amount(level.usage), _amount(limit.resources if limit else None)),
                f"{apps:,} of {most:,}" if most else apps or None,
            ]


def _users(_: State, cluster: Cluster, limit: int | None) -> None:
    for owner, trackers in (("user", cluster.trackers.users), ("group", cluster.trackers.groups)):
        if owner == "group":
            if not trackers:
                break
            click.echo()
        kinds = in_type_order(set(cluster.partition.allocated))
        names = sorted(
            trackers, key=lambda n: ([-trackers[n][ROOT].usage.get(k, 0) for k in kinds], n)
        )
        rows = [row for name in names for row in _levels(cluster, owner, name, trackers[name])]
        headers = [owner.upper(), "QUEUE", "USAGE", "LIMIT", "APPS"]
        _table(f"{owner.title()}s", f"{len(names):,}", len(rows), headers, rows[:limit])


VIEWS: dict[str, Callable[[State, Cluster, int | None], None]] = {
    "partition": _partition,
    "queues": _queues,
    "nodes": _nodes,
    "apps": _apps,
    "asks": _asks,
    "users": _users,
}
