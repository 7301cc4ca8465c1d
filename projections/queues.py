"""The queue tree, with what each queue holds and waits for."""

import dataclasses

from immutables import Map
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import ENDED, RETIRED, QueueState
from hoofprint.domain.resources import Resources, add
from hoofprint.domain.settings import ROOT, PartitionSettings, QueueSettings, lineage
from hoofprint.projections.reducer import EMPTY, Names, Record, Reducer


class Queue(Record, frozen=True):
    path: str
    settings: QueueSettings
    dynamic: bool
    max: Resources | None  # as in the settings; the root's is the capacity of all nodes
    allocated: Resources  # these three and `slots` include all descendants
    pending: Resources
    preempting: Resources
    slots: int = 0  # applications that count against `maxapplications`
    state: QueueState = "Active"
    children: Names = EMPTY
    apps: Map[str, bool] = EMPTY  # its own live applications, and whether each holds a slot


Queues = Map[str, Queue]
reducer: Reducer[Queues] = Reducer(EMPTY)


def _charge(
    queues: Queues,
    leaf: str,
    amount: Resources,
    allocated: int = 0,
    pending: int = 0,
    preempting: int = 0,
) -> Queues:
    """Add `amount`, times each factor, to that total of the leaf and its ancestors."""
    for path in lineage(leaf):
        queue = queues[path]
        charged = replace(
            queue,
            allocated=add(queue.allocated, amount, allocated) if allocated else queue.allocated,
            pending=add(queue.pending, amount, pending) if pending else queue.pending,
            preempting=add(queue.preempting, amount, preempting)
            if preempting
            else queue.preempting,
        )
        queues = queues.set(path, charged)
    return queues


def _install(queues: Queues, path: str, settings: QueueSettings, *, dynamic: bool) -> Queues:
    queue = queues.get(path) or Queue(path, settings, dynamic, {}, {}, {}, {})
    maximum = queue.max if path == ROOT else settings.max
    queue = replace(queue, settings=settings, dynamic=dynamic, max=maximum, state="Active")
    if path != ROOT:
        parent = queues[lineage(path)[1]]
        queues = queues.set(parent.path, replace(parent, children=parent.children.set(path, None)))
    return queues.set(path, queue)


@reducer.on_configure
def _configure(queues: Queues, partition: PartitionSettings) -> Queues:
    for path, settings in partition.queues.items():
        queues = _install(queues, path, settings, dynamic=False)
    return queues


@reducer.on(ev.QueueCreated)
def _created(queues: Queues, event: ev.QueueCreated) -> Queues:
    return _install(queues, event.queue, event.settings, dynamic=True)


@reducer.on(ev.QueueQuotaTagged)
def _tagged(queues: Queues, event: ev.QueueQuotaTagged) -> Queues:
    settings = dataclasses.replace(
        queues[event.queue].settings,
        max=event.max,
        guaranteed=event.guaranteed,
        max_applications=event.max_applications,
    )
    return _install(queues, event.queue, settings, dynamic=True)


@reducer.on(ev.QueueDraining)
def _draining(queues: Queues, event: ev.QueueDraining) -> Queues:
    queue = queues[event.queue]
    # Limits come from the configuration in force, which no longer names this queue.
    settings = dataclasses.replace(queue.settings, user_limits={}, group_limits={})
    return queues.set(queue.path, replace(queue, state="Draining", settings=settings))


@reducer.on(ev.QueueRemoved)
def _removed(queues: Queues, event: ev.QueueRemoved) -> Queues:
    parent = queues[lineage(event.queue)[1]]
    parent = replace(parent, children=parent.children.delete(event.queue))
    return queues.delete(event.queue).set(parent.path, parent)


def _grow_root(queues: Queues, amount: Resources, times: int = 1) -> Queues:
    root = queues[ROOT]
    return queues.set(ROOT, replace(root, max=add(root.max or {}, amount, times)))


@reducer.on(ev.NodeAdded)
def _node_added(queues: Queues, event: ev.NodeAdded) -> Queues:
    return _grow_root(queues, event.resources)


@reducer.on(ev.NodeUpdated)
def _node_updated(queues: Queues, event: ev.NodeUpdated) -> Queues:
    return _grow_root(queues, event.growth)


@reducer.on(ev.NodeRemoved)
def _node_removed(queues: Queues, event: ev.NodeRemoved) -> Queues:
    return _grow_root(queues, event.resources, -1)


def _seat(queues: Queues, event: ev.AppEvent, slot: bool | None) -> Queues:
    """Put the application in its leaf with or without a slot, or, with None, take it out."""
    leaf = queues[event.queue]
    apps = leaf.apps.delete(event.app) if slot is None else leaf.apps.set(event.app, slot)
    change = bool(slot) - leaf.apps.get(event.app, False)
    queues = queues.set(leaf.path, replace(leaf, apps=apps, slots=leaf.slots + change))
    for path in lineage(leaf.path)[1:] if change else ():
        queue = queues[path]
        queues = queues.set(path, replace(queue, slots=queue.slots + change))
    return queues


@reducer.on(ev.AppPlaced)
def _app_placed(queues: Queues, event: ev.AppPlaced) -> Queues:
    return _seat(queues, event, slot=False)


@reducer.on(ev.SlotTaken)
def _slot_taken(queues: Queues, event: ev.SlotTaken) -> Queues:
    return _seat(queues, event, slot=True)


@reducer.on(ev.AppStateChanged)
def _app_changed(queues: Queues, event: ev.AppStateChanged) -> Queues:
    if event.state == "Running":
        return _seat(queues, event, slot=True)
    if event.state in RETIRED and event.previous not in ENDED:
        return _seat(queues, event, slot=None if event.state in ENDED else False)
    return queues


@reducer.on(ev.AppRemoved)
def _app_removed(queues: Queues, event: ev.AppRemoved) -> Queues:
    return _seat(queues, event, slot=None)


@reducer.on(ev.AskAdded, ev.SwapUndone)
def _waiting(queues: Queues, event: ev.AskEvent) -> Queues:
    return _charge(queues, event.queue, event.resources, pending=1)


@reducer.on(ev.AskWithdrawn, ev.SwapStarted)
def _no_longer_waiting(queues: Queues, event: ev.AskEvent) -> Queues:
    return _charge(queues, event.queue, event.resources, pending=-1)


@reducer.on(ev.AskAllocated)
def _allocated(queues: Queues, event: ev.AskAllocated) -> Queues:
    return _charge(queues, event.queue, event.resources, allocated=1, pending=-1)


@reducer.on(ev.SwapCompleted)
def _swapped(queues: Queues, event: ev.SwapCompleted) -> Queues:
    return _charge(queues, event.queue, event.resources, allocated=1)


@reducer.on(ev.VictimMarked)
def _marked(queues: Queues, event: ev.VictimMarked) -> Queues:
    return _charge(queues, event.queue, event.resources, preempting=1)


@reducer.on(ev.AllocationReleased)
def _released(queues: Queues, event: ev.AllocationReleased) -> Queues:
    pending = not event.ends_ask
    return _charge(queues, event.queue, event.resources, -1, pending, preempting=-event.victim)


@reducer.on(ev.VictimSpared)
def _spared(queues: Queues, event: ev.VictimSpared) -> Queues:
    return _charge(queues, event.queue, event.resources, preempting=-1)


@reducer.on(ev.AskResized)
def _resized(queues: Queues, event: ev.AskResized) -> Queues:
    return _charge(
        queues,
        event.queue,
        event.growth,
        allocated=event.state == "allocated",
        pending=event.state == "pending",
        preempting=event.victim,
    )
