"""Everything that keeps an ask waiting, with the figures that show it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hoofprint.domain.lifecycle import Mode
from hoofprint.domain.resources import Resources, fits, within
from hoofprint.domain.settings import lineage
from hoofprint.explain.filter_results import FilterResults, filter_nodes, node_codes
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster, State
from hoofprint.projections.workload import App, Ask
from hoofprint.scheduler.filters import FILTERS
from hoofprint.scheduler.limits import (
    Allowance,
    Blocker,
    allowances,
    headroom_blockers,
    held_quota_blockers,
    settled_usage,
    slot_blockers,
    waits_for_placeholder,
)

CODES = (
    "held",
    "unbound",
    "waiting_for_victims",
    "waiting_for_placeholder",
    "queue_max_applications",
    "user_max_applications",
    "group_max_applications",
    "user_limit",
    "group_limit",
    "queue_max",
    "cluster_full",
    "reserved",
    *(each.code for each in FILTERS),
    "nodes_reserved",
    "no_node_fits",
    "nodes_cordoned",
    "backoff",
    "paused",
    "not_placed",
    "not_yet_scheduled",
)
"""In the order in which they are listed."""

Owner = Literal["queue", "user", "group"]


@dataclass(frozen=True)
class Reason:
    code: str
    never: bool = field(default=False, kw_only=True)  # it would hold in an idle cluster too


@dataclass(frozen=True)
class AwaitsVictims(Reason):
    victims: list[Ask]  # not confirmed yet


@dataclass(frozen=True)
class AwaitsPlaceholder(Reason):
    placeholders: list[Ask]  # of its task group, oldest first
    deadline: int | None


@dataclass(frozen=True)
class Bound(Reason):
    owner: Owner
    name: str  # of the owner
    queue: str  # where it is set

    @property
    def title(self) -> str:
        if self.code == "cluster_full":
            return "the cluster's capacity"
        if isinstance(self, NoSlot):
            what = "maxapplications"
        else:
            what = "max" if self.owner == "queue" else "limit"
        whose = "" if self.owner == "queue" else f"{self.owner} {self.name} in "
        return f"the {what} of {whose}{self.queue}"


@dataclass(frozen=True)
class NoSlot(Bound):
    limit: int
    running: int


@dataclass(frozen=True)
class NoHeadroom(Bound):
    """The amounts hold only the types that fall short."""

    asked: Resources
    limit: Resources
    used: Resources
    held_for: Sequence[Ask] = ()  # preemptors, if only their quota is in the way; `used` has it


@dataclass(frozen=True)
class Reserved(Reason):
    node: Node
    since: int


@dataclass(frozen=True)
class NoNode(Reason):
    results: FilterResults


@dataclass(frozen=True)
class Backoff(Reason):
    period: int
    next_visit: int


@dataclass(frozen=True)
class NotBefore(Reason):
    until: int


def _all_nodes(cluster: Cluster, _: Ask) -> Iterable[Node]:
    return cluster.nodes.values()


class Situation(NamedTuple):
    """All that a waiting ask's reasons depend on."""

    cluster: Cluster
    now: int
    rules: int
    mode: Mode
    nodes: Callable[[Cluster, Ask], Iterable[Node]] = _all_nodes  # or one of `node_samples`

    @classmethod
    def of(cls, state: State, partition: str, now: int) -> "Situation":
        return cls(state.partitions[partition], now, state.rules, state.mode)


def find_reasons(situation: Situation, ask: Ask) -> list[Reason]:
    """For an ask that is not allocated, in the order of `CODES`. There is always one."""
    return list(_reasons(situation, ask)) or [_nothing_in_the_way(situation)]


def first_reason(situation: Situation, ask: Ask) -> Reason:
    """It looks at the nodes only if no limit is in the way."""
    return next(_reasons(situation, ask), None) or _nothing_in_the_way(situation)


def held_until(ask: Ask, mode: Mode) -> int:
    """Only another scheduler holds an ask back; hoofprint tries each as it arrives."""
    held = ask.details and ask.details.held
    return ask.at + held if held and mode == "observe" else 0


def _nothing_in_the_way(situation: Situation) -> Reason:
    return Reason("not_placed" if situation.mode == "observe" else "not_yet_scheduled")


def can_never_run(ask: Ask, reasons: list[Reason]) -> bool:
    """Whether the ask can never run as things are configured."""
    for reason in reasons:
        if isinstance(reason, AwaitsPlaceholder) and any(  # a swap ignores every limit
            held.state == "allocated" and fits(ask.resources, held.resources)
            for held in reason.placeholders
        ):
            return any(reason.never for reason in reasons if isinstance(reason, NoNode))
    return any(reason.never for reason in reasons)


