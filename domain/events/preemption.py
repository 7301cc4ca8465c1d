"""Victims, the evidence against them, and the timers that lead there."""

from typing import Literal

from hoofprint.domain.events.base import AskEvent, QueueEvent
from hoofprint.domain.fact import Fact
from hoofprint.domain.resources import Resources

PreemptionKind = Literal["guarantee", "required_node", "quota", "observed"]


class Preemptor(Fact, frozen=True, kw_only=True):
    key: str
    app: str
    user: str
    queue: str
    priority: int
    resources: Resources


class QueueFigures(Fact, frozen=True, kw_only=True):
    """A queue just before the first victim of a preemption was marked."""

    queue: str
    allocated: Resources
    preempting: Resources
    guaranteed: Resources | None
    max: Resources | None


class VictimMarked(AskEvent, frozen=True, kw_only=True):
    type: Literal["victim_marked"] = "victim_marked"
    node: str
    priority: int
    kind: PreemptionKind
    preemptor: Preemptor | None  # None for a quota, or if the source did not say
    quota_change: int | None  # the `seq` of the command that put the queue over its quota
    claimant: QueueFigures  # the preemptor's queue, or the one over its quota
    donor: QueueFigures  # the victim's queue


class AttemptsStarted(AskEvent, frozen=True, kw_only=True):
    """It failed to preempt at `since`, and fails again every `period` until told otherwise."""

    type: Literal["attempts_started"] = "attempts_started"
    since: int
    period: int


class AttemptsEnded(AskEvent, frozen=True, kw_only=True):
    type: Literal["attempts_ended"] = "attempts_ended"
    not_before: int  # the earliest time of its next attempt


class QuotaTimerArmed(QueueEvent, frozen=True, kw_only=True):
    type: Literal["quota_timer_armed"] = "quota_timer_armed"


class QuotaTimerCleared(QueueEvent, frozen=True, kw_only=True):
    type: Literal["quota_timer_cleared"] = "quota_timer_cleared"


class QuotaTimerFired(QueueEvent, frozen=True, kw_only=True):
    type: Literal["quota_timer_fired"] = "quota_timer_fired"
    target: Resources  # the most that its victims may total
