"""Preemptions that happened, and why one does not."""

from hoofprint.domain import events as ev
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import format_duration, to_datetime
from hoofprint.explain.answers import Cause, PreemptionOutlook, Victim
from hoofprint.explain.preemption import PreemptionCheck, Spared
from hoofprint.output.documents import datetime_or_none
from hoofprint.output.text import count, some
from hoofprint.output.units import coming, format_time
from hoofprint.projections.workload import Ask

_FAILURES = {
    "already_preempted": "an ask preempts only once, and this one has",
    "disabled": "it is switched off for the partition",
    "not_allowed": "the ask has allow_preempt_other: false",
    "not_reached": "it is not tried while {obstacle} holds",
    "no_suitable_node": "no node could take the ask even when empty",
    "no_victims_on_required_node": "evicting all that may go from {node} (priority {priority} or "
    "lower, not tied to the node, not leaving already) frees too little, or enough is leaving",
    "no_guarantee": "neither {queue} nor a queue above it has a guarantee",
    "over_guarantee": "the ask does not fit what is left of the guarantee",
    "no_candidates": "no allocation may be taken",
    "no_node": "the allocations that may be taken clear no node for it",
    "no_headroom": "the allocations that may be taken leave its queue without headroom",
    "no_victims": "no victim is needed, as enough room is free or being released",
}
_SHIELDS = {
    "own_queue": "in its own queue",
    "policy_disabled": "shielded by preemption.policy: disabled",
    "within_guarantee": "within their queue's guarantee",
    "priority": "of higher priority, with the queues' offsets and fences",
    "other_types": "holding no type that it asks for",
    "required_node": "tied to a required node",
    "releasing": "leaving already",
    "spared": "spared for now",
    "exceeds_surplus": "larger than what their queue holds above its guarantee",
    "exceeds_budget": "larger than what is left of the guarantee",
}


def describe_check(ask: Ask, queue: str, check: PreemptionCheck, now: int) -> PreemptionOutlook:
    attempt, plan = check.next_attempt, check.plan
    details = [
        f"{budget.queue} is guaranteed {format_resources(budget.guaranteed)}, and uses "
        + format_resources({kind: budget.used.get(kind, 0) for kind in budget.guaranteed})
        for budget in check.budgets
    ]
    details += [_spared(spared, check) for spared in check.spared]
    if plan:
        victims = some([f"{victim.key} of {victim.app}" for victim in plan.victims])
        message = f"Preemption can help: as things stand it would evict {victims}, for {plan.node}."
    else:
        facts = {"queue": queue, "node": ask.required_node, "priority": ask.priority}
        cause = _FAILURES[check.outcome].format(obstacle=check.obstacle, **facts)
        message = f"Preemption does not help: {cause}."
    if closed := check.closed_nodes:
        details.append(f"{count(len(closed), 'node')} reserved for another ask: {some(closed)}")
    if plan and attempt is not None:
        delay = check.delay and f", after its preemption.delay of {format_duration(check.delay)}"
        details.append(f"its next attempt is due {coming(attempt, now)}{delay or ''}")
    return PreemptionOutlook(
        code=check.outcome,
        message=message,
        details=details,
        next_attempt=datetime_or_none(attempt),
        victims=[victim.key for victim in plan.victims] if plan else [],
        guarantees=list(check.budgets),
        spared={spared.why: spared.queues for spared in check.spared},
    )


def _spared(spared: Spared, check: PreemptionCheck) -> str:
    if spared.why != "outside_boundary":
        rule = _SHIELDS[spared.why]
    elif check.fenced:
        rule = f"outside the preemption fence of {check.boundary}"
    else:
        rule = f"outside {check.boundary}, which lacks headroom for the ask"
    total = count(sum(spared.queues.values()), "allocation")
    return f"{total} {rule}: {some(list(spared.queues), most=3)}"


def describe_victim(mark: ev.VictimMarked, cause: Cause | None = None) -> Victim:
    """One victim, with the evidence that its event holds."""
    by, claimant, when = mark.preemptor, mark.claimant, format_time(mark.at)
    details = [_figures(claimant)]
    if mark.kind == "observed":
        culprit = f"{by.key} of {by.app} ({by.user} in {by.queue})" if by else "its scheduler"
        rule, details = "the cluster reported this; hoofprint did not decide it", []
    elif by is None:
        culprit = f"the max of {claimant.queue}"
        rule = f"{claimant.queue} stayed over its max past its quota.preemption.delay"
        if cause:
            details.append(f"what put it over: {cause.message}")
    else:
        culprit = f"{by.key} of {by.app} ({by.user} in {by.queue})"
        need = f"{by.key} asked for {format_resources(by.resources)} at priority {by.priority}"
        details.insert(0, f"{need}; {mark.key} had priority {mark.priority}")
        if mark.kind == "required_node":
            rule = f"{by.key} can run only on {mark.node}, and no guarantee or policy applies"
            details.pop()
        elif claimant.guaranteed:
            rule = f"{claimant.queue} was below its guarantee"
        else:
            rule = f"{claimant.queue} claimed the guarantee of a queue above it"
    if mark.kind in ("guarantee", "quota") and mark.donor.queue != claimant.queue:
        details.append(_figures(mark.donor))
    amount = format_resources(mark.resources)
    return Victim(
        message=f"It was preempted at {when} (event {mark.seq}) by {culprit}.",
        details=[f"rule {mark.kind}: {rule}", *details],
        summary=f"{mark.key} of {mark.app} ({mark.user} in {mark.queue}), {amount} on "
        f"{mark.node}, at {when} (event {mark.seq}), by {by.key if by else culprit}, "
        f"rule {mark.kind}{f', as {cause.message}' if cause else ''}",
        seq=mark.seq,
        at=to_datetime(mark.at),
        key=mark.key,
        application=mark.app,
        node=mark.node,
        resources=mark.resources,
        rule=mark.kind,
        by=by,
        claimant=claimant,
        donor=mark.donor,
        cause=cause,
    )


def _figures(queue: ev.QueueFigures) -> str:
    guarantee = format_resources(queue.guaranteed) if queue.guaranteed else "nothing"
    maximum = f", max {format_resources(queue.max)}" if queue.max else ""
    return (
        f"{queue.queue} held {format_resources(queue.allocated)}; guaranteed {guarantee}{maximum}"
    )
