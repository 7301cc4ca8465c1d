"""The commands that make the log agree with one object. None, if it does already."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from hoofprint.domain import commands as cmd
from hoofprint.domain.errors import InputError
from hoofprint.domain.facts import NodeFacts
from hoofprint.domain.lifecycle import JobResult
from hoofprint.domain.quantities import as_quantities
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.kubernetes import arrivals
from hoofprint.kubernetes.inventory import Change, Inventory
from hoofprint.kubernetes.mapping import DEFAULT_CONFIG, MappedNode, MappedPod, Preemption
from hoofprint.projections.state import EMPTY_CLUSTER, Cluster, State
from hoofprint.projections.workload import Ask

SOURCE = "kubernetes"

Commands = Iterator[cmd.Command]
Comparison = Callable[[State], Commands]


class Step(NamedTuple):
    """One comparison. It needs the state after the steps before it, and the timers up to `at`."""

    at: int
    compare: Comparison

    def commands(self, state: State) -> list[cmd.Command]:
        return dated(self.compare(state), max(self.at, state.at))


def dated(commands: Iterable[cmd.Command], at: int) -> list[cmd.Command]:
    return [command.model_copy(update={"at": at}) for command in commands]


def steps_for(change: Change, at: int, inventory: Inventory) -> Iterator[Step]:
    """Take a change that a watch reports into the inventory, and say what to compare."""
    is_new = change.key not in getattr(inventory, change.table)
    if not inventory.apply(change):
        return
    pods: Iterable[MappedPod] = ()
    match change.table, change.gone:
        case "pods", _:
            pods = [change.value]
        case "nodes", True:
            yield Step(at, partial(remove_node, change.key, inventory))
        case "nodes", False:
            yield from _node_steps(change.value, is_new, at, inventory)
        case "attach_limits", _ if node := inventory.nodes.get(change.key):
            yield Step(at, partial(compare_node, node, inventory))
        case "namespaces", _:
            yield Step(at, partial(compare_namespace, change.key, inventory))
            if is_new and inventory.schedules:
                pods = [pod for pod in inventory.pods.values() if pod.namespace == change.key]
        case "claims" | "volumes" | "storage_classes", _:
            pods = inventory.users_of(change)
        case "config_maps", _:
            yield Step(at, partial(compare_config, inventory.config()))
        case "preemptions", False:
            yield Step(at, lambda _: iter([_preempted(change.value)]))
    for pod in pods:
        yield from pod_steps(pod, at, inventory)


def pod_steps(pod: MappedPod, at: int, inventory: Inventory) -> Iterator[Step]:
    if inventory.schedules and not pod.foreign:  # its application may be rejected
        yield Step(at, partial(_compare_app, pod, inventory))
    yield Step(at, partial(compare_pod, pod, inventory))


def _node_steps(node: MappedNode, is_new: bool, at: int, inventory: Inventory) -> Iterator[Step]:
    if bound := is_new and [pod for pod in inventory.pods.values() if pod.node == node.name]:
        # Nothing may be placed on it before the pods that it holds are counted.
        first = replace(node, resources={}) if inventory.schedules else node
        yield Step(at, partial(compare_node, first, inventory))
        for pod in bound:
            yield from pod_steps(pod, at, inventory)
    yield Step(at, partial(compare_node, node, inventory))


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
    check_cluster(state, cluster)


def check_cluster(state: State, cluster: str | None) -> None:
    origin = state.origin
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


def compare_namespace(name: str, inventory: Inventory, state: State) -> Commands:
    labels = inventory.namespaces[name].labels if name in inventory.namespaces else {}
    if labels != cluster_of(state).peers.namespaces.get(name, {}):
        yield cmd.LabelNamespace(namespace=name, labels=labels)


def compare_node(node: MappedNode, inventory: Inventory, state: State) -> Commands:
    facts = NodeFacts(node.taints, inventory.attach_limits.get(node.name, {}))
    known, size = cluster_of(state).nodes.get(node.name), as_quantities(node.resources)
    if known is None:
        yield cmd.AddNode(
            node=node.name,
            resources=size,
            attributes=node.labels,
            schedulable=node.schedulable,
            facts=None if facts == NodeFacts() else facts,
        )
        return
    update = cmd.UpdateNode(
        node=node.name,
        resources=None if known.capacity == node.resources else size,
        schedulable=None if known.schedulable == node.schedulable else node.schedulable,
        attributes=None if known.attributes == node.labels else node.labels,
        facts=None if known.traits.facts == facts else facts,
    )
    if update != cmd.UpdateNode(node=node.name):
        yield update


def remove_node(name: str, inventory: Inventory, state: State) -> Commands:
    cluster = cluster_of(state)
    if node := cluster.nodes.get(name):
        for ask in sorted((cluster.asks[key] for key in node.asks), key=lambda ask: ask.seq):
            pod = inventory.pods.get(ask.key)
            if ask.state == "replacing":
                continue  # the removal undoes its swap
            if inventory.schedules and pod and not (pod.node or _result(pod, inventory)):
                yield take_back(ask, f"node {name} was removed", cluster)
            elif not ask.partner:  # a placeholder's release would complete its swap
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
    if pod.foreign or pod.key in cluster.partition.foreign:
        yield from _compare_foreign(pod, node, inventory, cluster)
        return
    ask = cluster.asks.get(pod.key)
    if ask is None:
        if not _has_arrived(pod, inventory, cluster):
            return
        if not inventory.schedules:
            yield from arrivals.add_app(pod, inventory, cluster)
        elif not arrivals.is_admitted(pod, inventory, cluster):
            yield from _compare_foreign(pod, node, inventory, cluster)  # it takes room all the same
            return
        yield arrivals.add_ask(pod, inventory, cluster)
    elif result := _result(pod, inventory):
        yield from _end(ask, result, inventory)
        return
    elif inventory.schedules and _is_elsewhere(pod, ask, node):
        yield cmd.Release(app=ask.app, key=ask.key, result=None if node else "node_lost")
        if node and cluster.apps[ask.app].state != "Failing" and not pod.placeholder:
            yield arrivals.add_ask(replace(pod, app=ask.app), inventory, cluster)
        else:
            yield from _compare_foreign(pod, node, inventory, cluster)
        return
    else:
        yield from _compare_facts(pod, inventory, cluster)
        if (binds := node and ask.state == "pending") or ask.resources != pod.resources:
            size = as_quantities(pod.resources)
            yield cmd.AddAsk(app=ask.app, key=ask.key, resources=size, node=node if binds else None)
    if not inventory.schedules and not pod.node and pod.message not in (None, ask and ask.message):
        yield cmd.AmendAsk(key=pod.key, message=pod.message)
    if node and pod.stopped is not None and not (ask and ask.stopping):
        if ask and ask.releasing:
            if inventory.schedules and ask.victim:  # topology spread no longer counts it
                yield cmd.ReportStop(key=pod.key, cause="preempted")
        elif preemption := inventory.preemptions.get(pod.key):
            yield _preempted(preemption)
        else:
            yield cmd.ReportStop(key=pod.key, cause=pod.disruption)


def _compare_app(pod: MappedPod, inventory: Inventory, state: State) -> Commands:
    cluster = cluster_of(state)
    is_logged = pod.key in cluster.asks or pod.key in cluster.partition.foreign
    if not (is_logged or pod.placeholder) and _has_arrived(pod, inventory, cluster):
        yield from arrivals.add_app(pod, inventory, cluster)


def _has_arrived(pod: MappedPod, inventory: Inventory, cluster: Cluster) -> bool:
    if _result(pod, inventory) or pod.gated:
        return False
    if pod.node:
        return pod.node in cluster.nodes
    # Its namespace has the quota and the labels, and comes by another watch.
    return not inventory.schedules or pod.namespace in inventory.namespaces


def _result(pod: MappedPod, inventory: Inventory) -> JobResult | None:
    """A finalizer may keep a deleted pod, but it can no longer be bound."""
    never_starts = inventory.schedules and pod.stopped is not None and not pod.node
    return pod.result or ("cancelled" if never_starts else None)


def _is_elsewhere(pod: MappedPod, ask: Ask, known_node: str | None) -> bool:
    """Whether someone bound it where its ask cannot simply follow."""
    if ask.state == "pending":
        return pod.node != known_node
    return bool(pod.node) and (ask.state == "replacing" or pod.node != ask.node)


def _compare_facts(pod: MappedPod, inventory: Inventory, cluster: Cluster) -> Commands:
    known = cluster.peers.members.get(pod.key)
    if known and (facts := inventory.facts_of(pod)) != known.facts:
        yield cmd.AmendAsk(key=pod.key, facts=facts)


def _compare_foreign(
    pod: MappedPod, node: str | None, inventory: Inventory, cluster: Cluster
) -> Commands:
    known = cluster.partition.foreign.get(pod.key)
    if pod.result:
        if known:
            yield cmd.Release(key=pod.key)
        return
    if not node:
        return
    if known:
        yield from _compare_facts(pod, inventory, cluster)
    if not (known and known.resources == pod.resources):
        yield cmd.AddForeign(
            key=pod.key,
            name=pod.name,
            node=node,
            resources=as_quantities(pod.resources),
            priority=pod.priority,
            static=pod.static,
            facts=None if known else inventory.facts_of(pod),
        )
    peer = cluster.peers.members.get(pod.key)
    if inventory.schedules and pod.stopped is not None and not (known and peer and peer.leaving):
        yield cmd.ReportStop(key=pod.key)


def take_back(ask: Ask, reason: str, cluster: Cluster) -> cmd.Command:
    """For an allocation whose pod is not bound. Once released, the pod arrives anew."""
    if ask.releasing or ask.stopping or cluster.apps[ask.app].state not in ("Accepted", "Running"):
        return cmd.Release(app=ask.app, key=ask.key, reason=ask.releasing or "STOPPED_BY_RM")
    return cmd.Unbind(key=ask.key, reason=reason.replace("\0", " "))


def _end(ask: Ask, result: JobResult | None, inventory: Inventory) -> Commands:
    preemption = inventory.preemptions.get(ask.key)
    if ask.state == "allocated" and not ask.victim and (preemption or result == "preempted"):
        yield _preempted(preemption or Preemption(ask.key, None))
    if preemption or ask.victim:
        result = "preempted"
    confirms = inventory.schedules and ask.releasing
    yield cmd.Release(app=ask.app, key=ask.key, reason=confirms or "STOPPED_BY_RM", result=result)


def _preempted(preemption: Preemption) -> cmd.ReportStop:
    """An Event is seen again after every gap. The `id` keeps it to one entry in the log."""
    victim, preemptor = preemption.victim, preemption.preemptor
    once = f"preempted/{victim:.100}" if preemptor else None
    return cmd.ReportStop(id=once, key=victim, cause="preempted", preemptor=preemptor)
