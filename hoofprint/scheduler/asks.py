"""The `ask` command: a new ask, a resize, or the report of something that already runs."""

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.resources import fits
from hoofprint.projections.workload import App, Ask
from hoofprint.scheduler import lifecycle
from hoofprint.scheduler.admission import live_app
from hoofprint.scheduler.allocation import allocate
from hoofprint.scheduler.nodes import known_node, refuse_negative
from hoofprint.scheduler.preemption.quota_timers import arm_after_growth
from hoofprint.scheduler.reservations import review_reservations
from hoofprint.scheduler.swaps import charged_node, undo_swap
from hoofprint.scheduler.transaction import PartitionTransaction, Rejection, app_fields


def add_ask(txn: PartitionTransaction, command: cmd.AddAsk) -> None:
    app = live_app(txn, command.app)
    refuse_negative(command.resources)
    if not command.resources:
        raise Rejection("it asks for nothing: no amount is above zero")
    if command.node is not None:
        known_node(txn, command.node)
    known = txn.cluster.workload.asks.get(command.key)
    record = _resize(txn, known, command) if known else _add(txn, app, command)
    grew = known is not None and known.state == "allocated" and known.resources != command.resources
    if command.node is not None and (known is None or known.state == "pending"):
        allocate(txn, txn.cluster.asks[command.key], command.node, recovered=True)
        grew = True
    if grew:
        txn.cause = record
        arm_after_growth(txn, app.queue)


def _add(txn: PartitionTransaction, app: App, command: cmd.AddAsk) -> int:
    if command.key in txn.cluster.partition.foreign:
        raise Rejection(f"key {command.key} belongs to a foreign allocation")
    if command.placeholder and not command.task_group:
        raise Rejection("a placeholder needs a task group")
    if app.state == "Failing":
        raise Rejection(f"application {app.name} is Failing")
    txn.cause = record = txn.emit(
        ev.AskAdded(
            **txn.record(command),
            **app_fields(app),
            **ev.constraint_fields(command.constraints),
            key=command.key,
            resources=command.resources,
            placeholder=command.placeholder,
            priority=command.priority,
            task_group=command.task_group or None,
            allow_preempt_self=command.allow_preempt_self,
            allow_preempt_other=command.allow_preempt_other,
            originator=command.originator,
            details=command.details,
            reported_node=command.node,
        )
    )
    if app.state == "New":
        lifecycle.move(txn, app, "Accepted")
    elif app.state == "Completing":
        lifecycle.move(txn, app, "Running")
    return record


def _resize(txn: PartitionTransaction, ask: Ask, command: cmd.AddAsk) -> int:
    if ask.app != command.app:
        raise Rejection(f"key {ask.key} belongs to application {ask.app}")
    txn.cause = record = txn.emit(
        ev.AskResized(
            **txn.record(command),
            **app_fields(txn.cluster.apps[ask.app]),
            key=ask.key,
            placeholder=ask.placeholder,
            resources=command.resources,
            previous=ask.resources,
            state=ask.state,
            node=charged_node(txn, ask),
            victim=ask.victim,
            reported_node=command.node,
        )
    )
    if ask.reservation:
        review_reservations(txn, ask.reservation.node)
    if ask.partner is not None:
        resized, partner = txn.cluster.asks[ask.key], txn.cluster.asks[ask.partner]
        placeholder, real = (resized, partner) if ask.placeholder else (partner, resized)
        if not fits(real.resources, placeholder.resources):
            undo_swap(txn, real, "outgrown")
    return record
