"""Partitions as a whole: their figures, placement rules and health."""

from collections import Counter
from importlib.metadata import version

from hoofprint.domain.settings import ROOT, Filter, NameList, PlacementRule
from hoofprint.engine.writer import clock_trouble
from hoofprint.projections.invariants import check_state, check_totals
from hoofprint.projections.state import Cluster, State
from hoofprint.scheduler.placement import RECOVERY_QUEUE
from hoofprint.server.dashboard_history import PartitionHistory
from hoofprint.server.yunikorn import documents as doc
from hoofprint.server.yunikorn.spelling import (
    CLUSTER_ID,
    nanoseconds,
    percentages,
)

_PROBLEMS_SHOWN = 20


def cluster_document(partition: str, started: int) -> doc.ClusterInfo:
    build = doc.BuildInfo(CLUSTER_ID, version("hoofprint"))
    return doc.ClusterInfo(CLUSTER_ID, partition, nanoseconds(started), [build])


def partition_document(name: str, cluster: Cluster, history: PartitionHistory) -> doc.PartitionInfo:
    partition, settings = cluster.partition, cluster.partition.settings
    states = Counter(app.state for app in cluster.apps.values())
    weights = {kind: float(weight) for kind, weight in settings.node_weights.items()}
    return doc.PartitionInfo(
        cluster_id=CLUSTER_ID,
        name=name,
        state="Active",
        last_state_transition_time=nanoseconds(history.since),
        capacity=doc.CapacityInfo(
            capacity=partition.capacity,
            used_capacity=partition.allocated,
            utilization=percentages(partition.allocated, partition.capacity),
        ),
        node_sorting_policy=doc.NodeSortingInfo(settings.node_sort, weights),
        preemption_enabled=settings.preemption_enabled,
        quota_preemption_enabled=settings.quota_preemption_enabled,
        applications=dict([*sorted(states.items()), ("total", len(cluster.apps))]),
        total_nodes=len(cluster.nodes),
        total_containers=partition.allocations,
    )


def rule_documents(cluster: Cluster) -> list[doc.RuleInfo]:
    recovery = doc.RuleInfo("recovery", {"queue": RECOVERY_QUEUE})
    return [*map(_rule, cluster.partition.settings.placement_rules), recovery]


def _rule(rule: PlacementRule) -> doc.RuleInfo:
    parameters = {"create": str(rule.create).lower()}
    if rule.name == "tag":
        parameters["tagName"] = rule.value
    elif rule.name == "fixed":
        qualified = rule.value.partition(".")[0] == ROOT
        parameters |= {"queue": rule.value, "qualified": str(qualified).lower()}
    parent = _rule(rule.parent) if rule.parent else None
    return doc.RuleInfo(rule.name, parameters, _filter(rule.filter), parent)


def _filter(admits: Filter) -> doc.FilterInfo | None:
    if admits.users is None and admits.groups is None:
        return None
    users, groups = admits.users or NameList(), admits.groups or NameList()
    return doc.FilterInfo(
        type="allow" if admits.allow else "deny",
        user_list=list(users.names),
        group_list=list(groups.names),
        user_exp=users.pattern or "",
        group_exp=groups.pattern or "",
    )


def health_document(state: State, clock: int, *, settled: bool) -> doc.SchedulerHealth:
    """Inside a batch the state is not `settled`, and only its totals must agree."""
    problems = check_state(state) if settled else check_totals(state)
    diagnosis = problems[:_PROBLEMS_SHOWN] or [f"No invariant is broken after event {state.seq}"]
    if len(problems) > _PROBLEMS_SHOWN:
        diagnosis.append(f"and {len(problems) - _PROBLEMS_SHOWN} more")
    meaning = "Recounts queues, nodes, applications, users and groups, and compares them"
    checks = [doc.HealthCheck("Consistency of data", not problems, meaning, "; ".join(diagnosis))]
    if trouble := clock_trouble(state.at, clock):
        meaning = "Compares the log's time with the server's clock"
        checks.append(doc.HealthCheck("Clock", False, meaning, trouble))
    return doc.SchedulerHealth(all(check.succeeded for check in checks), checks)
