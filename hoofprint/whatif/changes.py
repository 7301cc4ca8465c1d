"""What is different in the replay: its configurations and its nodes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import count, islice
from typing import cast

from msgspec import Struct

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.commands import Command
from hoofprint.domain.config import load_config, load_config_file
from hoofprint.domain.errors import InputError
from hoofprint.domain.resources import canonical
from hoofprint.query.names import UnknownName
from hoofprint.simulator.manager import ACTOR, ResourceManager
from hoofprint.traces import NodeSpec
from hoofprint.traces.nodes import MAX_NODES
from hoofprint.whatif.controllers import resend
from hoofprint.whatif.recording import Recording
from hoofprint.whatif.settings import parse_setting, with_settings

_COPIES = re.compile(r"([1-9][0-9]{0,8})(?::(.+))?")


class Copies(Struct, frozen=True):
    """More nodes like a recorded one. It need not be named if all have the same size."""

    count: int
    like: str | None = None


class Changes(Struct, frozen=True, omit_defaults=True):
    """Plain data, so that it can be the body of a request. All applies from the period's start."""

    config: str | None = None  # the text that replaces every configuration of the period
    settings: tuple[str, ...] = ()  # each like root.ml:max.vcore=24
    add_nodes: tuple[NodeSpec, ...] = ()
    copy_nodes: tuple[Copies, ...] = ()
    remove_nodes: tuple[str, ...] = ()  # names, or patterns such as gpu-*


def read_changes(
    config: str | None,
    settings: Sequence[str],
    add_nodes: Sequence[str],
    remove_nodes: Sequence[str],
    read_file: Callable[[str], Iterable[NodeSpec]],
) -> Changes:
    """Each of `add_nodes` is N, N:NODE, or else a file."""
    counted = [(text, _COPIES.fullmatch(text)) for text in add_nodes]
    return Changes(
        config=config,
        settings=tuple(settings),
        add_nodes=tuple(node for path, match in counted if not match for node in read_file(path)),
        copy_nodes=tuple(Copies(int(match[1]), match[2]) for _, match in counted if match),
        remove_nodes=tuple(name.strip() for names in remove_nodes for name in names.split(",")),
    )


class Edits:
    """Changes that are checked against a log, for one replay."""

    def __init__(self, changes: Changes, recording: Recording) -> None:
        self._recording, self._changes = recording, changes
        scope = recording.scope
        added = scope.events(0, scope.period.upto, ["node_added"])
        self._nodes = {event.node: event for event in cast(Iterator[ev.NodeAdded], added)}
        self._removed = {name for pattern in changes.remove_nodes for name in self._match(pattern)}
        self._removed_foreign: set[str] = set()
        self._has_added = False
        self._settings = [parse_setting(text) for text in changes.settings]
        self._config = None if changes.config is None else load_config_file(changes.config)
        if self._config and scope.partition not in self._config.partitions:
            raise InputError(
                f"the log's partition is {scope.partition}, and the configuration has only "
                f"{', '.join(self._config.partitions)}"
            )
        self._dynamic = self._find_dynamic_queues()

    def kept(self, node: str | None) -> str | None:
        return None if node in self._removed else node

    def opening(self, manager: ResourceManager) -> list[Command]:
        state, commands = self._recording.state, list[Command]()
        first = self._config or (state.configuration if self._settings else None)
        if first:
            commands.append(manager.command(cmd.Configure, config=self._edited(first.text)))
        if self._config or self._recording.scope.partition in state.partitions:
            commands += self._new_nodes(manager)
        for name in sorted(self._removed.intersection(manager.cluster.nodes)):
            commands.append(manager.command(cmd.RemoveNode, node=name))
        return commands

    def apply(self, command: Command, manager: ResourceManager) -> list[Command]:
        """What is sent in place of a recorded command."""
        if command.op == "configure":
            if self._config:
                return []
            edited = command.model_copy(update={"config": self._edited(command.config)})
            partition = self._recording.scope.partition
            if self._has_added or partition not in load_config(command.config).partitions:
                return [edited]
            return [edited, *self._new_nodes(manager)]
        if getattr(command, "node", None) in self._removed:
            if command.op == "foreign":
                self._removed_foreign.add(command.key)
            return []
        if command.op == "release" and command.key in self._removed_foreign:
            self._removed_foreign.remove(command.key)
            return []
        return [command]

    def _edited(self, text: str) -> str:
        partition = self._recording.scope.partition
        return (
            with_settings(text, partition, self._settings, self._dynamic)
            if self._settings
            else text
        )

    def _find_dynamic_queues(self) -> set[str]:
        """The queues to set that no configuration lists. One that never existed is a mistake."""
        recording, scope = self._recording, self._recording.scope
        if self._config:
            listed = set(self._config.partitions[scope.partition].queues)
        else:
            listed = {path for path, queue in recording.cluster.queues.items() if not queue.dynamic}
            for event in recording.configurations:
                if settings := event.partitions.get(scope.partition):
                    listed.update(settings.queues)
        wanted = {setting.queue for setting in self._settings if setting.queue} - listed
        used = {*recording.cluster.queues, *recording.outcomes.by("queue")}
        for queue in sorted(wanted - used):
            raise UnknownName("queue", queue, listed | used)
        return wanted

    def _match(self, pattern: str) -> list[str]:
        if pattern in self._nodes:
            return [pattern]
        if names := [name for name in self._nodes if fnmatchcase(name, pattern)]:
            return names
        raise UnknownName("node", pattern, self._nodes)

    def _new_nodes(self, manager: ResourceManager) -> list[Command]:
        self._has_added, changes = True, self._changes
        if sum(copies.count for copies in changes.copy_nodes) > MAX_NODES:
            raise InputError(f"that adds more than the limit of {MAX_NODES:,} nodes")
        taken, commands = set(self._nodes), list[Command]()
        for node in changes.add_nodes:
            if node.name in taken:
                raise InputError(f"there is a node {node.name} already")
            taken.add(node.name)
            size, attributes = canonical(node.resources), dict(sorted(node.attributes.items()))
            commands.append(
                manager.command(cmd.AddNode, node=node.name, resources=size, attributes=attributes)
            )
        names = (name for number in count(1) if (name := f"added-{number}") not in taken)
        for copies in changes.copy_nodes:
            model = resend(self._model(copies.like), manager, actor=ACTOR, schedulable=True)
            commands += (model.model_copy(update={"node": n}) for n in islice(names, copies.count))
        return commands

    def _model(self, name: str | None) -> ev.NodeAdded:
        if name is not None:
            return self._nodes[self._match(name)[0]]
        first = next(iter(self._nodes.values()), None)
        if first is None or any(node.resources != first.resources for node in self._nodes.values()):
            raise InputError("the nodes are not all alike, so name the one to copy, as in 2:gpu-1")
        return first
