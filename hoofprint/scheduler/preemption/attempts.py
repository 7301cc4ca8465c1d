"""When an ask tries to preempt between queues.

Failed attempts repeat every 15 s. The start and the end of such a series are events, and the
repeats between them are computed. Where no queue on the path has a guarantee an attempt cannot
succeed, so nothing is written at all.
"""

from hoofprint.domain import events as ev
from hoofprint.domain.resources import fits
from hoofprint.domain.time import SECOND
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App, Ask
from hoofprint.scheduler.allocation import end_reservation, reserve
from hoofprint.scheduler.filters import shape_of
from hoofprint.scheduler.limits import (
    QUEUE_CODES,
    headroom_blocker,
    slot_blocker,
    waits_for_placeholder,
)
from hoofprint.scheduler.ordering import oldest_first
from hoofprint.scheduler.preemption.candidates import Candidates
from hoofprint.scheduler.preemption.guarantee import (
    Plan,
    VictimSearch,
    exceeds_own_guarantee,
    most_room,
    plan_preemption,
)
from hoofprint.scheduler.preemption.planner import guarantors
from hoofprint.scheduler.preemption.victims import mark_for_ask
from hoofprint.scheduler.transaction import PartitionTransaction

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
    return max(ask.at + delay, ask.next_attempt, ask.not_before)


def attempt_is_due(txn: PartitionTransaction, ask: Ask, delay: int | None) -> bool:
    if delay is None or txn.now < earliest_attempt(ask, delay) or not may_preempt(ask):
        return False
    return ask.attempts is None or txn.is_due(ask.attempts, attempts_of(ask.key))


def try_preemption(txn: PartitionTransaction, app: App, ask: Ask, search: VictimSearch) -> bool:
    if not attempt_is_due(txn, ask, preemption_delay(txn.cluster, app.queue)):
        return False
    if plan := _plan(txn, ask, search):
        _carry_out(txn, ask, plan)
        return True
    txn.repeated.add(attempts_of(ask.key))
    if ask.attempts is None:
        period = ATTEMPT_PERIOD
        if app.backoff:  # it is reached only at visits, so the period is a whole number of those
            period = -(-period // app.backoff.period) * app.backoff.period
        txn.emit(
            ev.AttemptsStarted(**txn.about_ask(ask, cause=ask.seq), since=txn.now, period=period)
        )
    txn.hopeless.holds_until(txn.batch.seq)
    txn.reach.holds_until(txn.batch.seq)
    return False


def fails_again(txn: PartitionTransaction, ask: Ask, search: VictimSearch) -> bool:
    """Whether an ask that finds no node would make its attempt, in vain."""
    return _reaches_preemption(txn.cluster, ask, txn.rules) and not _plan(txn, ask, search)


def _plan(txn: PartitionTransaction, ask: Ask, search: VictimSearch) -> Plan | None:
    hopeless, leaf = txn.hopeless.as_of(txn.batch.seq), txn.cluster.apps[ask.app].queue
    kind = leaf, shape_of(ask), ask.priority, ask.reservation  # all that a plan depends on
    if kind not in hopeless and _is_within_reach(txn, ask, search):
        if isinstance(plan := plan_preemption(txn.cluster, ask, txn.now, search), Plan):
            return plan
        hopeless[kind] = True
        if plan in ("no_node", "no_candidates"):  # these may have taken a look at every node
            txn.reach.as_of(txn.batch.seq).setdefault(search.candidates_key(txn.cluster, ask), None)
    return None


def _is_within_reach(txn: PartitionTransaction, ask: Ask, search: VictimSearch) -> bool:
    """After one ask has searched in vain, others with its candidates may need no search."""
    cluster, reach = txn.cluster, txn.reach.as_of(txn.batch.seq)
    if not reach or exceeds_own_guarantee(cluster, ask):
        return True
    outlook = Candidates(cluster, ask).outlook  # quicker to find than the key, but shared by fewer
    if (rooms := reach.get(outlook)) is None:
        if (key := search.candidates_key(cluster, ask)) not in reach:
            return True
        if (rooms := reach[key]) is None:
            rooms = most_room(cluster, ask)
        reach[outlook] = reach[key] = rooms
    return any(fits(ask.resources, room) for room in rooms)


def _carry_out(txn: PartitionTransaction, ask: Ask, plan: Plan) -> None:
    mark_for_ask(txn, ask, plan.victims, "guarantee")
    end_reservation(txn, ask, "moved")
    for key in txn.cluster.nodes[plan.node].reservations:
        end_reservation(txn, txn.cluster.asks[key], "displaced")
    reserve(txn, ask, plan.node)


def end_lapsed_attempts(txn: PartitionTransaction, ask: Ask) -> None:
    """At the end of a batch: a series whose attempt was due and not made is over."""
    if ask.attempts and txn.is_due(ask.attempts, attempts_of(ask.key)):
        txn.cause = ask.seq
        _end_series(txn, ask)


def end_all_attempts(txn: PartitionTransaction, app: App) -> None:
    """The application's visits change their period, so its asks' attempts start afresh."""
    for ask in oldest_first(txn.cluster, app.asks):
        if ask.attempts:
            _end_series(txn, ask)


def _end_series(txn: PartitionTransaction, ask: Ask) -> None:
    assert ask.attempts
    missed = txn.is_due(ask.attempts, attempts_of(ask.key))
    latest = (txn.now if missed else ask.attempts.next_after(txn.now)) - ask.attempts.period
    txn.emit(ev.AttemptsEnded(**txn.about_ask(ask), not_before=latest + ATTEMPT_PERIOD))


def resume_attempts(txn: PartitionTransaction, before: Cluster, leaf: str) -> None:
    """A leaf that gains its first guarantee has asks whose unwritten attempts now matter."""
    if txn.batch.origin.mode != "decide":
        return
    was_hopeless = before.partition.settings.preemption_enabled and not guarantors(
        before.queues, leaf
    )
    if not was_hopeless or not before.nodes or preemption_delay(txn.cluster, leaf) is None:
        return
    delay = before.queues[leaf].settings.policy.preemption_delay
    keys = (key for name in before.queues[leaf].apps for key in before.apps[name].asks)
    for ask in oldest_first(before, keys):
        since = earliest_attempt(ask, delay)
        if (
            since <= txn.now
            and ask.attempts is None
            and ask.is_tried(txn.now)
            and _reaches_preemption(before, ask, txn.rules)
        ):
            txn.emit(ev.AttemptsStarted(**txn.about_ask(ask), since=since, period=ATTEMPT_PERIOD))


def _reaches_preemption(cluster: Cluster, ask: Ask, rules: int) -> bool:
    app = cluster.apps[ask.app]
    if not may_preempt(ask) or waits_for_placeholder(app, ask):
        return False
    blocker = slot_blocker(cluster, app) or headroom_blocker(cluster, app, ask, rules)
    return not app.backoff and (blocker is None or blocker.code in QUEUE_CODES)
