"""Ending asks. There are many reasons, and one way."""

from collections import defaultdict

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import ReleaseReason
from hoofprint.projections.workload import App, Ask
from hoofprint.scheduler import lifecycle
from hoofprint.scheduler.allocation import end_reservation
from hoofprint.scheduler.ordering import oldest_first
from hoofprint.scheduler.swaps import swap_ends, undo_swap
from hoofprint.scheduler.transaction import PartitionTransaction, Rejection


def end_ask(
    txn: PartitionTransaction, ask: Ask, reason: ReleaseReason, lost: lifecycle.Losses
) -> None:
    """End an ask in any state. The end of a placeholder completes its swap."""
    if ask.state != "allocated":
        withdraw(txn, ask, reason, announce=False)
        lost.waiting = True
        return
    assert ask.node is not None
    released = ev.AllocationReleased(
        **txn.about_ask(ask),
        node=ask.node,
        reason=reason,
        victim=ask.victim,
        announce=reason == "STOPPED_BY_RM",
    )
    txn.emit(released)
    if ask.partner is not None:
        real = txn.cluster.workload.asks[ask.partner]
        about = txn.about_ask(real, cause=released.seq)
        about["group"] = released.group
        txn.emit(ev.SwapCompleted(**about, **swap_ends(real.node, ask)))
        lifecycle.after_real_allocation(txn, ask.app)
    elif ask.placeholder:
        lost.placeholder = True
    else:
        lost.real = True


def withdraw(txn: PartitionTransaction, ask: Ask, reason: ReleaseReason, *, announce: bool) -> None:
    if ask.state == "replacing":
        undo_swap(txn, ask, "ask_ended")
    end_reservation(txn, ask, "ask_ended")
    txn.emit(ev.AskWithdrawn(**txn.about_ask(ask), reason=reason, announce=announce))


def end_all(txn: PartitionTransaction, app: App, reason: ReleaseReason) -> lifecycle.Losses:
    lost = lifecycle.Losses()
    asks = oldest_first(txn.cluster, app.asks)
    if app.replacing:  # these end first, or their placeholders would complete the swaps
        asks.sort(key=lambda ask: ask.state != "replacing")
    for ask in asks:
        end_ask(txn, txn.cluster.workload.asks[ask.key], reason, lost)
    return lost


def end_each(txn: PartitionTransaction, asks: list[Ask], reason: ReleaseReason) -> None:
    """End these together: each application then changes state once."""
    losses: dict[str, lifecycle.Losses] = defaultdict(lifecycle.Losses)
    for ask in asks:
        end_ask(txn, ask, reason, losses[ask.app])
    for name, lost in losses.items():
        lifecycle.after_losses(txn, name, lost)


def release(txn: PartitionTransaction, command: cmd.Release) -> None:
    missing = _what_is_missing(txn, command)
    # Any other reason may be a confirmation that comes twice or late.
    if missing and command.reason == "STOPPED_BY_RM":
        raise Rejection(missing)
    txn.cause = txn.emit(
        ev.ReleaseReceived(
            **txn.record(command),
            app=command.app,
            key=command.key,
            reason=command.reason,
            result=command.result,
        )
    )
    if missing:
        return
    if command.app is None:
        assert command.key is not None
        release_foreign(txn, command.key)
    elif command.key is None:
        lost = end_all(txn, txn.cluster.apps[command.app], command.reason)
        lifecycle.after_losses(txn, command.app, lost)
    else:
        end_each(txn, [txn.cluster.asks[command.key]], command.reason)


def _what_is_missing(txn: PartitionTransaction, command: cmd.Release) -> str | None:
    if command.app is None:
        if command.key is None:
            return "a release needs an application, or the key of a foreign allocation"
        if command.key in txn.cluster.partition.foreign:
            return None
        if ask := txn.cluster.asks.get(command.key):
            return f"{ask.key} is no foreign allocation: name its application, {ask.app}"
        return f"there is no foreign allocation {command.key}"
    app = txn.cluster.apps.get(command.app)
    if app is None or not app.live:
        return no_such_app(command.app, app)
    if command.key is not None and command.key not in app.asks:
        return f"application {app.name} has no ask {command.key}"
    return None


def no_such_app(name: str, ended: App | None) -> str:
    if ended:
        return f"application {name} has ended: it is {ended.state}"
    return f"there is no application {name}"


def release_foreign(txn: PartitionTransaction, key: str) -> None:
    foreign = txn.cluster.partition.foreign[key]
    txn.emit(
        ev.ForeignReleased(**txn.header(), key=key, node=foreign.node, resources=foreign.resources)
    )


def confirm(txn: PartitionTransaction, command: cmd.Confirm) -> None:
    txn.cause = txn.emit(ev.ConfirmReceived(**txn.record(command), key=command.key))
    unconfirmed = txn.cluster.workload.unconfirmed
    if command.key is None:
        keys = sorted(unconfirmed, key=unconfirmed.__getitem__)
    else:
        keys = [command.key] if command.key in unconfirmed else []
    for key in keys:
        ask = txn.cluster.workload.asks[key]
        assert ask.releasing
        end_each(txn, [ask], ask.releasing)
