"""Who has what a waiting ask needs."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from hoofprint.domain.resources import Resources, total_of
from hoofprint.explain.answers import Holder
from hoofprint.explain.reasons import NoHeadroom, NoSlot, Reason, Reserved, counts_against
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.preemption.victims import lacking


def find_holders(cluster: Cluster, ask: Ask, reason: Reason) -> list[Holder]:
    """Of slots, the oldest first; of resources, the largest first."""
    if isinstance(reason, Reserved):
        wanted = lacking(ask.resources, reason.node.available)
        return _largest_first(_holders_on(cluster, reason.node.name), wanted, ask)
    if not isinstance(reason, NoSlot | NoHeadroom):
        return []
    apps = (app for app in cluster.apps.values() if counts_against(cluster, app, reason))
    holders = [
        Holder("application", app.name, app.user, app.queue, app.allocated)
        for app in sorted(apps, key=lambda app: app.seq)
    ]
    return holders if isinstance(reason, NoSlot) else _largest_first(holders, reason.asked, ask)


def by_queue(holders: list[Holder]) -> list[tuple[str, Resources]]:
    """What each leaf holds, the largest first."""
    amounts = defaultdict(list)
    for holder in holders:
        if holder.queue:
            amounts[holder.queue].append(holder.resources)
    totals = [(queue, total_of(held)) for queue, held in amounts.items()]
    return sorted(totals, key=lambda item: -sum(item[1].values()))


def _holders_on(cluster: Cluster, node: str) -> Iterable[Holder]:
    amounts = defaultdict(list)
    for key in cluster.nodes[node].asks:
        amounts[cluster.asks[key].app].append(cluster.asks[key].resources)
    for name, held in sorted(amounts.items()):
        app = cluster.apps[name]
        yield Holder("application", name, app.user, app.queue, total_of(held))
    for key, foreign in sorted(cluster.partition.foreign.items()):
        if foreign.node == node:
            yield Holder("foreign", key, None, None, foreign.resources)


def _largest_first(holders: Iterable[Holder], types: Iterable[str], ask: Ask) -> list[Holder]:
    wanted = sorted(types)
    narrowed = (
        replace(holder, resources={k: holder.resources[k] for k in wanted if k in holder.resources})
        for holder in holders
    )
    return sorted(
        (holder for holder in narrowed if holder.resources),
        key=lambda holder: -max(n / ask.resources[kind] for kind, n in holder.resources.items()),
    )
