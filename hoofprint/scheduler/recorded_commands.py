"""The command behind each record, so that a log's inputs can be decided again.

Fields are matched by name, so one that is added to a command and its record needs no change here.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
from pydantic import BaseModel

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.quantities import as_quantities
from hoofprint.domain.time import as_seconds, format_instant

COMMAND_OF: dict[type[ev.Event], type[BaseModel]] = {
    ev.Configured: cmd.Configure,
    ev.NodeAdded: cmd.AddNode,
    ev.NodeUpdated: cmd.UpdateNode,
    ev.NodeRemovalRequested: cmd.RemoveNode,
    ev.AppSubmitted: cmd.AddApp,
    ev.AppRemovalRequested: cmd.RemoveApp,
    ev.AskAdded: cmd.AddAsk,
    ev.AskResized: cmd.AddAsk,
    ev.ForeignAllocated: cmd.AddForeign,
    ev.ReleaseReceived: cmd.Release,
    ev.ConfirmReceived: cmd.Confirm,
    ev.Ticked: cmd.Tick,
    ev.ModeSet: cmd.SetMode,
    ev.GapReported: cmd.ReportGap,
    ev.StopReported: cmd.ReportStop,
    ev.AskAmended: cmd.AmendAsk,
    ev.ForeignAmended: cmd.AmendAsk,
    ev.NamespaceLabelled: cmd.LabelNamespace,
    ev.UnbindRequested: cmd.Unbind,
    ev.VictimSpared: cmd.Spare,
}

_STORED_AS = {
    "config": "text",
    "node": "reported_node",
    "queue": "requested_queue",
    "cause": "stop_cause",
    "preemptor": "preemptor_key",
    "expected_s": "expected",
    "held_s": "held",
}
"""Where a record has the second name, that holds the command's field."""

_SPELLED: dict[str, Callable[[Any], object]] = {
    "at": format_instant,
    "resources": as_quantities,
    "until": format_instant,
    "timeout": as_seconds,
    "duration": as_seconds,
    "expected_s": as_seconds,
    "held_s": as_seconds,
    "gang": lambda gang: _fields(gang, cmd.GangRequest),
}
"""Fields that a command gives in other units than its record."""


def recover_command(record: ev.CommandRecord) -> cmd.Command:
    """It carries its actor and its time: the one it was sent with, if that got it rejected."""
    if isinstance(record, ev.CommandRejected):
        envelope = {"at": format_instant(record.at), "actor": record.actor, "id": record.id}
        return cmd.parse_command(envelope | record.command)
    model = COMMAND_OF[type(record)]
    fields = {"op": model.model_fields["op"].default, **_fields(record, model)}
    if isinstance(record, ev.AskAdded) and record.details:
        fields |= _fields(record.details, model)
    return cmd.parse_command(fields)


def _fields(stored: msgspec.Struct, model: type[BaseModel]) -> dict[str, Any]:
    return {
        name: _SPELLED[name](value) if name in _SPELLED else msgspec.to_builtins(value)
        for name, source in _sources(type(stored), model)
        if (value := getattr(stored, source)) is not None
    }


@cache
def _sources(kind: type[msgspec.Struct], model: type[BaseModel]) -> list[tuple[str, str]]:
    """Each field of the command that the record holds, and its name there."""
    held = kind.__struct_fields__
    names = ((n, _STORED_AS[n] if _STORED_AS.get(n) in held else n) for n in model.model_fields)
    return [(name, source) for name, source in names if source in held]


def is_record_of(record: ev.CommandRecord, command: cmd.Command) -> bool:
    """Whether the command asks for what the record holds, `at` and `actor` aside."""
    first = recover_command(record)
    if isinstance(record, ev.AskResized) and command.op == "ask":  # it reads no other field
        fields = "partition", "app", "key", "resources", "node"
        return all(getattr(first, name) == getattr(command, name) for name in fields)
    return is_same_command(first, command)


def is_same_command(one: cmd.Command, other: cmd.Command) -> bool:
    return one == other or _meaning(one) == _meaning(other)


def _meaning(command: cmd.Command) -> dict[str, object]:
    """Without what a record leaves out or spells its own way."""
    fields = vars(command) | {"at": None, "actor": None}
    for name in fields.keys() & {"attributes", "groups", "tags", "task_group"}:
        if command.op != "update_node":  # there, `{}` removes the attributes
            fields[name] = fields[name] or None
    if command.op == "ask":
        fields["node_selector"] = command.constraints.node_selector
    elif command.op in ("configure", "tick", "mode", "gap"):
        fields["partition"] = None
    return fields
