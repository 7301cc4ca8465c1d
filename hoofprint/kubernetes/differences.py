"""The commands that make the log agree with one object. None, if it does already."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from hoofprint.domain import commands as cmd
from hoofprint.domain.errors import InputError
from hoofprint.domain.lifecycle import JobResult
from hoofprint.domain.quantities import as_quantities
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import SECOND
from hoofprint.kubernetes.inventory import Change, Inventory
from hoofprint.kubernetes.mapping import DEFAULT_CONFIG, YUNIKORN, MappedNode, MappedPod, Preemption
from hoofprint.projections.state import EMPTY_CLUSTER, Cluster, State
from hoofprint.projections.workload import Ask

SOURCE = "kubernetes"

Commands = Iterator[cmd.Command]


class Step(NamedTuple):
    """One comparison. It needs the state after the steps before it, and the timers up to `at`."""

    at: int
    compare: Callable[[State], Commands]

    def commands(self, state: State) -> list[cmd.Command]:
        dated = {"at": max(self.at, state.at)}
        return [command.model_copy(update=dated) for command in self.compare(state)]


def steps_for(change: Change, at: int, inventory: Inventory) -> Iterator[Step]:
    """Take a change that a watch reports into the inventory, and say what to compare."""
    is_new_node = change.table == "nodes" and change.key not in inventory.nodes
    if not inventory.apply(change):
        return
    match change.table, change.gone:
        case "pods", _:
            yield Step(at, partial(compare_pod, change.value, inventory))
        case "nodes", True:
            yield Step(at, partial(remove_node, change.key, inventory))
        case "nodes", False:
            yield Step(at, partial(compare_node, change.value))
            if is_new_node:
                for pod in [pod for pod in inventory.pods.values() if pod.node == change.key]:
                    yield Step(at, partial(compare_pod, pod, inventory))
        case "config_maps", _:
            yield Step(at, partial(compare_config, inventory.config()))
        case "preemptions", False:
            yield Step(at, lambda _: iter([_preempted(change.value)]))


def cluster_of(state: State) -> Cluster:
    return state.partitions.get(DEFAULT_PARTITION, EMPTY_CLUSTER)


def check_recordable(state: State, cluster: str | None) -> None:
    """Refuse a log that holds anything but the record of this cluster."""
    origin = state.origin
    if state.seq and origin.mode != "observe":
        raise InputError("this log decides, and a log never records too; name a new one with --db")
    if state.seq and origin.source != SOURCE:
        raise InputError(
            f"this log records {origin.source or 'something else'}, not Kubernetes; "
            "name a new one with --db"
        )
    if cluster and origin.cluster not in (None, cluster):
        raise InputError(
            f"this log is that of another cluster: its kube-system has the UID {origin.cluster}, "
            f"and this one's has {cluster}; name a new log with --db"
        )


def compare_origin(cluster: str | None, state: State) -> Commands:
    if not state.seq or (cluster and not state.origin.cluster):
        yield cmd.SetMode(mode="observe", source=SOURCE, cluster=cluster)


def compare_config(text: str | None, state: State) -> Commands:
    """None keeps what the log has."""
    if state.configuration is None:
        yield cmd.Configure(config=text or DEFAULT_CONFIG)
    elif text not in (None, state.configuration.text):
        yield cmd.Configure(config=text)


def compare_node(node: MappedNode, state: State) -> Commands:
    known, size = cluster_of(state).nodes.get(node.name), as_quantities(node.resources)
    if known is None:
        yield cmd.AddNode(
            node=node.name, resources=size, attributes=node.labels, schedulable=node.schedulable
        )
        return
    update = cmd.UpdateNode(
        node=node.name,
        resources=None if known.capacity == node.resources else size,
        schedulable=None if known.schedulable == node.schedulable else node.schedulable,
        attributes=None if known.attributes == node.labels else node.labels,
    )
    if update != cmd.UpdateNode(node=node.name):
        yield update


def remove_node(name: str, inventory: Inventory, state: State) -> Commands:
    cluster = cluster_of(state)
    if node := cluster.nodes.get(name):
        for ask in sorted((cluster.asks[key] for key in node.asks), key=lambda ask: ask.seq):
            pod = inventory.pods.get(ask.key)
            yield from _end(ask, (pod and pod.result) or "node_lost", inventory)
        yield cmd.RemoveNode(node=name)


def remove_pod(key: str, inventory: Inventory, state: State) -> Commands:
    """It vanished unseen, so its result is known only if it was being stopped."""
    cluster = cluster_of(state)
    if ask := cluster.asks.get(key):
        yield from _end(ask, "cancelled" if ask.stopping else None, inventory)
    elif key in cluster.partition.foreign:
        yield cmd.Release(key=key)


def compare_pod(pod: MappedPod, inventory: Inventory, state: State) -> Commands:
    cluster = cluster_of(state)
    node = pod.node if pod.node in cluster.nodes else None
    if pod.foreign:
        yield from _compare_foreign(pod, node, cluster)
        return
    ask = cluster.asks.get(pod.key)
    if ask is None:
        if pod.result or pod.gated or node != pod.node:
            return
        yield from _arrive(pod, inventory, cluster)
    elif pod.result:
        yield from _end(ask, pod.result, inventory)
        return
    elif (binds := node and ask.state == "pending") or ask.resources != pod.resources:
        size = as_quantities(pod.resources)
        yield cmd.AddAsk(app=ask.app, key=ask.key, resources=size, node=node if binds else None)
    if pod.node is None and pod.message and pod.message != (ask and ask.message):
        yield cmd.AmendAsk(key=pod.key, message=pod.message)
    if node and pod.stopped is not None and not (ask and (ask.stopping or ask.releasing)):
        preemption = inventory.preemptions.get(pod.key)
        yield (
            _preempted(preemption)
            if preemption
            else cmd.ReportStop(key=pod.key, cause=pod.disruption)
        )


def _compare_foreign(pod: MappedPod, node: str | None, cluster: Cluster) -> Commands:
    known = cluster.partition.foreign.get(pod.key)
    if pod.result:
        if known:
            yield cmd.Release(key=pod.key)
    elif node and not (known and known.resources == pod.resources):
        yield cmd.AddForeign(
            key=pod.key,
            name=pod.name,
            node=node,
            resources=as_quantities(pod.resources),
            priority=pod.priority,
            static=pod.static,
        )


def _arrive(pod: MappedPod, inventory: Inventory, cluster: Cluster) -> Commands:
    app = cluster.apps.get(pod.app)
    if app is None or not app.live:
        first = True
        tags = {"namespace": pod.namespace, YUNIKORN + "creationTime": str(pod.created // SECOND)}
        if pod.node:
            tags["application.create.force"] = "true"
        yield cmd.AddApp(
            app=pod.app,
            user=pod.user,
            groups=pod.groups or None,
            queue=pod.queue,
            tags=tags | inventory.namespaces.get(pod.namespace, {}),
        )
    else:
        first = bool(app.placeholders) and all(cluster.asks[key].placeholder for key in app.asks)
    preemptible = pod.allow_preempt_self
    if preemptible is None:
        preemptible = inventory.priority_classes.get(pod.priority_class) is not False
    yield cmd.AddAsk(
        app=pod.app,
        key=pod.key,
        name=pod.name,
        resources=as_quantities(pod.resources),
        priority=pod.priority,
        task_group=pod.task_group,
        placeholder=pod.placeholder,
        required_node=pod.required_node,
        allow_preempt_self=preemptible,
        allow_preempt_other=pod.allow_preempt_other,
        originator=first and not pod.placeholder,
        expected_s=pod.expected_s,
        node=pod.node,
    )


def _end(ask: Ask, result: JobResult | None, inventory: Inventory) -> Commands:
    preemption = inventory.preemptions.get(ask.key)
    if ask.state == "allocated" and not ask.victim and (preemption or result == "preempted"):
        yield _preempted(preemption or Preemption(ask.key, None))
    if preemption or ask.victim:
        result = "preempted"
    yield cmd.Release(app=ask.app, key=ask.key, result=result)


def _preempted(preemption: Preemption) -> cmd.ReportStop:
    """An Event is seen again after every gap. The `id` keeps it to one entry in the log."""
    victim, preemptor = preemption.victim, preemption.preemptor
    once = f"preempted/{victim:.100}" if preemptor else None
    return cmd.ReportStop(id=once, key=victim, cause="preempted", preemptor=preemptor)
