"""filters.yaml holds the nodes that kube-scheduler v1.34.3 allowed for each pod."""

import json
from pathlib import Path

import pytest
import yaml
from msgspec.structs import replace

from hoofprint.domain.commands import parse_command
from hoofprint.kubernetes.constraints.nodes import node_facts
from hoofprint.kubernetes.constraints.pods import foreign_facts, pod_facts
from hoofprint.kubernetes.constraints.volumes import Storage
from hoofprint.projections.invariants import Inspector, check_state
from hoofprint.projections.invariants.legality.filters import require_peaceful, require_suitable
from hoofprint.projections.invariants.legality.rules import Illegal
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler

CASES = yaml.load(Path(__file__).with_name("filters.yaml").read_text(), yaml.CSafeLoader)
CONFIG = "partitions: [{name: default, queues: [{name: root, submitacl: '*', queues: [name: a]}]}]"


def raw(thing):
    return json.dumps(thing).encode()


def by_name(case, kind):
    found = [each for each in case.get("objects", ()) if each["kind"] == kind]
    names = ([each["metadata"].get(f) for f in ("namespace", "name")] for each in found)
    return {
        "/".join(filter(None, name)): raw(each) for name, each in zip(names, found, strict=True)
    }


def storage_of(case):
    kinds = "PersistentVolumeClaim", "PersistentVolume", "StorageClass"
    return Storage(*(by_name(case, kind) for kind in kinds))


def amounts(quantities):
    return {"vcore" if kind == "cpu" else kind: amount for kind, amount in quantities.items()}


def request(pod):
    """No pod of these cases has requests in more than one container."""
    given = [c["resources"]["requests"] for c in pod["spec"]["containers"] if "resources" in c]
    assert len(given) <= 1
    return amounts(given[0] if given else {}) | {"pods": 1}


def labels_of(source):
    return json.loads(source)["metadata"].get("labels", {})


def cluster_of(case):
    yield {"op": "configure", "config": CONFIG}
    yield {"op": "add_app", "app": "app", "user": "ana", "queue": "root.a"}
    for name, namespace in by_name(case, "Namespace").items():
        yield {"op": "namespace", "namespace": name, "labels": labels_of(namespace)}
    for node in case["nodes"]:
        name = node["metadata"]["name"]
        yield {
            "op": "add_node",
            "node": name,
            # Only this node has a type of its own name, by which a test steers the pod to it.
            "resources": amounts(node["status"]["allocatable"]) | {name: 1},
            "attributes": labels_of(raw(node)),
            "schedulable": not node.get("spec", {}).get("unschedulable"),
            "facts": node_facts(raw(node), by_name(case, "CSINode").get(name)),
        }


def running(case, op):
    for number, pod in enumerate(case.get("pods", ())):
        fields = {"key": f"k{number}", "node": pod["spec"]["nodeName"], "resources": request(pod)}
        if op == "foreign":
            yield {"op": op, **fields, "facts": foreign_facts(raw(pod), storage_of(case))}
        else:
            yield {"op": op, "app": "app", **fields, "facts": pod_facts(raw(pod), storage_of(case))}
        if "deletionTimestamp" in pod["metadata"]:
            yield {"op": "stopping", "key": fields["key"]}


def ask_for(case, steered_to):
    pod = case["pod"]
    facts = pod_facts(raw(pod), storage_of(case))
    owners = [owner["kind"] for owner in pod["metadata"].get("ownerReferences", ())]
    return {
        "op": "ask",
        "app": "app",
        "key": "new",
        "resources": request(pod) | {steered_to: 1},
        "required_node": facts.node_terms[0].only[0] if "DaemonSet" in owners else None,
        "facts": facts,
    }


def decide(state, commands):
    scheduler = Scheduler(state)
    events, outcomes = scheduler.decide(map(parse_command, commands), 0, "test")
    assert all(outcome.accepted for outcome in outcomes)
    assert not any(map(Inspector(state).inspect, events))
    assert not check_state(scheduler.state)
    return scheduler.state


def audit_allows(cluster, node):
    ask = cluster.asks["new"]
    try:
        require_suitable(cluster.nodes[node], replace(ask, state="pending"), 0)
        require_peaceful(cluster, cluster.nodes[node], "new", ignoring="new")
    except Illegal:
        return False
    return True


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_pod_is_placed_just_where_kube_scheduler_allows(case):
    expected = set(case.get("required", case["allowed"]))
    for op in ("foreign", "ask") if "pods" in case else ("ask",):
        before, placed, legal = (
            decide(INITIAL, [*cluster_of(case), *running(case, op)]),
            set(),
            set(),
        )
        for node in before.partitions["default"].nodes:
            cluster = decide(before, [ask_for(case, node)]).partitions["default"]
            placed |= {cluster.asks["new"].node} - {None}
            legal |= {node} if audit_allows(cluster, node) else set()
        assert placed == expected
        if not any("resources" in c for c in case["pod"]["spec"]["containers"]):
            assert legal == expected or case["filter"] == "resources"  # room is checked apart


def test_every_case_is_there():
    assert len(CASES) == 51
