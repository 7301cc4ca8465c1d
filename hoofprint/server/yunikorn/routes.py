"""The routes about the scheduler as a whole."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BeforeValidator

from hoofprint.domain.commands import MAX_CONFIG_LENGTH
from hoofprint.engine.engine import wall_clock
from hoofprint.server import metrics
from hoofprint.server.problems import YUNIKORN_ERRORS, Refusal
from hoofprint.server.routing import answer
from hoofprint.server.schemas import returns
from hoofprint.server.viewpoint import View, find_viewpoint
from hoofprint.server.yunikorn import configuration, events, nodes, partition_routes, partitions
from hoofprint.server.yunikorn import documents as doc
from hoofprint.server.yunikorn.config_documents import SchedulerConfig
from hoofprint.server.yunikorn.finding import Histories
from hoofprint.server.yunikorn.spelling import nanoseconds

_YAML = "application/x-yaml"
_TEXT = {"content": {"text/plain": {"schema": {"type": "string"}}}}

_CONFIG = returns(SchedulerConfig)
_CONFIG[200]["content"][_YAML] = {"schema": {"type": "string"}}

router = APIRouter(tags=["YuniKorn"], responses=YUNIKORN_ERRORS)


def _if_empty(default: int) -> BeforeValidator:
    return BeforeValidator(lambda text: default if text == "" else text)


@router.get("/ws/v1/clusters", responses=returns(list[doc.ClusterInfo]))
def clusters(view: View) -> Response:
    started = first.at if (first := view.store.row(1)) else 0
    names = sorted(view.state.partitions)
    return answer([partitions.cluster_document(name, started) for name in names])


@router.get("/ws/v1/partitions", responses=returns(list[doc.PartitionInfo]))
def all_partitions(view: View, histories: Histories) -> Response:
    each, history = sorted(view.state.partitions.items()), histories.at(view.seq).partitions
    return answer([partitions.partition_document(name, c, history[name]) for name, c in each])


@router.get("/ws/v1/scheduler/node-utilizations", responses=returns(list[doc.NodeUtilization]))
def node_utilizations(view: View) -> Response:
    each = sorted(view.state.partitions.items())
    return answer([nodes.utilization_document(name, cluster) for name, cluster in each])


@router.get("/ws/v1/scheduler/healthcheck", responses=returns(doc.SchedulerHealth))
def health_check(view: View) -> Response:
    settled = all(event.last for event in view.store.events(view.seq - 1, view.seq))
    return answer(partitions.health_document(view.state, wall_clock(), settled=settled))


@router.get("/ws/v1/history/apps", responses=returns(list[doc.ApplicationSample]))
def application_history(view: View, histories: Histories) -> Response:
    samples = histories.at(view.seq).each_minute(view.now)
    return answer([doc.ApplicationSample(nanoseconds(s.at), str(s.running)) for s in samples])


@router.get("/ws/v1/history/containers", responses=returns(list[doc.ContainerSample]))
def container_history(view: View, histories: Histories) -> Response:
    samples = histories.at(view.seq).each_minute(view.now)
    return answer([doc.ContainerSample(nanoseconds(s.at), str(s.allocations)) for s in samples])


@router.get("/ws/v1/events/batch", responses=returns(doc.EventBatch))
def event_batch(
    view: View,
    start: Annotated[int, Query(ge=0), _if_empty(0)] = 0,
    count: Annotated[int, Query(ge=1), _if_empty(events.MOST_RECORDS)] = events.MOST_RECORDS,
) -> Response:
    return answer(events.batch_document(view.store, start, count, view.seq))


@router.get("/ws/v1/config", responses=_CONFIG)
def config(view: View, request: Request) -> Response:
    """YAML, or JSON for `Accept: application/json`."""
    if request.headers.get("accept") == "application/json":
        return answer(configuration.config_json(view.state.configuration))
    return Response(configuration.config_yaml(view.state.configuration), media_type=_YAML)


@router.post(
    "/ws/v1/validate-conf",
    dependencies=[Depends(find_viewpoint)],
    openapi_extra={"requestBody": _TEXT},
    responses=returns(doc.ConfigVerdict),
)
async def validate_conf(request: Request) -> Response:
    """Checks a queues.yaml, and changes nothing.

    A web page may only send GET, so this page cannot try it. Use
    `curl --data-binary @queues.yaml localhost:9080/ws/v1/validate-conf`.
    """
    if len(body := await request.body()) > MAX_CONFIG_LENGTH:
        raise Refusal("too_large", f"the file is larger than {MAX_CONFIG_LENGTH >> 20} MiB")
    return answer(configuration.verdict(body))


@router.get("/metrics", response_class=Response, responses={200: _TEXT})
@router.get("/ws/v1/metrics", response_class=Response, responses={200: _TEXT})
def prometheus_metrics(request: Request, view: View, histories: Histories) -> Response:
    """While a server that has just started still reads a long log, the counters are left out."""
    history = histories.at(view.seq) if view.is_past else histories.if_ready(view.seq)
    commits = None if view.is_past else request.scope.get("commit_times")
    text = metrics.exposition(view.state, history, view.now, commits)
    return Response(text, media_type=metrics.CONTENT_TYPE)


router.include_router(partition_routes.router)
