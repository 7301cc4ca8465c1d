"""Preemptions that happened, and why one does not."""

from msgspec.structs import asdict

from hoofprint.domain import events as ev
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import format_duration, format_instant
from hoofprint.explain.preemption import Prospect, Spared
from hoofprint.output.documents import Document, instant_or_none
from hoofprint.output.text import count, some
from hoofprint.output.units import coming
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
    "exceeds_surplus": "larger than what their queue holds above its guarantee",
    "exceeds_budget": "larger than what is left of the guarantee",
}


def prospect_document(ask: Ask, queue: str, prospect: Prospect, now: int) -> Document:
    attempt, plan = prospect.next_attempt, prospect.plan
    details = [
        f"{path} is guaranteed {format_resources(guaranteed)}, and uses "
        + format_resources({kind: used.get(kind, 0) for kind in guaranteed})
        for path, guaranteed, used in prospect.budgets
    ]
    details += [_spared(spared, prospect) for spared in prospect.spared]
    if plan:
        victims = some([f"{victim.key} of {victim.app}" for victim in plan.victims])
        message = f"Preemption can help: as things stand it would evict {victims}, for {plan.node}."
    else:
        facts = {"queue": queue, "node": ask.required_node, "priority": ask.priority}
        cause = _FAILURES[prospect.outcome].format(obstacle=prospect.obstacle, **facts)
        message = f"Preemption does not help: {cause}."
    if closed := prospect.closed_nodes:
        details.append(f"{count(len(closed), 'node')} reserved for another ask: {some(closed)}")
    if attempt is not None:
        delay = (
            prospect.delay and f", after its preemption.delay of {format_duration(prospect.delay)}"
        )
        details.append(f"its next attempt is due {coming(attempt, now)}{delay or ''}")
    return {
        "code": prospect.outcome,
        "message": message,
        "details": details,
        "next_attempt": instant_or_none(attempt),
        "victims": [victim.key for victim in plan.victims] if plan else [],
        "guarantees": [budget._asdict() for budget in prospect.budgets],
        "spared": {spared.why: spared.queues for spared in prospect.spared},
    }


def _spared(spared: Spared, prospect: Prospect) -> str:
    if spared.why != "outside_boundary":
        rule = _SHIELDS[spared.why]
    elif prospect.fenced:
        rule = f"outside the preemption fence of {prospect.boundary}"
    else:
        rule = f"outside {prospect.boundary}, which lacks headroom for the ask"
    total = count(sum(spared.queues.values()), "allocation")
    return f"{total} {rule}: {some(list(spared.queues), most=3)}"


def mark_document(mark: ev.VictimMarked) -> Document:
    """One victim, with the evidence that its event holds."""
    by, claimant, when = mark.preemptor, mark.claimant, format_instant(mark.at)
    details = [_figures(claimant)]
    if by is None:
        culprit = f"the max of {claimant.queue}"
        rule = f"{claimant.queue} stayed over its max past its quota.preemption.delay"
        if mark.quota_change:
            details.append(f"event {mark.quota_change} put it over")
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
    if mark.kind != "required_node" and mark.donor.queue != claimant.queue:
        details.append(_figures(mark.donor))
    amount = format_resources(mark.resources)
    return {
        "message": f"It was preempted at {when} (event {mark.seq}) by {culprit}.",
        "details": [f"rule {mark.kind}: {rule}", *details],
        "summary": f"{mark.key} of {mark.app} ({mark.user} in {mark.queue}), {amount} on "
        f"{mark.node}, at {when} (event {mark.seq}), by {by.key if by else culprit}, "
        f"rule {mark.kind}",
        "seq": mark.seq,
        "at": when,
        "key": mark.key,
        "application": mark.app,
        "node": mark.node,
        "resources": mark.resources,
        "rule": mark.kind,
        "by": asdict(by) if by else None,
        "claimant": asdict(claimant),
        "donor": asdict(mark.donor),
    }


def _figures(queue: ev.QueueFigures) -> str:
    guarantee = format_resources(queue.guaranteed) if queue.guaranteed else "nothing"
    maximum = f", max {format_resources(queue.max)}" if queue.max else ""
    return (
        f"{queue.queue} held {format_resources(queue.allocated)}; guaranteed {guarantee}{maximum}"
    )
