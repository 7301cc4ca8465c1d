"""The command behind each record, so that a log's inputs can be decided again."""

from typing import Any

from hoofprint.domain import events as ev
from hoofprint.domain.commands import Command, parse_command
from hoofprint.domain.quantities import as_quantities
from hoofprint.domain.time import as_seconds, format_instant


def recover_command(record: ev.CommandRecord) -> Command:
    """It carries its actor and its time: the one it was sent with, if that got it rejected."""
    envelope = {"at": format_instant(record.at), "actor": record.actor, "id": record.id}
    if isinstance(record, ev.CommandRejected):
        return parse_command(envelope | record.command)
    if isinstance(record, ev.PartitionEvent):
        envelope["partition"] = record.partition
    return parse_command(envelope | _fields(record))


def _fields(record: ev.CommandRecord) -> dict[str, Any]:
    match record:
        case ev.AskAdded():
            same = _same(record, "app", "key", "resources", "priority", "task_group", "placeholder")
            constraints = _same(record, "required_node", "node_selector", "originator")
            preemption = _same(record, "allow_preempt_self", "allow_preempt_other")
            return {"op": "ask", "node": record.reported_node, **same, **constraints, **preemption}
        case ev.AskResized():
            same = _same(record, "app", "key", "resources")
            return {"op": "ask", "node": record.reported_node, **same}
        case ev.ReleaseReceived():
            return {"op": "release", **_same(record, "app", "key", "reason")}
        case ev.AppSubmitted():
            same = _same(record, "app", "user", "groups", "tags")
            return {
                "op": "add_app",
                "queue": record.requested_queue,
                "gang": _gang(record.gang),
                **same,
            }
        case ev.AppRemovalRequested():
            return {"op": "remove_app", "app": record.app}
        case ev.ConfirmReceived():
            return {"op": "confirm", "key": record.key}
        case ev.NodeAdded():
            return {
                "op": "add_node",
                **_same(record, "node", "resources", "attributes", "schedulable"),
            }
        case ev.NodeUpdated():
            return {"op": "update_node", **_same(record, "node", "resources", "schedulable")}
        case ev.NodeRemovalRequested():
            return {"op": "remove_node", "node": record.node}
        case ev.ForeignAllocated():
            return {
                "op": "foreign",
                **_same(record, "key", "node", "resources", "priority", "static"),
            }
        case ev.Configured():
            return {"op": "configure", "config": record.text}
        case ev.Ticked():
            return {"op": "tick"}
    raise AssertionError(f"no command is known for {record.type}")


def _same(source: object, *names: str) -> dict[str, Any]:
    fields = {name: getattr(source, name) for name in names}
    if fields.get("resources"):
        fields["resources"] = as_quantities(fields["resources"])
    return fields


def _gang(terms: ev.GangTerms | None) -> dict[str, Any] | None:
    if terms is None:
        return None
    timeout = None if terms.timeout is None else as_seconds(terms.timeout)
    return {"timeout": timeout, **_same(terms, "resources", "style")}
