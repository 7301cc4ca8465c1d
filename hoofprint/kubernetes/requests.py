"""What a pod counts as, by kube-scheduler's arithmetic."""

import re
from contextlib import suppress
from functools import lru_cache

from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import MAX_AMOUNT, MILLI, VCORE, parse_quantity
from hoofprint.domain.resources import Resources, add
from hoofprint.kubernetes.objects import Container, ContainerStatus, Pod, ResourceList

_STORED = re.compile(r"\d+(e\d+|[kMGTPE]|[KMGTPE]i)?")

_Exact = dict[str, int]
"""In thousandths, which is as fine as the API server stores a request."""


def pod_requests(pod: Pod) -> Resources:
    spec, status = pod.spec, pod.status
    statuses = {s.name: s for s in (*status.container_statuses, *status.init_container_statuses)}
    infeasible = pod.condition("PodResizePending").reason == "Infeasible"
    total: _Exact = {}  # of the sidecars so far, and then of the containers too
    while_starting: _Exact = {}
    for container in spec.init_containers:
        if container.restart_policy == "Always":
            total = add(total, _running(container, statuses.get(container.name), infeasible))
        else:
            alone = _exact(container.resources.requests)
            while_starting = _largest(while_starting, add(total, alone))
    for container in spec.containers:
        total = add(total, _running(container, statuses.get(container.name), infeasible))
    if while_starting or spec.resources.requests or spec.overhead:
        total = _largest(total, while_starting) | _exact(spec.resources.requests)
        total = add(total, _exact(spec.overhead))
    return _rounded(total | {"pods": MILLI})


def resources_of(quantities: ResourceList) -> Resources:
    return _rounded(_exact(quantities))


def _running(container: Container, status: ContainerStatus | None, infeasible: bool) -> _Exact:
    """During a resize, a container holds the larger of its old and its new size."""
    wanted = _exact(container.resources.requests)
    if status is None or status.resources is None:
        return wanted
    held = _largest(_exact(status.resources.requests), _exact(status.allocated_resources))
    return held if infeasible else _largest(held, wanted)


def _largest(first: _Exact, second: _Exact) -> _Exact:
    return first | {kind: n for kind, n in second.items() if n > first.get(kind, 0)}


def _exact(quantities: ResourceList) -> _Exact:
    return {kind: _thousandths(kind, quantity) for kind, quantity in quantities.items()}


@lru_cache(maxsize=4096)
def _thousandths(kind: str, quantity: str | int | float) -> int:
    with suppress(InputError):  # from 9 PB on, thousandths overflow
        return parse_quantity(VCORE, quantity)
    try:
        return parse_quantity(kind, quantity) * MILLI
    except InputError:
        if _STORED.fullmatch(str(quantity)):  # the API server has no upper limit
            return MAX_AMOUNT * MILLI
        raise


def _rounded(exact: _Exact) -> Resources:
    amounts = {kind: -(-n // MILLI) for kind, n in exact.items() if n > 0 and kind != "cpu"}
    if exact.get("cpu", 0) > 0:
        amounts[VCORE] = exact["cpu"]
    return {kind: min(n, MAX_AMOUNT) for kind, n in amounts.items()}
