"""Hands each command to its rule, and tells what came of it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.time import format_instant
from hoofprint.scheduler import admission, amendments, asks, nodes, observations, releases
from hoofprint.scheduler.preemption.quota_timers import clear_needless_timers
from hoofprint.scheduler.reconfiguration import configure
from hoofprint.scheduler.transaction import Batch, PartitionTransaction, Rejection

_RULES: dict[str, Callable[[PartitionTransaction, Any], None]] = {
    "add_node": nodes.add_node,
    "update_node": nodes.update_node,
    "remove_node": nodes.remove_node,
    "foreign": nodes.add_foreign,
    "add_app": admission.add_app,
    "remove_app": admission.remove_app,
    "ask": asks.add_ask,
    "release": releases.release,
    "confirm": releases.confirm,
    "stopping": observations.report_stop,
    "amend": amendments.amend,
    "namespace": amendments.label_namespace,
    "unbind": amendments.unbind,
    "spare": amendments.spare,
}
_REFUSALS = ev.CommandRejected, ev.AppRejected


class Outcome(NamedTuple):
    """What came of a command."""

    seq: int  # of its record
    rejection: str | None = None
    repeated: bool = False  # its `id` was in the log, and this is its first outcome

    @property
    def accepted(self) -> bool:
        return self.rejection is None

    @property
    def conflict(self) -> bool:
        """Its `id` belongs to another command, so this one was not applied."""
        return isinstance(self, Conflicting)


class Conflicting(Outcome):
    """A subclass rather than a field, because callers unpack an `Outcome` into three."""


def take(batch: Batch, command: cmd.Command) -> Outcome:
    seq = batch.seq + 1
    try:
        _decide(batch, command)
    except Rejection as rejection:
        assert batch.seq < seq, "a rejected command changes nothing"
        # Without what the event says itself, so that the recovered command is stored alike.
        own_time = None if command.at == batch.now else command.at
        bare = command.model_copy(update={"actor": None, "at": own_time})
        batch.emit(
            ev.CommandRejected(
                **batch.record(command), command=cmd.dump_command(bare), reason=str(rejection)
            )
        )
    return Outcome(seq, refusal(batch.events[-1]))


def refusal(event: ev.Event) -> str | None:
    """The reason, if a command ended with this event because it was refused."""
    return event.reason if isinstance(event, _REFUSALS) else None


def _decide(batch: Batch, command: cmd.Command) -> None:
    if command.at is not None and command.at < batch.now:
        raise Rejection(
            f"time cannot go back: it is {format_instant(batch.now)}, "
            f"and the command is at {format_instant(command.at)}"
        )
    if command.op == "tick":
        batch.emit(ev.Ticked(**batch.record(command)))
    elif command.op == "configure":
        configure(batch, command)
    elif command.op == "mode":
        observations.set_mode(batch, command)
    elif command.op == "gap":
        observations.report_gap(batch, command)
    elif txn := batch.transactions.get(command.partition):
        _RULES[command.op](txn, command)
        if txn.cluster.partition.quota_timers:
            clear_needless_timers(txn)
    elif batch.transactions:
        raise Rejection(f"there is no partition {command.partition}")
    else:
        raise Rejection("there is no configuration yet: send `configure` first")
