"""The routes about the scheduler as a whole."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from hoofprint.domain.commands import MAX_CONFIG_LENGTH
from hoofprint.server import metrics
from hoofprint.server.problems import YUNIKORN_ERRORS, Refusal
from hoofprint.server.routing import answer
from hoofprint.server.viewpoint import View, find_viewpoint
from hoofprint.server.yunikorn import configuration, events, nodes, partition_routes, partitions
from hoofprint.server.yunikorn.spelling import nanoseconds

_YAML = "application/x-yaml"
_TEXT = {"content": {"text/plain": {"schema": {"type": "string"}}}}

router = APIRouter(tags=["YuniKorn"], responses=YUNIKORN_ERRORS)


@router.get("/ws/v1/clusters")
def clusters(view: View) -> Response:
    started = first.at if (first := view.store.row(1)) else 0
    names = sorted(view.state.partitions)
    return answer([partitions.cluster_document(name, started) for name in names])


@router.get("/ws/v1/partitions")
def all_partitions(view: View) -> Response:
    each, annals = sorted(view.state.partitions.items()), view.chronicle.partitions
    return answer([partitions.partition_document(name, c, annals[name]) for name, c in each])


@router.get("/ws/v1/scheduler/node-utilizations")
def node_utilizations(view: View) -> Response:
    each = sorted(view.state.partitions.items())
    return answer([nodes.utilization_document(name, cluster) for name, cluster in each])


@router.get("/ws/v1/scheduler/healthcheck")
def health_check(view: View) -> Response:
    settled = all(event.last for event in view.store.events(view.seq - 1, view.seq))
    return answer(partitions.health_document(view.state, settled=settled))


@router.get("/ws/v1/history/apps")
def application_history(view: View) -> Response:
    samples = view.chronicle.each_minute(view.now)
    return _history("totalApplications", {sample.at: sample.running for sample in samples})


@router.get("/ws/v1/history/containers")
def container_history(view: View) -> Response:
    samples = view.chronicle.each_minute(view.now)
    return _history("totalContainers", {sample.at: sample.allocations for sample in samples})


def _history(name: str, counts: dict[int, int]) -> Response:
    return answer([{"timestamp": nanoseconds(at), name: str(n)} for at, n in counts.items()])


@router.get("/ws/v1/events/batch")
def event_batch(
    view: View,
    start: Annotated[int, Query(ge=0)] = 0,
    count: Annotated[int, Query(ge=1)] = events.MOST_RECORDS,
) -> Response:
    return answer(events.batch_document(view.store, start, count, view.seq))


@router.get("/ws/v1/config", responses={200: {"content": {_YAML: {}}}})
def config(view: View, request: Request) -> Response:
    """YAML, or JSON for `Accept: application/json`."""
    if request.headers.get("accept") == "application/json":
        return answer(configuration.config_json(view.state.configuration))
    return Response(configuration.config_yaml(view.state.configuration), media_type=_YAML)


@router.post(
    "/ws/v1/validate-conf",
    dependencies=[Depends(find_viewpoint)],
    openapi_extra={"requestBody": _TEXT},
)
async def validate_conf(request: Request) -> Response:
    """Checks a queues.yaml, and changes nothing."""
    if len(body := await request.body()) > MAX_CONFIG_LENGTH:
        raise Refusal("too_large", f"the file is larger than {MAX_CONFIG_LENGTH >> 20} MiB")
    return answer(configuration.verdict(body))


@router.get("/metrics", response_class=Response, responses={200: _TEXT})
@router.get("/ws/v1/metrics", response_class=Response, responses={200: _TEXT})
def prometheus_metrics(view: View) -> Response:
    return Response(metrics.exposition(view.state, view.chronicle), media_type=metrics.CONTENT_TYPE)


router.include_router(partition_routes.router)
