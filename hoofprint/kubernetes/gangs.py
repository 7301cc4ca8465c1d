"""YuniKorn's gang annotations, and how far a gang has come."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta, Raw

from hoofprint.domain import commands as cmd
from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import as_quantities
from hoofprint.domain.resources import Resources, add
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.inventory import Inventory
from hoofprint.kubernetes.mapping import GangAnnotations, MappedPod
from hoofprint.kubernetes.requests import resources_of
from hoofprint.projections.workload import App

MAX_PLACEHOLDERS = 10_000
_NULL = Raw(b"null")


class TaskGroup(k8s.Part, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=253, pattern=r"^[^\x00]*$")]
    min_member: Annotated[int, Meta(ge=0)]
    min_resource: k8s.ResourceList
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None
    # The API server checks these, when it is given a placeholder.
    node_selector: Raw = _NULL
    tolerations: Raw = _NULL
    affinity: Raw = _NULL
    topology_spread_constraints: Raw = _NULL


def task_groups(gang: GangAnnotations) -> list[TaskGroup]:
    try:
        groups = msgspec.json.decode(gang.task_groups, type=list[TaskGroup])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{error!s:.300}") from None
    if len({group.name for group in groups}) < len(groups):
        raise InputError("two groups have the same name")
    if sum(group.min_member for group in groups) > MAX_PLACEHOLDERS:
        raise InputError(f"it has more than {MAX_PLACEHOLDERS:,} members")
    return groups


def request(gang: GangAnnotations) -> cmd.GangRequest | None:
    """Raises `InputError` if the task groups are unreadable. A wrong parameter counts as absent."""
    total: Resources = {}
    for group in task_groups(gang):
        total = add(total, resources_of(group.min_resource) | {"pods": 1}, group.min_member)
    policy = dict(word.partition("=")[::2] for word in gang.policy.split())
    timeout = policy.get("placeholderTimeoutInSeconds", "")
    terms = {
        "resources": as_quantities(total),
        "style": "Hard" if policy.get("gangSchedulingStyle", "").lower() == "hard" else "Soft",
        "timeout": int(timeout) if timeout.isdecimal() and len(timeout) < 10 else None,
    }
    try:
        return cmd.GangRequest.model_validate(terms) if total else None
    except ValueError:
        raise InputError("a minResource has a name or an amount that is out of range") from None


def members(app: App, inventory: Inventory) -> Iterator[MappedPod]:
    """Its pods that run or wait, without the placeholders."""
    for pod in inventory.pods_of(app.name):
        if not (pod.placeholder or pod.result or pod.gated) and pod.stopped is None:
            yield pod


def has_real_asks(app: App) -> bool:
    return len(app.asks) > sum(app.placeholders.values())


def is_gathering(app: App) -> bool:
    """Whether it wants placeholders. A Soft gang that has resumed is Accepted, but has none."""
    at_first = app.state == "New" or (app.state == "Accepted" and bool(app.placeholders))
    return bool(app.gang_total) and at_first and not has_real_asks(app)


def holds_back(app: App, inventory: Inventory) -> bool:
    """Whether its real pods wait for the placeholders. The core would swap them at once."""
    if is_gathering(app):
        wanted = app.gang_total.get("pods", 0)
        if len(app.asks) < wanted:
            return True
    elif app.state != "Running" or not app.placeholder_timer or has_real_asks(app):
        return False
    return any(not (pod := inventory.pods.get(key)) or not pod.node for key in app.asks)
