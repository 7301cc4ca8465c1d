"""The normal pass: one ask's turn, and one application's."""

from collections.abc import Iterable

from hoofprint.domain import events as ev
from hoofprint.projections.workload import App, Ask
from hoofprint.scheduler import reservations
from hoofprint.scheduler.allocation import allocate, reserve
from hoofprint.scheduler.filters import NodeSearch, peer_test
from hoofprint.scheduler.limits import (
    QUEUE_CODES,
    Blocker,
    headroom_blocker,
    slot_blocker,
    waits_for_placeholder,
)
from hoofprint.scheduler.preemption.attempts import end_all_attempts, try_preemption
from hoofprint.scheduler.transaction import PartitionTransaction


def try_ask(txn: PartitionTransaction, app: App, ask: Ask, nodes: NodeSearch) -> Blocker | None:
    """Make a decision for the ask and return None, or else return what is in its way."""
    if waits_for_placeholder(app, ask):
        return Blocker("waiting_for_placeholder")
    if blocker := headroom_blocker(txn.cluster, app, ask, txn.rules):
        preempts = blocker.code in QUEUE_CODES and try_preemption(txn, app, ask, nodes.victims)
        return None if preempts else blocker
    if ask.required_node is not None:
        return reservations.claim_required_node(txn, ask, ask.required_node)
    suits_peers = peer_test(txn.cluster, ask)
    if node := nodes.first_fit(ask, suits_peers):
        allocate(txn, ask, node.name)
    elif reservations.may_reserve(ask, txn.now) and (node := nodes.least_spare(ask, suits_peers)):
        reserve(txn, ask, node.name)
    elif not try_preemption(txn, app, ask, nodes.victims):
        return reservations.NO_NODE
    return None


def visit_app(
    txn: PartitionTransaction, app: App, pending: Iterable[str], nodes: NodeSearch
) -> Blocker | None:
    """Try its pending asks, which come in order, until one gets a decision; then return None."""
    if app.backoff and not txn.is_due(app.backoff, backoff_of(app.name)):
        return Blocker("backoff", name=app.name)
    if blocker := slot_blocker(txn.cluster, app):
        return blocker
    policy = txn.cluster.queues[app.queue].settings.policy
    unschedulable = 0
    for key in pending:
        if 0 < policy.backoff_after <= unschedulable:
            _back_off(txn, app, policy.backoff_delay, unschedulable)
            return Blocker("backoff", name=app.name)
        blocker = try_ask(txn, app, txn.cluster.asks[key], nodes)
        if blocker is None:
            return None
        unschedulable += blocker is reservations.NO_NODE
    return reservations.NO_NODE


def backoff_of(app: str) -> tuple[str, str]:
    """The name of an application's series of backoffs."""
    return "backoff", app


def _back_off(txn: PartitionTransaction, app: App, period: int, unschedulable: int) -> None:
    txn.repeated.add(backoff_of(app.name))
    if app.backoff is None or app.backoff.period != period:
        started = txn.emit(
            ev.BackoffStarted(
                **txn.about_app(app, cause=app.seq), period=period, unschedulable=unschedulable
            )
        )
        txn.cause = started
        end_all_attempts(txn, app)


def end_lapsed_backoff(txn: PartitionTransaction, app: App) -> None:
    """At the end of a batch: a backoff that was due and did not repeat is over."""
    if app.backoff and txn.is_due(app.backoff, backoff_of(app.name)):
        txn.cause = txn.emit(ev.BackoffEnded(**txn.about_app(app, cause=app.seq)))
        end_all_attempts(txn, app)
