"""Whom an ask may preempt between queues. This shares no code with the choice of victims."""

from hoofprint.domain.settings import lineage
from hoofprint.projections.invariants.legality.bounds import settled_amount
from hoofprint.projections.invariants.legality.rules import Illegal
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask


def require_fair_victim(cluster: Cluster, ask: Ask, victim: Ask) -> None:
    asking, giving = cluster.apps[ask.app].queue, cluster.apps[victim.app].queue
    if not cluster.partition.settings.preemption_enabled:
        raise Illegal("preemption is switched off in its partition")
    if not any(cluster.queues[path].settings.guaranteed for path in lineage(asking)):
        raise Illegal(f"{asking} has no guarantee to preempt for")
    if cluster.queues[giving].settings.policy.preemption == "disabled":
        raise Illegal(f"preemption is disabled in {giving}")
    for path in lineage(asking):
        if cluster.queues[path].settings.policy.preemption == "fence" and path not in lineage(
            giving
        ):
            raise Illegal(f"{giving} is outside the preemption fence at {path}")
    if victim.resources.keys().isdisjoint(ask.resources):
        raise Illegal(f"{victim.key} holds nothing that {ask.key} asks for")
    if not _is_surplus(cluster, ask, asking, victim, giving):
        raise Illegal(f"{giving} is not that far over its guarantee")
    if not _is_outranked(cluster, ask, asking, victim, giving):
        raise Illegal(f"the priority of {victim.key} protects it from {ask.key}")


def _is_surplus(cluster: Cluster, ask: Ask, asking: str, victim: Ask, giving: str) -> bool:
    shared = lineage(asking) if cluster.queues[asking].settings.guaranteed else ()
    surplus: dict[str, int] = {}
    for path in lineage(giving):
        guaranteed = {} if path in shared else cluster.queues[path].settings.guaranteed or {}
        # Once its first victim is marked, the preemptor's own size may count as held.
        own = ask.resources if ask.holds_quota and path in lineage(asking) else {}
        for kind in guaranteed.keys() - surplus.keys():
            surplus[kind] = (
                settled_amount(cluster, path, kind) - own.get(kind, 0) - guaranteed[kind]
            )
    in_common = victim.resources.keys() & ask.resources.keys()
    return not surplus or any(surplus.get(kind, 0) >= victim.resources[kind] for kind in in_common)


def _is_outranked(cluster: Cluster, ask: Ask, asking: str, victim: Ask, giving: str) -> bool:
    up = [path for path in lineage(asking) if path not in lineage(giving)]
    down = [path for path in reversed(lineage(giving)) if path not in lineage(asking)]
    priority, fenced = ask.priority, False
    for policy in (cluster.queues[path].settings.policy for path in up):
        priority = policy.priority_offset + (0 if policy.priority_fence else priority)
    for policy in (cluster.queues[path].settings.policy for path in down):
        if policy.priority_fence and policy.priority_offset > priority:
            return False
        fenced |= policy.priority_fence
        priority -= 0 if policy.priority_fence else policy.priority_offset
    return fenced or victim.priority <= priority
