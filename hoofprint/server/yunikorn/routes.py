"""The routes. FastAPI runs each plain function in a worker thread, off the event loop."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor

from domain.commands import MAX_CONFIG_LENGTH
from domain.names import is_group_name, is_user_name
from domain.settings import ROOT
from eventstore import EventStore
from hoofprint.server import metrics
from hoofprint.server.yunikorn import configuration, events, nodes, partitions, queues
from hoofprint.server.yunikorn.answers import Refusal, YuniKornRoute, answer, statuses
from hoofprint.server.yunikorn.spelling import nanoseconds
from hoofprint.server.yunikorn.viewpoint import Viewpoint, Viewpoints, known, legal, select
from projections.state import State

_YAML = "application/x-yaml"
_TEXT = {"schema": {"type": "string"}}
Status = Annotated[str, Query(description="One state of the active applications: `running`.")]


class _AnyName(PathConvertor):
    regex = "(?s:.*)"  # line breaks as well as slashes


register_url_convertor("any_name", _AnyName())


def router(store: EventStore, current_state: Callable[[], State]) -> APIRouter:
    """`current_state` gives the latest committed state, and is called from worker threads."""
    find = Viewpoints(store, current_state).find
    routes = APIRouter(tags=["YuniKorn"], route_class=YuniKornRoute, responses=statuses(400, 503))
    _add_scheduler(routes, find, store)
    _add_configuration(routes, find)
    _add_metrics(routes, find)
    within = APIRouter(route_class=YuniKornRoute, responses=statuses(404))
    # A name may hold a slash, so the longer routes of a queue must be tried first.
    _add_applications(within, find)
    _add_queues_and_nodes(within, find)
    _add_usage(within, find)
    routes.include_router(within, prefix="/ws/v1/partition/{partition}")

    @routes.get("/ws/v1/partition/{rest:any_name}", include_in_schema=False)
    async def no_such_route() -> Response:
        raise Refusal(404, "Route not found")

    return routes


def _add_scheduler(routes: APIRouter, find: Callable[..., Viewpoint], store: EventStore) -> None:
    @routes.get("/ws/v1/clusters")
    def clusters(view: Annotated[Viewpoint, Depends(find)]) -> Response:
        started = first.at if (first := store.row(1)) else 0
        names = sorted(view.state.partitions)
        return answer([partitions.cluster_document(name, started) for name in names])

    @routes.get("/ws/v1/partitions")
    def all_partitions(view: Annotated[Viewpoint, Depends(find)]) -> Response:
        each = sorted(view.state.partitions.items())
        return answer([partitions.partition_document(n, c, view.annals(n)) for n, c in each])

    @routes.get("/ws/v1/scheduler/node-utilizations")
    def node_utilizations(view: Annotated[Viewpoint, Depends(find)]) -> Response:
        each = sorted(view.state.partitions.items())
        return answer([nodes.utilization_document(name, cluster) for name, cluster in each])

    @routes.get("/ws/v1/scheduler/healthcheck")
    def health_check(view: Annotated[Viewpoint, Depends(find)]) -> Response:
        settled = all(event.last for event in store.events(view.seq - 1, view.seq))
        return answer(partitions.health_document(view.state, settled=settled))

    @routes.get("/ws/v1/history/apps")
    def application_history(view: Annotated[Viewpoint, Depends(find)]) -> Response:
        return _history(view, "totalApplications", "running")

    @routes.get("/ws/v1/history/containers")
    def container_history(view: Annotated[Viewpoint, Depends(find)]) -> Response:
        return _history(view, "totalContainers", "allocations")

    @routes.get("/ws/v1/events/batch")
    def event_batch(
        view: Annotated[Viewpoint, Depends(find)],
        start: Annotated[int, Query(ge=0)] = 0,
        count: Annotated[int, Query(ge=1)] = events.MOST_RECORDS,
    ) -> Response:
        return answer(events.batch_document(store, start, count, view.seq))


def _history(view: Viewpoint, name: str, field: str) -> Response:
    samples = view.chronicle.each_minute(view.at)
    return answer([{"timestamp": nanoseconds(s.at), name: str(getattr(s, field))} for s in samples])


def _add_configuration(routes: APIRouter, find: Callable[..., Viewpoint]) -> None:
    @routes.get("/ws/v1/config", responses={200: {"content": {_YAML: {}}}})
    def config(view: Annotated[Viewpoint, Depends(find)], request: Request) -> Response:
        """YAML, or JSON for `Accept: application/json`."""
        if request.headers.get("accept") == "application/json":
            return answer(configuration.config_json(view.state.configuration))
        return Response(configuration.config_yaml(view.state.configuration), media_type=_YAML)

    @routes.post(
        "/ws/v1/validate-conf",
        dependencies=[Depends(find)],
        responses=statuses(413),
        openapi_extra={"requestBody": {"content": {"text/plain": _TEXT}}},
    )
    async def validate_conf(request: Request) -> Response:
        """Checks a queues.yaml, and changes nothing."""
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_CONFIG_LENGTH:
                raise Refusal(413, f"the file is larger than {MAX_CONFIG_LENGTH:,} bytes")
        return answer(await run_in_threadpool(configuration.verdict, bytes(body)))


def _add_metrics(routes: APIRouter, find: Callable[..., Viewpoint]) -> None:
    def prometheus_metrics(view: Annotated[Viewpoint, Depends(find)]) -> Response:
        text = metrics.exposition(view.state, view.chronicle)
        return Response(text, media_type=metrics.CONTENT_TYPE)

    for path in ("/ws/v1/metrics", "/metrics"):
        plain = {"content": {"text/plain": _TEXT}}
        routes.get(path, response_class=Response, responses={200: plain})(prometheus_metrics)


def _add_applications(routes: APIRouter, find: Callable[..., Viewpoint]) -> None:
    @routes.get("/applications/{state}")
    def applications_by_state(
        view: Annotated[Viewpoint, Depends(find)], partition: str, state: str, status: Status = ""
    ) -> Response:
        """`state` is `active`, `completed` or `rejected`."""
        apps = view.cluster(partition).apps.values()
        chosen = select(apps, state, status, ["active", "completed", "rejected"])
        return answer(view.applications(partition, chosen))

    @routes.get("/application/{application:any_name}")
    def one_application(
        view: Annotated[Viewpoint, Depends(find)], partition: str, application: str
    ) -> Response:
        apps = view.cluster(partition).apps
        return answer(view.application(partition, apps[known("Application", application, apps)]))

    @routes.get("/queue/{queue:any_name}/application/{application:any_name}")
    def application_in_queue(
        view: Annotated[Viewpoint, Depends(find)], partition: str, queue: str, application: str
    ) -> Response:
        known("Application", application, view.queue(partition, queue).apps)
        return one_application(view, partition, application)

    @routes.get("/queue/{queue:any_name}/applications")
    def applications_in_queue(
        view: Annotated[Viewpoint, Depends(find)], partition: str, queue: str
    ) -> Response:
        return answer(view.applications(partition, view.apps_in(partition, queue)))

    @routes.get("/queue/{queue:any_name}/applications/{state}")
    def applications_in_queue_by_state(
        view: Annotated[Viewpoint, Depends(find)],
        partition: str,
        queue: str,
        state: str,
        status: Status = "",
    ) -> Response:
        """`state` must be `active`: an application that has ended is in no queue."""
        chosen = select(view.apps_in(partition, queue), state, status, ["active"])
        return answer(view.applications(partition, chosen))


def _add_queues_and_nodes(routes: APIRouter, find: Callable[..., Viewpoint]) -> None:
    @routes.get("/placementrules")
    def placement_rules(view: Annotated[Viewpoint, Depends(find)], partition: str) -> Response:
        return answer(partitions.rule_documents(view.cluster(partition)))

    @routes.get("/queues")
    def all_queues(view: Annotated[Viewpoint, Depends(find)], partition: str) -> Response:
        return one_queue(view, partition, ROOT, subtree="")

    @routes.get("/queue/{queue:any_name}")
    def one_queue(
        view: Annotated[Viewpoint, Depends(find)],
        partition: str,
        queue: str,
        subtree: Annotated[str | None, Query(description="If present, adds `children`.")] = None,
    ) -> Response:
        path, cluster = view.queue(partition, queue).path, view.cluster(partition)
        return answer(queues.queue_document(path, partition, cluster, subtree=subtree is not None))

    @routes.get("/nodes")
    def all_nodes(view: Annotated[Viewpoint, Depends(find)], partition: str) -> Response:
        cluster = view.cluster(partition)
        return answer(nodes.node_documents(cluster.nodes, cluster, view.annals(partition)))

    @routes.get("/node/{node:any_name}")
    def one_node(view: Annotated[Viewpoint, Depends(find)], partition: str, node: str) -> Response:
        cluster = view.cluster(partition)
        names = [known("Node", node, cluster.nodes)]
        return answer(nodes.node_documents(names, cluster, view.annals(partition))[0])


def _add_usage(routes: APIRouter, find: Callable[..., Viewpoint]) -> None:
    @routes.get("/usage/users")
    def all_users(view: Annotated[Viewpoint, Depends(find)], partition: str) -> Response:
        cluster = view.cluster(partition)
        return answer([queues.user_document(n, cluster) for n in sorted(cluster.trackers.users)])

    @routes.get("/usage/user/{user:any_name}")
    def one_user(view: Annotated[Viewpoint, Depends(find)], partition: str, user: str) -> Response:
        cluster = view.cluster(partition)
        name = legal("user", user, cluster.trackers.users, is_user_name)
        return answer(queues.user_document(known("User", name, cluster.trackers.users), cluster))

    @routes.get("/usage/groups")
    def all_groups(view: Annotated[Viewpoint, Depends(find)], partition: str) -> Response:
        cluster = view.cluster(partition)
        return answer([queues.group_document(n, cluster) for n in sorted(cluster.trackers.groups)])

    @routes.get("/usage/group/{group:any_name}")
    def one_group(
        view: Annotated[Viewpoint, Depends(find)], partition: str, group: str
    ) -> Response:
        cluster = view.cluster(partition)
        name = legal("group", group, cluster.trackers.groups, is_group_name)
        return answer(queues.group_document(known("Group", name, cluster.trackers.groups), cluster))
