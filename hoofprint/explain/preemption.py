"""Why preemption does not help a waiting ask, or when it will."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from hoofprint.explain.answers import Budget
from hoofprint.explain.reasons import Bound, NoNode, Reason
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.limits import QUEUE_CODES
from hoofprint.scheduler.preemption.attempts import earliest_attempt, may_preempt
from hoofprint.scheduler.preemption.candidates import Candidates, Shield, Usage
from hoofprint.scheduler.preemption.guarantee import Failure, Plan, rehearse_preemption
from hoofprint.scheduler.preemption.planner import Refusal, guarantors
from hoofprint.scheduler.preemption.required_node import victims_on_required_node

Outcome = (
    Failure
    | Literal[
        "possible",
        "already_preempted",
        "disabled",
        "not_allowed",
        "not_reached",
        "no_suitable_node",
        "no_victims_on_required_node",
    ]
)


class Spared(NamedTuple):
    """The allocations that one rule keeps from being victims."""

    why: Shield | Refusal
    queues: dict[str, int]  # how many in each


class PreemptionCheck(NamedTuple):
    outcome: Outcome
    obstacle: str | None = None  # the code of the reason that keeps it from trying
    plan: Plan | None = None
    next_attempt: int | None = None
    delay: int | None = None  # its queue's `preemption.delay`, while that has not passed
    budgets: Sequence[Budget] = ()
    boundary: str | None = None
    fenced: bool = False  # or else the boundary is where a maximum would be exceeded
    spared: Sequence[Spared] = ()
    closed_nodes: Sequence[str] = ()  # suitable, but reserved for another ask


def check_preemption(
    cluster: Cluster, ask: Ask, reasons: list[Reason], now: int
) -> PreemptionCheck | None:
    """None where the question does not arise, because room is there or on its way."""
    codes = {reason.code for reason in reasons}
    if codes & {"held", "parked", "unbound", "waiting_for_victims", "waiting_for_placeholder"}:
        return None
    if codes <= {"not_yet_scheduled", "not_placed", "backoff", "paused"}:
        return None
    if ask.victims:
        return PreemptionCheck("already_preempted")
    if not ask.required_node and not cluster.partition.settings.preemption_enabled:
        return PreemptionCheck("disabled")
    if not ask.required_node and not may_preempt(ask):
        return PreemptionCheck("not_allowed")
    for reason in reasons:
        if isinstance(reason, Bound) and (ask.required_node or reason.code not in QUEUE_CODES):
            return PreemptionCheck("not_reached", reason.code)
    if any(isinstance(reason, NoNode) and reason.never for reason in reasons):
        return PreemptionCheck("no_suitable_node")
    if ask.required_node:
        node = cluster.nodes[ask.required_node]
        if victims := victims_on_required_node(cluster, ask, node):
            return PreemptionCheck("possible", plan=Plan(node.name, victims))
        return PreemptionCheck("no_victims_on_required_node")
    return _between_queues(cluster, ask, now)


def _between_queues(cluster: Cluster, ask: Ask, now: int) -> PreemptionCheck:
    leaf = cluster.apps[ask.app].queue
    outcome, refused, closed_nodes = rehearse_preemption(cluster, ask, now)
    if outcome == "no_guarantee":
        return PreemptionCheck("no_guarantee")
    delay = cluster.queues[leaf].settings.policy.preemption_delay
    timing = PreemptionCheck(
        "possible",
        next_attempt=_next_attempt(cluster, ask, delay, now),
        delay=delay if now < ask.at + delay else None,
    )
    if isinstance(outcome, Plan):
        return timing._replace(plan=outcome)
    usage = Usage(cluster)
    budgets = [
        Budget(queue.path, queue.settings.guaranteed or {}, usage[queue.path])
        for queue in guarantors(cluster.queues, leaf)
    ]
    if outcome in ("over_guarantee", "no_victims"):
        return timing._replace(outcome=outcome, budgets=budgets)
    candidates = Candidates(cluster, ask)
    passed_over = [(cluster.apps[cluster.asks[key].app].queue, why) for key, why in refused.items()]
    return timing._replace(
        outcome=outcome,
        closed_nodes=sorted(closed_nodes),
        budgets=budgets,
        boundary=candidates.boundary,
        fenced=cluster.queues[candidates.boundary].settings.policy.preemption == "fence",
        spared=_count_spared([*passed_over, *candidates.shielded()]),
    )


def _next_attempt(cluster: Cluster, ask: Ask, delay: int, now: int) -> int:
    if ask.attempts:
        return ask.attempts.next_after(now)
    app = cluster.apps[ask.app]
    earliest = max(now, earliest_attempt(ask, delay))
    if app.backoff:
        return app.backoff.next_after(max(now, earliest - 1))
    return earliest


def _count_spared(allocations: Iterable[tuple[str, Shield | Refusal]]) -> list[Spared]:
    """The commonest rule first."""
    counts: dict[Shield | Refusal, Counter[str]] = defaultdict(Counter)
    for queue, why in allocations:
        counts[why][queue] += 1
    ranked = sorted(counts.items(), key=lambda item: (-item[1].total(), item[0]))
    return [Spared(why, dict(sorted(queues.items()))) for why, queues in ranked]
