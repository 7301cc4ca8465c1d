"""Recording what `kubectl get nodes,pods,namespaces,priorityclasses -A -o json` printed."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import msgspec
from pydantic import ValidationError

from hoofprint.domain.commands import Command
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import format_instant
from hoofprint.kubernetes import differences, gaps, mapping
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.differences import Step
from hoofprint.kubernetes.inventory import Inventory, change_of
from hoofprint.kubernetes.mapping import Options, instant
from hoofprint.projections.state import State
from hoofprint.scheduler.scheduler import Scheduler

HOW_TO_DUMP = "kubectl get nodes,pods,namespaces,priorityclasses -A -o json"

_KINDS = {
    kind.__name__: msgspec.json.Decoder(kind)
    for kind in (k8s.Pod, k8s.Node, k8s.Namespace, k8s.PriorityClass, k8s.ConfigMap)
}


@dataclass(frozen=True)
class DumpCommands:
    commands: list[Command]  # dated, in order; none if the log agrees with the dump
    taken: int  # pods that the log did not hold before
    skipped: dict[str, int]  # how many pods are left out, by the reason
    taken_at: int


class _List(msgspec.Struct):
    items: list[msgspec.Raw]


class _Name(msgspec.Struct):
    name: str = ""


class _Heading(msgspec.Struct):
    kind: str = ""
    metadata: _Name = msgspec.field(default_factory=_Name)


def dump_commands(
    dump: bytes | str,
    state: State,
    *,
    config: str | None = None,
    taken_at: int | None = None,
    user_label: str | None = None,
) -> DumpCommands:
    """The commands that bring a log from `state` up to the dump, as one gap.

    `config` is a bare queues.yaml, which replaces the dump's and the log's. A dump does not say
    when it was taken: without `taken_at`, that is its latest stamp. Raises `InputError`.
    """
    inventory, cluster, latest = _read(dump, Options(user_label=user_label))
    differences.check_recordable(state, cluster)
    if taken_at is not None and taken_at < latest:
        raise InputError(
            f"a dump cannot be cut at {format_instant(taken_at)}: it shows the cluster as it "
            f"was at {format_instant(latest)} or later"
        )
    taken_at = taken_at or latest
    until = max(taken_at, state.at)
    if config is None and inventory.config_maps:
        config = mapping.queues_yaml(inventory.config_maps.values())
    start = gaps.gap_start(state, inventory, until)
    steps = [
        Step(start, partial(differences.compare_origin, cluster)),
        gaps.report_gap(start, until, "only a dump tells of this time"),
        Step(start, partial(differences.compare_config, config)),
        *gaps.catch_up(state, inventory, start, until),
        gaps.tick(until),
    ]
    commands = list(_dry_run(steps, state))
    if until == state.at and all(command.op in ("gap", "tick") for command in commands):
        commands = []
    if commands and taken_at < state.at:
        raise InputError(
            f"the dump's latest stamp, {format_instant(taken_at)}, is before the log's end, "
            f"{format_instant(state.at)}; if it was taken later, say when with --until"
        )
    known = differences.cluster_of(state)
    held = {*known.asks, *known.partition.foreign}
    sent = {c.key for c in commands if c.op == "ask" or c.op == "foreign"}
    left_out = sorted(inventory.pods.keys() - held - sent)
    skipped = Counter(_why_skipped(inventory.pods[key], inventory) for key in left_out)
    return DumpCommands(commands, len(sent - held), dict(skipped), taken_at)


def _why_skipped(pod: mapping.MappedPod, inventory: Inventory) -> str:
    if pod.node and pod.node not in inventory.nodes:
        return "its node is not in the dump"
    return "it ended before the log's end" if pod.result else "a scheduling gate holds it"


def _dry_run(steps: list[Step], state: State) -> Iterator[Command]:
    """Each comparison needs the state that the earlier ones lead to."""
    scheduler = Scheduler(state)
    for step in steps:
        for _ in scheduler.advance(step.at):
            pass
        try:
            commands = step.commands(scheduler.state)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"{problem['input']!r:.60}: {problem['msg']}") from None
        if commands:
            scheduler.decide(commands, step.at, differences.SOURCE)
            yield from commands


def _read(dump: bytes | str, options: Options) -> tuple[Inventory, str | None, int]:
    """The objects, the cluster's identity, and the latest stamp."""
    try:
        text = dump if isinstance(dump, str) else dump.decode(json.detect_encoding(dump))
        items = msgspec.json.decode(text.removeprefix("\ufeff"), type=_List).items
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not what `{HOW_TO_DUMP}` prints: {error}") from None
    inventory, cluster, latest = Inventory(), None, 0
    for number, item in enumerate(items, 1):
        heading = _Heading()
        try:
            heading = msgspec.json.decode(item, type=_Heading)
            if heading.kind not in _KINDS:
                continue
            found = _KINDS[heading.kind].decode(item)
            if change := change_of(found, item, options):
                inventory.apply(change)
        except (ValueError, RecursionError) as error:
            what = f"{heading.kind} {heading.metadata.name:.100}".strip()
            raise InputError(f"item {number} ({what or 'no kind'}): {error}") from None
        latest = max([latest, *filter(None, _stamps(found))])
        if (heading.kind, heading.metadata.name) == ("Namespace", "kube-system"):
            cluster = found.metadata.uid or None
    if not inventory.nodes:
        raise InputError(f"the dump has no node; make it with `{HOW_TO_DUMP}`")
    if not latest:
        raise InputError("nothing in the dump has a creationTimestamp, so it cannot be dated")
    return inventory, cluster, latest


def _stamps(found: k8s.Object) -> Iterator[int | None]:
    meta = found.metadata
    yield instant(meta.creation_timestamp)
    yield mapping.deletion_start(meta)
    if isinstance(found, k8s.Pod):
        yield instant(found.status.start_time)
        yield mapping.last_finish(found)
    if isinstance(found, k8s.Pod | k8s.Node):
        for condition in found.status.conditions:
            yield instant(condition.last_transition_time)
            yield instant(condition.last_heartbeat_time)
