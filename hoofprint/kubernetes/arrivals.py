"""How a pod that the log does not hold yet becomes an application and an ask."""

from collections.abc import Iterator
from contextlib import suppress

from hoofprint.domain import commands as cmd
from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import as_quantities
from hoofprint.domain.time import SECOND
from hoofprint.kubernetes import gangs
from hoofprint.kubernetes.inventory import Inventory
from hoofprint.kubernetes.mapping import YUNIKORN, MappedPod
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App
from hoofprint.scheduler.lifecycle import EXPIRY


def add_app(pod: MappedPod, inventory: Inventory, cluster: Cluster) -> Iterator[cmd.AddApp]:
    app = cluster.apps.get(pod.app)
    if app and (app.live or (not pod.node and failed_with(pod, app))):
        return
    tags = {"namespace": pod.namespace, YUNIKORN + "creationTime": str(pod.created // SECOND)}
    gang = None
    if pod.node:
        tags["application.create.force"] = "true"
    elif pod.gang:
        with suppress(InputError):  # the pod is told once its application is in the log
            gang = gangs.request(pod.gang)
    namespace = inventory.namespaces.get(pod.namespace)
    yield cmd.AddApp(
        app=pod.app,
        user=pod.user,
        groups=pod.groups or None,
        queue=pod.queue,
        tags=tags | (namespace.tags if namespace else {}),
        gang=gang,
    )


def failed_with(pod: MappedPod, app: App) -> bool:
    """Whether it waited when its Hard gang timed out. A later pod starts the application anew."""
    if app.state == "Failed" and app.state_timer:
        return pod.created <= app.state_timer.deadline - EXPIRY
    return app.state == "Failing"


def is_admitted(pod: MappedPod, inventory: Inventory, cluster: Cluster) -> bool:
    """Whether it may be an ask now, where we schedule."""
    app = cluster.apps.get(pod.app)
    if app is None or not app.live or app.state == "Failing":
        return False
    if pod.placeholder:
        return gangs.is_gathering(app) and any(gangs.members(app, inventory))
    return bool(pod.node) or not gangs.holds_back(app, inventory)


def add_ask(pod: MappedPod, inventory: Inventory, cluster: Cluster) -> cmd.AddAsk:
    app = cluster.apps.get(pod.app)
    is_first = app is None or not app.live or app.state == "New"
    if app and app.placeholders:
        is_first = not gangs.has_real_asks(app)
    preemptible = pod.allow_preempt_self
    if preemptible is None:
        preemptible = inventory.priority_classes.get(pod.priority_class) is not False
    return cmd.AddAsk(
        app=pod.app,
        key=pod.key,
        name=pod.name,
        resources=as_quantities(pod.resources),
        priority=pod.priority,
        task_group=pod.task_group,
        placeholder=pod.placeholder,
        required_node=pod.required_node,
        allow_preempt_self=preemptible,
        allow_preempt_other=pod.allow_preempt_other,
        originator=is_first and not pod.placeholder,
        expected_s=pod.expected_s,
        node=pod.node,
        facts=inventory.facts_of(pod),
    )
