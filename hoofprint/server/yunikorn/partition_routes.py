"""The routes within one partition."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from hoofprint.domain.names import is_group_name, is_user_name
from hoofprint.domain.settings import ROOT
from hoofprint.server.routing import answer
from hoofprint.server.schemas import returns
from hoofprint.server.yunikorn import documents as doc
from hoofprint.server.yunikorn import nodes, partitions, queues
from hoofprint.server.yunikorn.finding import Partition, find, select, unescaped

Status = Annotated[str, Query(description="One state of the active applications: `running`.")]
Subtree = Annotated[str | None, Query(description="If present, adds `children`.")]

router = APIRouter(prefix="/ws/v1/partition/{partition}")


@router.get("/applications/{state}", responses=returns(list[doc.ApplicationInfo]))
def applications_by_state(here: Partition, state: str, status: Status = "") -> Response:
    """`state` is `active`, `completed` or `rejected`."""
    apps = select(here.cluster.apps.values(), state, status, ["active", "completed", "rejected"])
    return answer(here.documents_of(apps))


@router.get("/application/{application:any_name}", responses=returns(doc.ApplicationInfo))
def one_application(here: Partition, application: str) -> Response:
    return answer(here.document_of(find("Application", application, here.cluster.apps)))


# A name may hold a slash, so the longer routes of a queue must come first.
@router.get(
    "/queue/{queue:any_name}/application/{application:any_name}",
    responses=returns(doc.ApplicationInfo),
)
def application_in_queue(here: Partition, queue: str, application: str) -> Response:
    return answer(here.document_of(find("Application", application, here.apps_in(queue))))


@router.get("/queue/{queue:any_name}/applications", responses=returns(list[doc.ApplicationInfo]))
def applications_in_queue(here: Partition, queue: str) -> Response:
    return answer(here.documents_of(here.apps_in(queue).values()))


@router.get(
    "/queue/{queue:any_name}/applications/{state}", responses=returns(list[doc.ApplicationInfo])
)
def applications_in_queue_by_state(
    here: Partition, queue: str, state: str, status: Status = ""
) -> Response:
    """`state` must be `active`: an application that has ended is in no queue."""
    apps = select(here.apps_in(queue).values(), state, status, ["active"])
    return answer(here.documents_of(apps))


@router.get("/queue/{queue:any_name}", responses=returns(doc.QueueInfo))
def one_queue(here: Partition, queue: str, subtree: Subtree = None) -> Response:
    path = here.queue(queue).path
    return answer(queues.queue_document(path, here.name, here.cluster, subtree=subtree is not None))


@router.get("/queues", responses=returns(doc.QueueInfo))
def all_queues(here: Partition) -> Response:
    return answer(queues.queue_document(ROOT, here.name, here.cluster, subtree=True))


@router.get("/placementrules", responses=returns(list[doc.RuleInfo]))
def placement_rules(here: Partition) -> Response:
    return answer(partitions.rule_documents(here.cluster))


@router.get("/nodes", responses=returns(list[doc.NodeInfo]))
def all_nodes(here: Partition) -> Response:
    return answer(nodes.node_documents(here.cluster.nodes, here.cluster, here.history))


@router.get("/node/{node:any_name}", responses=returns(doc.NodeInfo))
def one_node(here: Partition, node: str) -> Response:
    find("Node", node, here.cluster.nodes)
    return answer(nodes.node_documents([node], here.cluster, here.history)[0])


@router.get("/usage/users", responses=returns(list[doc.UserUsageInfo]))
def all_users(here: Partition) -> Response:
    names = sorted(here.cluster.trackers.users)
    return answer([queues.user_document(name, here.cluster) for name in names])


@router.get("/usage/user/{user:any_name}", responses=returns(doc.UserUsageInfo))
def one_user(here: Partition, user: str) -> Response:
    users = here.cluster.trackers.users
    name = unescaped("user", user, users, is_user_name)
    find("User", name, users)
    return answer(queues.user_document(name, here.cluster))


@router.get("/usage/groups", responses=returns(list[doc.GroupUsageInfo]))
def all_groups(here: Partition) -> Response:
    names = sorted(here.cluster.trackers.groups)
    return answer([queues.group_document(name, here.cluster) for name in names])


@router.get("/usage/group/{group:any_name}", responses=returns(doc.GroupUsageInfo))
def one_group(here: Partition, group: str) -> Response:
    groups = here.cluster.trackers.groups
    name = unescaped("group", group, groups, is_group_name)
    find("Group", name, groups)
    return answer(queues.group_document(name, here.cluster))
