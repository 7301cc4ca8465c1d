"""Commands that change what the filters read, or take back a decision that failed outside."""

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.time import LATEST_INSTANT, MINUTE, SECOND
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.nodes import require_facts
from hoofprint.scheduler.preemption.quota_timers import arm_after_growth
from hoofprint.scheduler.reservations import review_reservations
from hoofprint.scheduler.transaction import PartitionTransaction, Rejection, app_fields

FIRST_UNBIND_DELAY = SECOND
LONGEST_UNBIND_DELAY = 5 * MINUTE
SPARE_DURATION = MINUTE


def _known_ask(txn: PartitionTransaction, key: str) -> Ask:
    if ask := txn.cluster.asks.get(key):
        return ask
    raise Rejection(f"there is no ask {key}")


def amend(txn: PartitionTransaction, command: cmd.AmendAsk) -> None:
    if command.facts and command.key in txn.cluster.partition.foreign:
        if command.message is not None:
            raise Rejection(f"{command.key} is a foreign allocation, which takes no message")
        require_facts(txn, command.key)
        txn.emit(ev.ForeignAmended(**txn.record(command), key=command.key, facts=command.facts))
        return
    ask = _known_ask(txn, command.key)
    if command.facts:
        require_facts(txn, ask.key)
    txn.cause = txn.emit(
        ev.AskAmended(
            **txn.record(command),
            **app_fields(txn.cluster.apps[ask.app]),
            key=ask.key,
            resources=ask.resources,
            placeholder=ask.placeholder,
            message=command.message,
            facts=command.facts,
        )
    )
    if ask.reservation:
        review_reservations(txn, ask.reservation.node)


def label_namespace(txn: PartitionTransaction, command: cmd.LabelNamespace) -> None:
    txn.emit(
        ev.NamespaceLabelled(
            **txn.record(command), namespace=command.namespace, labels=command.labels
        )
    )


def unbind(txn: PartitionTransaction, command: cmd.Unbind) -> None:
    ask = _known_ask(txn, command.key)
    app = txn.cluster.apps[ask.app]
    if txn.observes:
        raise Rejection("this log observes another scheduler, and has bound nothing")
    if ask.state != "allocated":
        raise Rejection(f"ask {ask.key} is {ask.state}, not allocated")
    if ask.releasing or ask.stopping:
        raise Rejection(f"ask {ask.key} is being stopped: release it instead")
    if app.state not in ("Accepted", "Running"):
        raise Rejection(f"application {app.name} is {app.state}: release {ask.key} instead")
    assert ask.node is not None
    delay = min(FIRST_UNBIND_DELAY << ask.unbinds, LONGEST_UNBIND_DELAY)
    txn.cause = txn.emit(
        ev.UnbindRequested(
            **txn.record(command),
            **app_fields(app),
            key=ask.key,
            resources=ask.resources,
            placeholder=ask.placeholder,
            node=ask.node,
            reason=command.reason,
            not_before=txn.now + delay,
        )
    )
    txn.emit(
        ev.AllocationReleased(
            **txn.about_ask(ask), node=ask.node, reason="UNBOUND", victim=False, announce=False
        )
    )


def spare(txn: PartitionTransaction, command: cmd.Spare) -> None:
    ask = _known_ask(txn, command.key)
    if not ask.victim:
        raise Rejection(f"ask {ask.key} is no victim")
    if ask.stopping:
        raise Rejection(f"ask {ask.key} is stopping already")
    until = txn.now + (SPARE_DURATION if command.duration is None else command.duration)
    if not txn.now < until < LATEST_INSTANT:
        raise Rejection("the duration must be above zero, and end at a date")
    assert ask.node is not None
    app, marked = txn.cluster.apps[ask.app], txn.cluster.workload.unconfirmed[ask.key]
    preemptor = txn.cluster.asks.get(ask.preempted_by or "")
    # A younger ask has only reused the key.
    waits = preemptor is not None and preemptor.state == "pending" and preemptor.seq < marked
    txn.cause = txn.emit(
        ev.VictimSpared(
            **txn.record(command),
            **app_fields(app),
            key=ask.key,
            resources=ask.resources,
            placeholder=ask.placeholder,
            node=ask.node,
            duration=command.duration,
            until=until,
            reason=command.reason,
            preemptor_key=ask.preempted_by if waits else None,
        )
    )
    if ask.preempted_by is None:  # it was marked for a quota
        arm_after_growth(txn, app.queue)


def end_spare(txn: PartitionTransaction, ask: Ask) -> None:
    assert ask.spared and ask.node is not None
    txn.emit(ev.SpareEnded(**txn.about_ask(ask, cause=ask.spared.seq), node=ask.node))
