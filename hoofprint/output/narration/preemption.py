"""Sentences about victims, and the attempts and timers that lead to them."""

from hoofprint.domain import events as ev
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import format_duration
from hoofprint.output.narration.phrases import bound, tells, the_ask


@tells(ev.VictimMarked)
def _victim_marked(event: ev.VictimMarked) -> str:
    claimant, preemptor = event.claimant, event.preemptor
    holding = f"{claimant.queue} holds {format_resources(claimant.allocated)}"
    marked = f"{the_ask(event)} on {event.node} was marked for preemption"
    if event.kind == "observed":
        by = f" by {preemptor.key} of {preemptor.app}" if preemptor else ""
        return f"{the_ask(event)} on {event.node} was preempted{by}, as its scheduler reports"
    if preemptor is None:
        return f"{marked}: {holding}, over its max of {bound(claimant.max)}"
    marked += f" by {preemptor.key} of {preemptor.app}"
    if event.kind == "required_node":
        return f"{marked}, which requires that node"
    if claimant.guaranteed:
        return f"{marked}: {holding} and is guaranteed {format_resources(claimant.guaranteed)}"
    return f"{marked}: {holding} and claims the guarantee of a queue above it"


@tells(ev.AttemptsStarted)
def _attempts_started(event: ev.AttemptsStarted) -> str:
    return (
        f"{the_ask(event)} failed to preempt, and tries again every {format_duration(event.period)}"
    )


@tells(ev.AttemptsEnded)
def _attempts_ended(event: ev.AttemptsEnded) -> str:
    return f"{the_ask(event)} stopped its regular attempts to preempt"


@tells(ev.QuotaTimerArmed)
def _quota_timer_armed(event: ev.QuotaTimerArmed) -> str:
    return f"queue {event.queue} is over its max: the countdown to quota preemption started"


@tells(ev.QuotaTimerCleared)
def _quota_timer_cleared(event: ev.QuotaTimerCleared) -> str:
    return f"the countdown to quota preemption in {event.queue} was cancelled"


@tells(ev.QuotaTimerFired)
def _quota_timer_fired(event: ev.QuotaTimerFired) -> str:
    return (
        f"the countdown to quota preemption in {event.queue} ran out: "
        f"it gives up at most {format_resources(event.target)}"
    )
