"""When an ask tries to preempt between queues.

Failed attempts repeat every 15 s. The start and the end of such a series are events, and the
repeats between them are computed. Where no queue on the path has a guarantee an attempt cannot
succeed, so nothing is written at all.
"""

from domain import events as ev
from domain.time import SECOND
from hoofprint.scheduler.allocation import end_reservation, reserve
from hoofprint.scheduler.draft import Draft
from hoofprint.scheduler.fitting import shape_of
from hoofprint.scheduler.limits import (
    QUEUE_CODES,
    headroom_blocker,
    slot_blocker,
    waits_for_placeholder,
)
from hoofprint.scheduler.ordering import oldest_first
from hoofprint.scheduler.preemption.guarantee import Plan, guarantors, plan_preemption
from hoofprint.scheduler.preemption.victims import mark_for_ask
from projections.state import Cluster
from projections.workload import App, Ask

ATTEMPT_PERIOD = 15 * SECOND


def attempts_of(key: str) -> tuple[str, str]:
    """The name of an ask's series of attempts."""
    return "attempts", key


def preemption_delay(cluster: Cluster, leaf: str) -> int | None:
    """None where attempts are not made, or are hopeless for want of a guarantee."""
    if cluster.partition.settings.preemption_enabled and guarantors(cluster.queues, leaf):
        return cluster.queues[leaf].settings.policy.preemption_delay
    return None


def may_preempt(ask: Ask) -> bool:
    return ask.allow_preempt_other and ask.required_node is None and not ask.victims


def earliest_attempt(ask: Ask, delay: int) -> int:
    return max(ask.at + delay, ask.next_attempt)


def attempt_is_due(draft: Draft, ask: Ask, delay: int | None) -> bool:
    if delay is None or draft.now < earliest_attempt(ask, delay) or not may_preempt(ask):
        return False
    return ask.attempts is None or draft.is_due(ask.attempts, attempts_of(ask.key))


def try_preemption(draft: Draft, app: App, ask: Ask) -> bool:
    if not attempt_is_due(draft, ask, preemption_delay(draft.cluster, app.queue)):
        return False
    if draft.hopeless_until != draft.batch.seq:
        draft.hopeless.clear()
    kind = app.queue, shape_of(ask), ask.priority, ask.reservation  # all that a plan depends on
    if kind not in draft.hopeless:
        if isinstance(plan := plan_preemption(draft.cluster, ask, draft.now), Plan):
            _carry_out(draft, ask, plan)
            return True
        draft.hopeless.add(kind)
    draft.repeated.add(attempts_of(ask.key))
    if ask.attempts is None:
        period = ATTEMPT_PERIOD
        if app.backoff:  # it is reached only at visits, so the period is a whole number of those
            period = -(-period // app.backoff.period) * app.backoff.period
        draft.emit_ask(ev.AttemptsStarted, ask, since=draft.now, period=period, cause=ask.seq)
    draft.hopeless_until = draft.batch.seq
    return False


def _carry_out(draft: Draft, ask: Ask, plan: Plan) -> None:
    mark_for_ask(draft, ask, plan.victims, "guarantee")
    end_reservation(draft, ask, "moved")
    for key in draft.cluster.nodes[plan.node].reservations:
        end_reservation(draft, draft.cluster.asks[key], "displaced")
    reserve(draft, ask, plan.node)


def end_lapsed_attempts(draft: Draft, ask: Ask) -> None:
    """At the end of a batch: a series whose attempt was due and not made is over."""
    if ask.attempts and draft.is_due(ask.attempts, attempts_of(ask.key)):
        draft.cause = ask.seq
        _end_series(draft, ask)


def end_all_attempts(draft: Draft, app: App) -> None:
    """The application's visits change their rhythm, so its asks' attempts start afresh."""
    for ask in oldest_first(draft.cluster, app.asks):
        if ask.attempts:
            _end_series(draft, ask)


def _end_series(draft: Draft, ask: Ask) -> None:
    assert ask.attempts
    missed = draft.is_due(ask.attempts, attempts_of(ask.key))
    latest = (draft.now if missed else ask.attempts.next_after(draft.now)) - ask.attempts.period
    draft.emit_ask(ev.AttemptsEnded, ask, not_before=latest + ATTEMPT_PERIOD)


def resume_rhythm(draft: Draft, before: Cluster, leaf: str) -> None:
    """A leaf that gains its first guarantee has asks whose unwritten attempts now matter."""
    was_hopeless = before.partition.settings.preemption_enabled and not guarantors(
        before.queues, leaf
    )
    if not was_hopeless or not before.nodes or preemption_delay(draft.cluster, leaf) is None:
        return
    delay = before.queues[leaf].settings.policy.preemption_delay
    keys = (key for name in before.queues[leaf].apps for key in before.apps[name].asks)
    for ask in oldest_first(before, keys):
        since = earliest_attempt(ask, delay)
        if since <= draft.now and ask.attempts is None and _reaches_preemption(before, ask):
            draft.emit_ask(ev.AttemptsStarted, ask, since=since, period=ATTEMPT_PERIOD)


def _reaches_preemption(cluster: Cluster, ask: Ask) -> bool:
    app = cluster.apps[ask.app]
    if ask.state != "pending" or not may_preempt(ask) or waits_for_placeholder(app, ask):
        return False
    blocker = slot_blocker(cluster, app) or headroom_blocker(cluster, app, ask)
    return not app.backoff and (blocker is None or blocker.code in QUEUE_CODES)
