"""The pause pods that hold a gang's room."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from hoofprint.domain import commands as cmd
from hoofprint.kubernetes import arrivals, gangs
from hoofprint.kubernetes.differences import Commands, cluster_of
from hoofprint.kubernetes.gangs import TaskGroup
from hoofprint.kubernetes.inventory import Inventory
from hoofprint.kubernetes.mapping import PLACEHOLDER, YUNIKORN, MappedPod
from hoofprint.projections.state import State
from hoofprint.projections.workload import App


def originator(app: App, inventory: Inventory) -> MappedPod | None:
    """The pod whose task groups count, and which owns the placeholders."""
    return min((p for p in gangs.members(app, inventory) if p.gang), key=age, default=None)


def age(pod: MappedPod) -> tuple[int, str]:
    return pod.created, pod.name


def missing(app: App, owner: MappedPod, inventory: Inventory) -> Iterator[tuple[str, TaskGroup]]:
    """Their names are fixed for this life of the application, so a repeat makes no duplicate."""
    assert owner.gang
    present = [pod for pod in inventory.pods_of(app.name) if pod.placeholder]
    names = {pod.name.partition("/")[2] for pod in present}
    counts = Counter(pod.task_group for pod in present if pod.key in app.asks)
    for group in gangs.task_groups(owner.gang):
        life = hashlib.sha256(f"{app.name}\0{app.at}\0{group.name}".encode()).hexdigest()[:10]
        stem = re.sub(r"[^a-z0-9]+", "-", f"tg-{app.name:.24}-{group.name:.16}-".lower())
        wanted = (f"{stem}{life}-{index}" for index in range(group.min_member))
        free = (name for name in wanted if name not in names)
        for name in islice(free, max(0, group.min_member - counts[group.name])):
            yield name, group


def manifest(
    name: str, group: TaskGroup, owner: MappedPod, scheduler_name: str, image: str
) -> dict[str, object]:
    """It meets the Pod Security level `restricted`."""
    assert owner.gang
    size = {kind: str(quantity) for kind, quantity in group.min_resource.items()}
    own = {YUNIKORN + "app-id": owner.app, YUNIKORN + "task-group-name": group.name}
    own |= {YUNIKORN + "queue": owner.queue} if owner.queue else {}
    reference = {"apiVersion": "v1", "kind": "Pod", "name": owner.name.partition("/")[2]}
    return {
        "metadata": {
            "name": name,
            "labels": {k: v for k, v in (group.labels or {}).items() if k != YUNIKORN + "app-id"},
            "annotations": (group.annotations or {}) | own | {PLACEHOLDER: "true"},
            "ownerReferences": [reference | {"uid": owner.key}],
        },
        "spec": {
            "schedulerName": scheduler_name,
            "priorityClassName": owner.priority_class,
            "imagePullSecrets": [{"name": secret} for secret in owner.gang.pull_secrets],
            "nodeSelector": group.node_selector,
            "tolerations": group.tolerations,
            "affinity": group.affinity,
            "topologySpreadConstraints": group.topology_spread_constraints,
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 0,
            "automountServiceAccountToken": False,
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": 65535,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "containers": [
                {
                    "name": "pause",
                    "image": image,
                    "resources": {"requests": size, "limits": size},
                    "securityContext": {
                        "allowPrivilegeEscalation": False,
                        "capabilities": {"drop": ["ALL"]},
                    },
                }
            ],
        },
    }


def give_up(name: str, inventory: Inventory, state: State) -> Commands:
    """Ends the gathering. The pods that it has go on without a gang, and its placeholders go."""
    cluster = cluster_of(state)
    app = cluster.apps.get(name)
    if not app or not gangs.is_gathering(app):
        return
    waiting = sorted((pod for pod in gangs.members(app, inventory) if not pod.node), key=age)
    for pod in waiting:
        ask = arrivals.add_ask(pod, inventory, cluster)
        yield ask.model_copy(update={"originator": pod is waiting[0]})
    for held in sorted((cluster.asks[key] for key in app.asks), key=lambda ask: ask.seq):
        if held.state == "pending":
            yield cmd.Release(app=name, key=held.key, result="cancelled")
        elif not held.stopping:
            yield cmd.ReportStop(key=held.key)
    if not waiting and not app.asks:
        yield cmd.RemoveApp(app=name)


def drop_untimed(name: str, state: State) -> Commands:
    """A placeholder that was unbound after its gang had gathered may have no timeout left."""
    cluster = cluster_of(state)
    app = cluster.apps.get(name)
    if app and not (gangs.is_gathering(app) or app.placeholder_timer):
        for ask in sorted((cluster.asks[key] for key in app.asks), key=lambda ask: ask.seq):
            if ask.placeholder and ask.state == "pending":
                yield cmd.Release(app=name, key=ask.key, result="cancelled")
