"""Sentences about commands, the configuration, queues and nodes."""

from hoofprint.domain import events as ev
from hoofprint.domain.quantities import format_resources
from hoofprint.output.narration.phrases import amount_change, one_line, tells
from hoofprint.output.text import count, listed


@tells(ev.CommandRejected)
def _command_rejected(event: ev.CommandRejected) -> str:
    names = (event.command.get(field) for field in ("op", "key", "app", "node"))
    command = " ".join(str(name) for name in names if name is not None)
    return f"command '{command}' was rejected: {one_line(event.reason)}"


@tells(ev.Ticked)
def _ticked(_: ev.Ticked) -> str:
    return "time moved on"


@tells(ev.Configured)
def _configured(event: ev.Configured) -> str:
    sizes = (
        f"partition {n} has {count(len(p.queues), 'queue')}" for n, p in event.partitions.items()
    )
    reason = f" (reason: {one_line(event.reason)})" if event.reason else ""
    return f"the configuration was set: {listed(*sizes)}{reason}"


@tells(ev.PartitionRemoved)
def _partition_removed(event: ev.PartitionRemoved) -> str:
    return f"partition {event.partition} was removed"


@tells(ev.QueueCreated)
def _queue_created(event: ev.QueueCreated) -> str:
    maximum = event.settings.max and f"with max {format_resources(event.settings.max)}"
    return listed(f"dynamic queue {event.queue} was created", maximum)


@tells(ev.QueueQuotaTagged)
def _queue_tagged(event: ev.QueueQuotaTagged) -> str:
    limits = listed(
        event.max and f"max {format_resources(event.max)}",
        event.guaranteed and f"guarantee {format_resources(event.guaranteed)}",
        event.max_applications and f"at most {count(event.max_applications, 'application')}",
    )
    return f"an application's tags gave queue {event.queue} {limits or 'no limits'}"


@tells(ev.QueueDraining)
def _queue_draining(event: ev.QueueDraining) -> str:
    return f"queue {event.queue} is Draining: the configuration no longer has it"


@tells(ev.QueueRemoved)
def _queue_removed(event: ev.QueueRemoved) -> str:
    return f"queue {event.queue} was empty, and was removed"


@tells(ev.NodeAdded)
def _node_added(event: ev.NodeAdded) -> str:
    added = f"node {event.node} joined with {format_resources(event.resources)}"
    return listed(added, not event.schedulable and "cordoned")


@tells(ev.NodeUpdated)
def _node_updated(event: ev.NodeUpdated) -> str:
    changes = []
    if event.resources is not None and event.growth:
        sizes = amount_change(event.previous, event.resources)
        changes.append("resized from {} to {}".format(*sizes))
    if event.schedulable is not None:
        changes.append("opened for scheduling" if event.schedulable else "cordoned")
    if event.attributes is not None:
        changes.append("given its attributes anew")
    if event.facts:
        taints = ", ".join(map(str, event.facts.taints))
        changes.append(f"left with the taints {taints}" if taints else "left without taints")
    return f"node {event.node} was {' and '.join(changes) or 'reported unchanged'}"


@tells(ev.NodeRemovalRequested)
def _node_removal_requested(event: ev.NodeRemovalRequested) -> str:
    return f"the removal of node {event.node} was requested"


@tells(ev.NodeRemoved)
def _node_removed(event: ev.NodeRemoved) -> str:
    return f"node {event.node} left with its {format_resources(event.resources)}"


@tells(ev.ForeignAllocated)
def _foreign_allocated(event: ev.ForeignAllocated) -> str:
    return listed(
        f"foreign allocation {event.key} holds {format_resources(event.resources)} on {event.node}",
        event.name and f"named {event.name}",
        event.previous and f"instead of {format_resources(event.previous)}",
    )


@tells(ev.ForeignReleased)
def _foreign_released(event: ev.ForeignReleased) -> str:
    amount = format_resources(event.resources)
    return f"foreign allocation {event.key} freed {amount} on {event.node}"