def _reasons(situation: Situation, ask: Ask) -> Iterator[Reason]:
    cluster, now, rules, mode, nodes = situation
    app = cluster.apps[ask.app]
    if ask.state == "replacing":
        if ask.partner and ask.partner in cluster.asks:  # it leaves one event before the swap ends
            yield _awaits_placeholder(cluster, app, ask)
        return
    if now < (eligible := held_until(ask, mode)):
        yield NotBefore("held", eligible)
    if now < ask.not_before:
        yield NotBefore("unbound", ask.not_before)
    victims = (cluster.asks.get(key) for key in ask.victims)
    if marked := [victim for victim in victims if victim and victim.preempted_by == ask.key]:
        yield AwaitsVictims("waiting_for_victims", marked)
    if waits_for_placeholder(app, ask):
        yield _awaits_placeholder(cluster, app, ask)
    for blocker in slot_blockers(cluster, app):
        yield _no_slot(cluster, app, blocker)
    full = [
        _no_headroom(cluster, app, ask, b) for b in headroom_blockers(cluster, app, ask.resources)
    ]
    full += [_held_quota(cluster, ask, b) for b in held_quota_blockers(cluster, app, ask, rules)]
    yield from sorted(full, key=lambda reason: CODES.index(reason.code))
    if ask.reservation:
        node = cluster.nodes[ask.reservation.node]
        if not fits(ask.resources, node.available):
            yield Reserved("reserved", node, ask.reservation.at)
    results = filter_nodes(cluster, ask, nodes(cluster, ask))
    for code in node_codes(results, ask):
        yield NoNode(code, results, never=results.none_suitable)
    if app.backoff:
        yield Backoff("backoff", app.backoff.period, app.backoff.next_after(now))
    if mode == "pause":
        yield Reason("paused")


def _awaits_placeholder(cluster: Cluster, app: App, ask: Ask) -> Reason:
    # For one event of a swap, the partner has ended and the ask has not started yet.
    others = filter(None, map(cluster.asks.get, [ask.partner] if ask.partner else app.asks))
    group = [other for other in others if other.placeholder and other.task_group == ask.task_group]
    return AwaitsPlaceholder(
        "waiting_for_placeholder",
        sorted(group, key=lambda placeholder: placeholder.seq),
        app.placeholder_timer.deadline if app.placeholder_timer else None,
    )


def _allowance(cluster: Cluster, app: App, blocker: Blocker) -> Allowance | None:
    """The user's or group's limit that is in the way; None if it is the queue's own."""
    for allowance in allowances(cluster, app):
        if blocker.code.startswith(allowance.kind) and blocker.queue == allowance.queue:
            return allowance
    return None


def _no_slot(cluster: Cluster, app: App, blocker: Blocker) -> Reason:
    code, path = blocker.code, blocker.queue
    if own := _allowance(cluster, app, blocker):
        running = len(own.level.applications)
        return NoSlot(code, own.kind, own.name, path, own.limit.applications, running)
    queue = cluster.queues[path]
    return NoSlot(code, "queue", path, path, queue.settings.max_applications, queue.slots)


def _no_headroom(cluster: Cluster, app: App, ask: Ask, blocker: Blocker) -> Reason:
    queue = cluster.queues[blocker.queue]
    own = _allowance(cluster, app, blocker)
    limit = own.limit.resources if own else queue.max or {}
    used = own.level.usage if own else queue.allocated
    short = {kind: n for kind, n in ask.resources.items() if not within({kind: n}, limit, used)}
    return NoHeadroom(
        blocker.code,
        own.kind if own else "queue",
        own.name if own else queue.path,
        queue.path,
        asked=short,
        limit={kind: limit[kind] for kind in short},
        used={kind: used.get(kind, 0) for kind in short},
        never=not within(short, limit, {}),
    )


def _held_quota(cluster: Cluster, ask: Ask, blocker: Blocker) -> Reason:
    path = blocker.queue
    limit, used = cluster.queues[path].max or {}, settled_usage(cluster, path)
    short = {kind: n for kind, n in ask.resources.items() if not within({kind: n}, limit, used)}
    preemptors = (
        other
        for other in cluster.asks.values()
        if other.holds_quota
        and not short.keys().isdisjoint(other.resources)
        and path in lineage(cluster.apps[other.app].queue)
    )
    return NoHeadroom(
        blocker.code,
        "queue",
        path,
        path,
        asked=short,
        limit={kind: limit[kind] for kind in short},
        used={kind: used.get(kind, 0) for kind in short},
        held_for=sorted(preemptors, key=lambda other: other.seq),
    )


def counts_against(cluster: Cluster, app: App, bound: Bound) -> bool:
    """Whether the application is one of those that have used the bound up."""
    owners = {"queue": bound.name, "user": app.user, "group": app.group}
    if not app.live or owners[bound.owner] != bound.name or bound.queue not in lineage(app.queue):
        return False
    if isinstance(bound, NoHeadroom):
        return not app.allocated.keys().isdisjoint(bound.asked)
    return cluster.queues[app.queue].apps[app.name] if bound.owner == "queue" else app.listed
