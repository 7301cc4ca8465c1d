"""What remains to do to a pod. It is read from the state, so any act can be repeated."""

from typing import NamedTuple

from hoofprint.kubernetes.arrivals import failed_with
from hoofprint.kubernetes.constraints.volumes import LateClaim, Storage, late_claims
from hoofprint.kubernetes.gangs import is_gathering
from hoofprint.kubernetes.mapping import MappedPod
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler import filters
from hoofprint.scheduler.neighbours import Neighbours


class Bind(NamedTuple):
    node: str
    allocated_at: int | None  # tells one decision from the next


class Provision(NamedTuple):
    """It comes before a bind, and lasts until the pod's claims are bound."""

    node: str
    allocated_at: int | None
    claims: tuple[LateClaim, ...]  # those that have no node yet


class Delete(NamedTuple):
    victim: bool
    demand: int | None  # the event that asked for it


class Fail(NamedTuple):
    reason: str
    message: str
    version: str  # of the pod, so that one which was bound meanwhile is left alone


Act = Bind | Provision | Delete | Fail


def next_act(pod: MappedPod, cluster: Cluster, storage: Storage) -> Act | None:
    """A pod that is no placeholder is deleted only when the log holds a demand for it."""
    if pod.foreign or pod.stopped is not None:
        return None
    ask = cluster.asks.get(pod.key)
    if pod.placeholder and pod.gated and (app := cluster.apps.get(pod.app)) and is_gathering(app):
        return None  # it has no ask yet, and would only be created again
    if pod.placeholder and (ask is None or ask.stopping):
        return Delete(victim=False, demand=None)
    if ask is None:
        return None if pod.node or pod.result or pod.gated else _failure(pod, cluster)
    if ask.releasing:
        return Delete(ask.victim, cluster.workload.unconfirmed.get(pod.key))
    if ask.state == "allocated" and ask.node and not pod.node:
        late = late_claims(storage, pod.claims)
        # Otherwise its facts rule the node out, and the bind is taken back.
        if late and not ask.parked and all(claim.node in (None, ask.node) for claim in late):
            return Provision(ask.node, ask.allocated_at, tuple(c for c in late if not c.node))
        return Bind(ask.node, ask.allocated_at)
    return None


def objection(ask: Ask, cluster: Cluster, *, thorough: bool = True) -> str | None:
    """Why an allocation may no longer be bound. Only a `thorough` look considers other pods."""
    assert ask.node is not None
    node = cluster.nodes[ask.node]
    if not (node.schedulable or ask.required_node):
        return f"node {node.name} is cordoned now"
    if any(node.available.get(kind, 0) < 0 for kind in ask.resources):
        return f"node {node.name} has no room for it now"
    if not thorough and filters.passes(node, ask):
        return None
    failure = filters.first_failure(node, Neighbours(cluster, ask))
    return f"node {node.name} is {failure.failing} now" if failure else None


def _failure(pod: MappedPod, cluster: Cluster) -> Fail | None:
    app = cluster.apps.get(pod.app)
    if app and app.state == "Rejected":
        message = f"application {app.name} is rejected: {app.rejection}"
        return Fail("ApplicationRejected", message, pod.version)
    if app and failed_with(pod, app):
        message = f"the gang of application {app.name} did not get its room in time"
        return Fail("ResourceReservationTimeout", message, pod.version)
    return None
