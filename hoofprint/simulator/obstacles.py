"""Why a job could not run even if it were alone."""

from hoofprint.domain.quantities import format_resources
from hoofprint.domain.resources import Resources, exceeds, fits
from hoofprint.domain.settings import lineage
from hoofprint.projections.workload import App
from hoofprint.scheduler.limits import allowances
from hoofprint.simulator.job_spec import JobSpec
from hoofprint.simulator.manager import ResourceManager


def find_obstacle(manager: ResourceManager, app: App, spec: JobSpec) -> tuple[str, str] | None:
    """A reason, and the figures behind it."""
    cluster, machine = manager.cluster, manager.machine
    wanted, selector = spec.resources, spec.node_selector

    def against(what: str, bound: Resources) -> str:
        return f"it needs {format_resources(wanted)}, and {what} {format_resources(bound)}"

    if not fits(wanted, cluster.partition.capacity):
        return "larger than the cluster", against("all nodes have", cluster.partition.capacity)
    if selector and not machine.has_match(selector):
        spelled = ",".join(f"{name}={'|'.join(values)}" for name, values in selector.items())
        return "no node matches its selector", spelled
    if not app.gang_total and not machine.holds(wanted, selector):
        return "larger than any node", f"it needs {format_resources(wanted)}"
    for path in lineage(app.queue)[:-1]:
        if (maximum := cluster.queues[path].max) and exceeds(wanted, maximum):
            return "above a queue's maximum", against(f"{path} may have", maximum)
    for kind, name, path, limit, _ in allowances(cluster, app):
        if exceeds(wanted, limit.resources):
            return f"above a {kind} limit", against(f"in {path}, {name} may have", limit.resources)
    return None
