"""Every request that changes the cluster. Each is tried once, under a precondition."""

from http import HTTPStatus

import msgspec

from hoofprint.domain.time import SECOND, format_instant
from hoofprint.engine.engine import wall_clock
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.client import ApiError, Client
from hoofprint.kubernetes.constraints.volumes import SELECTED_NODE, LateClaim
from hoofprint.kubernetes.mapping import MappedPod

_LONGEST_NOTE = 1024  # bytes


def _path(pod: MappedPod) -> str:
    return f"/api/v1/namespaces/{pod.namespace}/pods/{_name(pod)}"


def _name(pod: MappedPod) -> str:
    return pod.name.partition("/")[2]


def _stamp() -> str:
    return format_instant(wall_clock() // SECOND * SECOND)


async def bind(client: Client, pod: MappedPod, node: str) -> None:
    binding = {"metadata": {"name": _name(pod), "uid": pod.key}, "target": {"name": node}}
    await client.send("POST", f"{_path(pod)}/binding", binding)


async def select_node(client: Client, claim: LateClaim, node: str) -> None:
    """Its provisioner then makes a volume that the node can reach."""
    namespace, _, name = claim.name.partition("/")
    metadata = {"resourceVersion": claim.version, "annotations": {SELECTED_NODE: node}}
    path = f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}"
    await client.send("PATCH", path, {"metadata": metadata})


async def still_waits(client: Client, pod: MappedPod) -> bool:
    """False if it is bound, terminating, replaced or gone."""
    try:
        found = msgspec.json.decode(await client.send("GET", _path(pod)), type=k8s.Pod)
    except ApiError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return False
        raise
    meta = found.metadata
    return meta.uid == pod.key and not (found.spec.node_name or meta.deletion_timestamp)


async def create(client: Client, namespace: str, manifest: object) -> None:
    await client.send("POST", f"/api/v1/namespaces/{namespace}/pods", manifest)


async def delete(client: Client, pod: MappedPod) -> None:
    await client.send("DELETE", _path(pod), {"preconditions": {"uid": pod.key}})


async def evict(client: Client, pod: MappedPod) -> None:
    eviction = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": _name(pod)},
        "deleteOptions": {"preconditions": {"uid": pod.key}},
    }
    await client.send("POST", f"{_path(pod)}/eviction", eviction)


async def mark_victim(client: Client, pod: MappedPod, message: str) -> None:
    condition = {
        "type": "DisruptionTarget",
        "status": "True",
        "reason": "PreemptionByScheduler",
        "message": message,
        "lastTransitionTime": _stamp(),
    }
    await _patch_status(client, pod, {"conditions": [condition]})


async def fail(client: Client, pod: MappedPod, reason: str, message: str) -> None:
    await _patch_status(client, pod, {"phase": "Failed", "reason": reason, "message": message})


async def say_why_it_waits(client: Client, pod: MappedPod, reason: str, message: str) -> None:
    condition = {"type": "PodScheduled", "status": "False", "reason": reason, "message": message}
    if not pod.waits_as:
        condition["lastTransitionTime"] = _stamp()
    await _patch_status(client, pod, {"conditions": [condition]})


async def _patch_status(client: Client, pod: MappedPod, status: object) -> None:
    """A waiting pod's version is a precondition too: it may have been bound since."""
    metadata = {"uid": pod.key} | ({"resourceVersion": pod.version} if pod.version else {})
    await client.send("PATCH", f"{_path(pod)}/status", {"metadata": metadata, "status": status})


async def post_event(client: Client, pod: MappedPod, reason: str, note: str, by: str) -> None:
    now = wall_clock()
    event = {
        "metadata": {"generateName": f"{_name(pod):.50}".rstrip(".-") + "-"},
        "regarding": {
            "apiVersion": "v1",
            "kind": "Pod",
            "namespace": pod.namespace,
            "name": _name(pod),
            "uid": pod.key,
        },
        "eventTime": f"{format_instant(now // SECOND * SECOND)[:-1]}.{now % SECOND:06}Z",
        "type": "Normal" if reason in ("Scheduled", "Preempted") else "Warning",
        "action": "Scheduling",
        "reason": reason,
        "note": note.encode()[:_LONGEST_NOTE].decode(errors="ignore"),
        "reportingController": by,
        "reportingInstance": by,
    }
    await client.send("POST", f"/apis/events.k8s.io/v1/namespaces/{pod.namespace}/events", event)
