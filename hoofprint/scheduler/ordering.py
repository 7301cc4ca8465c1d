"""Who goes first: sort keys for queues, applications, asks and nodes. Lower keys go first."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from msgspec import Struct

from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import PartitionSettings, Policy, lineage
from hoofprint.projections.nodes import Node
from hoofprint.projections.queues import Queue, Queues
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App, Ask

Rank = tuple[Any, ...]
_Amounts = tuple[tuple[str, int], ...]

_SCALE = 192
_WHOLE = 1 << _SCALE
_LOWEST_PRIORITY, _HIGHEST_PRIORITY = -(2**31), 2**31 - 1


def ratio(amount: int, divisor: int) -> int:
    """An integer that sorts exactly as the fraction does, and much faster.

    Two fractions with divisors below 2^96 differ by more than 2^-192 or not at all.
    """
    return (amount << _SCALE) // divisor


class AskRank(Struct, frozen=True, order=True, gc=False):
    minus_priority: int
    seq: int
    key: str


class QueueRank(Struct, frozen=True, order=True, gc=False):
    first: int  # its share and its negated priority, in the order that its parent sets
    second: int
    minus_pending: int
    path: str


def ask_rank(ask: Ask) -> AskRank:
    return AskRank(-ask.priority, ask.seq, ask.key)


def oldest_first(cluster: Cluster, keys: Iterable[str]) -> list[Ask]:
    asks = cluster.workload.asks
    return sorted((asks[key] for key in keys), key=lambda ask: ask.seq)


def app_rank(app: App, priority: int, leaf: Queue) -> Rank:
    policy = leaf.settings.policy
    if policy.sort_policy == "fifo":
        return (-priority, app.seq) if policy.sort_by_priority else (app.seq,)
    usage = relative_sizes(app.real_allocated, leaf.settings.guaranteed)
    return (-priority, usage, app.seq) if policy.sort_by_priority else (usage, -priority, app.seq)


def relative_sizes(amount: Resources, yardstick: Resources | None) -> tuple[int, ...]:
    """Each type against the yardstick, or plain where that has none; largest first."""
    sizes = (ratio(n, (yardstick or {}).get(kind) or 1) for kind, n in amount.items())
    return tuple(sorted(sizes, reverse=True))


def queue_priority(policy: Policy, highest_inside: int) -> int:
    if policy.priority_fence:
        return policy.priority_offset
    if not policy.priority_offset:
        return highest_inside
    return max(_LOWEST_PRIORITY, min(_HIGHEST_PRIORITY, highest_inside + policy.priority_offset))


def share_divisors(queues: Queues, path: str) -> Resources:
    """Per type, the queue's own guarantee, or else the nearest maximum."""
    divisors: Resources = {}
    for level in reversed(lineage(path)):
        divisors |= queues[level].max or {}
    return divisors | (queues[path].settings.guaranteed or {})


def queue_rank(queue: Queue, priority: int, divisors: Resources, by_priority: bool) -> QueueRank:
    share = 0
    for kind, amount in queue.allocated.items():
        if (divisor := divisors.get(kind)) is not None:
            part = ratio(amount, divisor) if divisor else _WHOLE
            if part > share:
                share = part
    pending = sum(queue.pending.values())
    if by_priority:
        return QueueRank(-priority, share, -pending, queue.path)
    return QueueRank(share, -priority, -pending, queue.path)


def spare_rank(node: Node, ask: Ask) -> Rank:
    """The sum of the shares of its free room that the ask would leave."""
    return _spare(tuple(node.available.items()), tuple(ask.resources.items()))


@lru_cache(maxsize=4096)
def _spare(available: _Amounts, asked: _Amounts) -> Rank:
    wanted = dict(asked)
    rests = ((free - wanted.get(kind, 0), free) for kind, free in available)
    spare = sum((Fraction(rest, free) for rest, free in rests if rest > 0), Fraction())
    return float(spare), spare  # rounding keeps the order, and floats are quicker to compare


class NodeScorer:
    """Scores in doubles, in one fixed order of operations, so that ties fall as YuniKorn's do."""

    def __init__(self, settings: PartitionSettings) -> None:
        weights = ((kind, float(weight)) for kind, weight in settings.node_weights.items())
        self._weights = sorted((kind, weight) for kind, weight in weights if weight > 0)
        self._packs = settings.node_sort == "binpacking"

    def score(self, node: Node) -> float:
        used = weights = 0.0
        for kind, weight in self._weights:
            if capacity := node.capacity.get(kind):
                used += (1 - node.available.get(kind, 0) / capacity) * weight
                weights += weight
        usage = used / weights if weights else 0.0
        return 1 - usage if self._packs else usage
