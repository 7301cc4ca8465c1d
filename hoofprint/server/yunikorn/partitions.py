"""Partitions as a whole: their figures, placement rules and health."""

from collections import Counter
from importlib.metadata import version

from hoofprint.domain.settings import ROOT, Filter, NameList, PlacementRule
from hoofprint.projections.invariants import check_state, check_totals
from hoofprint.projections.state import Cluster, State
from hoofprint.scheduler.placement import RECOVERY_QUEUE
from hoofprint.server.dashboard_history import PartitionHistory
from hoofprint.server.yunikorn.spelling import (
    CLUSTER_ID,
    Document,
    nanoseconds,
    percentages,
    sparse,
)

_PROBLEMS_SHOWN = 20


def cluster_document(partition: str, started: int) -> Document:
    return {
        "clusterName": CLUSTER_ID,
        "partition": partition,
        "startTime": nanoseconds(started),
        "rmBuildInformation": [{"rmId": CLUSTER_ID, "buildVersion": version("hoofprint")}],
    }


def partition_document(name: str, cluster: Cluster, annals: PartitionHistory) -> Document:
    partition, settings = cluster.partition, cluster.partition.settings
    states = Counter(app.state for app in cluster.apps.values())
    weights = {kind: float(weight) for kind, weight in settings.node_weights.items()}
    return {
        "clusterId": CLUSTER_ID,
        "name": name,
        "state": "Active",
        "lastStateTransitionTime": nanoseconds(annals.since),
        "capacity": sparse(
            capacity=partition.capacity,
            usedCapacity=partition.allocated,
            utilization=percentages(partition.allocated, partition.capacity),
        ),
        "nodeSortingPolicy": sparse(type=settings.node_sort, resourceWeights=weights),
        "preemptionEnabled": settings.preemption_enabled,
        "quotaPreemptionEnabled": settings.quota_preemption_enabled,
        "applications": dict([*sorted(states.items()), ("total", len(cluster.apps))]),
        "totalNodes": len(cluster.nodes),  # even 0, or the web UI shows "Undefined"
        **sparse(totalContainers=partition.allocations),
    }


def rule_documents(cluster: Cluster) -> list[Document]:
    recovery = {"name": "recovery", "parameters": {"queue": RECOVERY_QUEUE}}
    return [*map(_rule, cluster.partition.settings.placement_rules), recovery]


def _rule(rule: PlacementRule) -> Document:
    parameters = {"create": str(rule.create).lower()}
    if rule.name == "tag":
        parameters["tagName"] = rule.value
    elif rule.name == "fixed":
        qualified = rule.value.partition(".")[0] == ROOT
        parameters |= {"queue": rule.value, "qualified": str(qualified).lower()}
    return sparse(
        name=rule.name,
        parameters=parameters,
        filter=_filter(rule.filter),
        parentRule=rule.parent and _rule(rule.parent),
    )


def _filter(admits: Filter) -> Document | None:
    if admits.users is None and admits.groups is None:
        return None
    users, groups = admits.users or NameList(), admits.groups or NameList()
    return sparse(
        type="allow" if admits.allow else "deny",
        userList=users.names,
        groupList=groups.names,
        userExp=users.pattern,
        groupExp=groups.pattern,
    )


def health_document(state: State, *, settled: bool) -> Document:
    """Inside a batch the state is not `settled`, and only its books must balance."""
    problems = check_state(state) if settled else check_totals(state)
    diagnosis = problems[:_PROBLEMS_SHOWN] or [f"No invariant is broken after event {state.seq}"]
    if len(problems) > _PROBLEMS_SHOWN:
        diagnosis.append(f"and {len(problems) - _PROBLEMS_SHOWN} more")
    check = {
        "Name": "Consistency of data",
        "Succeeded": not problems,
        "Description": "Recounts queues, nodes, applications, users and groups, and compares them",
        "DiagnosisMessage": "; ".join(diagnosis),
    }
    return {"Healthy": not problems, "HealthChecks": [check]}
