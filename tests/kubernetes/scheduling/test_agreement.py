"""Random pods on random clusters: hoofprint allows just the nodes that kube-scheduler does."""

import json
import random
from collections import Counter

import msgspec
import pytest
from msgspec.structs import replace

from hoofprint.domain import commands as cmd
from hoofprint.kubernetes import differences, gaps
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.differences import Step, cluster_of
from hoofprint.kubernetes.inventory import Inventory, change_of
from hoofprint.kubernetes.mapping import DEFAULT_CONFIG, Options
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from tests.kubernetes.control_plane import NODES
from tests.kubernetes.manifests import node, pod
from tests.kubernetes.scheduling.callbacks import answering
from tests.kubernetes.scheduling.cluster import condition
from tests.server.servers import eventually

pytestmark = pytest.mark.slow

HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NAMESPACES = {"red": {"team": "a"}, "blue": {"team": "b"}}
NODE_LABELS = {"zone": "abc", "rack": "12", "size": "159"}
POD_LABELS = {"app": "xyz", "tier": "12"}
NODE_NAMES = [f"n{number}" for number in range(8)]
RUNNING, CANDIDATES = 14, 100


class Dice(random.Random):
    def some(self, chance, make, most=2):
        return [make() for _ in range(self.randint(1, most))] if self.random() < chance else []

    def labels(self, choices, chance=0.8):
        return {key: self.choice(of) for key, of in choices.items() if self.random() < chance}

    def expression(self, choices, *more_operators):
        key = self.choice(list(choices))
        operator = self.choice(["In", "In", "NotIn", "Exists", "DoesNotExist", *more_operators])
        values = {"In": 2, "NotIn": 1, "Gt": 1, "Lt": 1}.get(operator, 0)
        among = "357" if operator in more_operators else choices[key]
        return {"key": key, "operator": operator, "values": self.sample(among, values)}

    def selector(self):
        expressions = self.some(0.3, lambda: self.expression(POD_LABELS))
        return {"matchLabels": self.labels(POD_LABELS, 0.75), "matchExpressions": expressions}

    def pod_term(self):
        term = {"topologyKey": self.choice([*[HOSTNAME] * 4, "zone", "zone", "rack"])}
        scopes = [{}, {}, {"namespaces": ["red"]}, {"namespaceSelector": {}}]
        scopes.append({"namespaceSelector": {"matchLabels": {"team": "b"}}})
        return term | {"labelSelector": self.selector()} | self.choice(scopes)

    def node_term(self):
        named = {"key": "metadata.name", "operator": "NotIn", "values": [self.choice(NODE_NAMES)]}
        expressions = self.some(0.9, lambda: self.expression(NODE_LABELS, "Gt", "Lt"))
        return {"matchExpressions": expressions, "matchFields": self.some(0.2, lambda: named, 1)}

    def spread(self, key):
        return {
            "topologyKey": key,
            "maxSkew": self.choice([1, 1, 2]),
            "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": self.selector(),
            "minDomains": self.choice([None, None, 3, 9]),
            "nodeAffinityPolicy": self.choice([None, "Ignore"]),
            "nodeTaintsPolicy": self.choice([None, "Honor"]),
        }

    def taint(self, key):
        effect = self.choice(["NoSchedule", "NoExecute", "PreferNoSchedule"])
        return {"key": key, "value": self.choice("12"), "effect": effect}

    def toleration(self):
        taint = self.taint(self.choice(["gpu", "spot"]))
        exists = {"operator": "Exists", "value": ""}
        return taint | self.choice([{}, {"effect": ""}, exists, exists | {"key": "", "effect": ""}])

    def node(self, name):
        made = node(name, self.randint(4, 9), labels=self.labels(NODE_LABELS) | {HOSTNAME: name})
        taints = [self.taint(key) for key in ("gpu", "spot") if self.random() < 0.15]
        return made | {"spec": {"taints": taints, "unschedulable": self.random() < 0.1}}

    def pod(self, name, **spec):
        affinity = {"podAntiAffinity": {REQUIRED: self.some(0.15 if spec else 0.3, self.pod_term)}}
        if not spec:
            affinity["podAffinity"] = {REQUIRED: self.some(0.15, self.pod_term)}
            if terms := self.some(0.3, self.node_term):
                affinity["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": terms}}
            keys = [key for key in (HOSTNAME, "zone") if self.random() < 0.25]
            spec = {
                "nodeSelector": self.labels(NODE_LABELS, 0.05),
                "tolerations": self.some(0.5, self.toleration),
                "topologySpreadConstraints": [self.spread(key) for key in keys],
            }
        made = pod(
            name,
            self.choice([1, 1, 1, 3]),
            namespace=self.choice(list(NAMESPACES)),
            metadata={"labels": self.labels(POD_LABELS)},
            affinity=affinity,
            **spec,
        )
        port = {"containerPort": 80, "hostPort": 80, "protocol": self.choice(["TCP", "UDP"])}
        port["hostIP"] = self.choice(["", "0.0.0.0", "10.0.0.1", "10.0.0.2"])
        made["spec"]["containers"][0]["ports"] = self.some(0.3, lambda: port, 1)
        return made


def pods_in(namespace):
    return f"/api/v1/namespaces/{namespace}/pods"


@pytest.fixture
def populate(plane):
    def create(dice):
        for name, labels in NAMESPACES.items():
            plane.http.post(
                "/api/v1/namespaces", json={"metadata": {"name": name, "labels": labels}}
            )
        for name in NODE_NAMES:
            plane.create(NODES, dice.node(name))
        for number in range(RUNNING):
            scheduler = dice.choice(["default-scheduler", "other"])
            made = dice.pod(f"r{number}", nodeName=dice.choice(NODE_NAMES), schedulerName=scheduler)
            plane.create(path := pods_in(made["metadata"]["namespace"]), made)
            if dice.random() < 0.2:
                plane.delete(f"{path}/r{number}", grace_s=3600)
        for number in range(CANDIDATES):
            made = dice.pod(f"c{number}")
            plane.create(pods_in(made["metadata"]["namespace"]), made)

    yield create
    for path in (*map(pods_in, NAMESPACES), NODES):
        plane.delete(path)


def allowed_by_kube_scheduler(plane):
    """An extender is offered the nodes that pass every filter. It accepts none."""
    offered = {}

    def refuse(asked):
        offered[asked["Pod"]["metadata"]["name"]] = set(asked["NodeNames"])
        return {"NodeNames": []}

    def all_are_tried():
        waiting = [found for found in plane.pods() if "nodeName" not in found["spec"]]
        reasons = [condition(found, "PodScheduled").get("reason") for found in waiting]
        return reasons == ["Unschedulable"] * CANDIDATES

    with answering(refuse) as port:
        extender = {"urlPrefix": f"http://127.0.0.1:{port}", "filterVerb": "filter"}
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": plane.kubeconfig, "qps": -1},
            "leaderElection": {"leaderElect": False},
            "extenders": [extender | {"nodeCacheCapable": True}],
        }
        (path := plane.folder / "extended.json").write_text(json.dumps(config))
        plane.start_scheduler(f"--config={path}")
        try:
            eventually(all_are_tried)
        finally:
            plane.kill("kube-scheduler")
    return offered


def carry_out(state, steps):
    scheduler = Scheduler(state)
    for step in steps:
        if commands := step.commands(scheduler.state):
            _, outcomes = scheduler.decide(commands, step.at, "test")
            assert all(outcome.accepted for outcome in outcomes)
    return scheduler.state


def placed_by_hoofprint(plane):
    """Each pod is steered to each node in turn, by a resource that only that node has."""
    inventory, options = Inventory(schedules=True), Options("default-scheduler")
    for kind, path in ((k8s.Namespace, "namespaces"), (k8s.Node, "nodes"), (k8s.Pod, "pods")):
        for found in plane.get(f"/api/v1/{path}")["items"]:
            source = json.dumps(found).encode()
            inventory.apply(change_of(msgspec.json.decode(source, type=kind), source, options))
    for name, known in inventory.nodes.items():
        inventory.nodes[name] = replace(known, resources=known.resources | {name: 1})
    candidates = [inventory.pods.pop(key) for key, p in list(inventory.pods.items()) if not p.node]
    configure = Step(0, lambda _: [cmd.Configure(config=DEFAULT_CONFIG)])
    state = carry_out(INITIAL, [configure, *gaps.catch_up(INITIAL, inventory, 0, 0)])

    def node_for(candidate, name):
        steered = replace(candidate, resources=candidate.resources | {name: 1})
        after = carry_out(state, differences.pod_steps(steered, 0, inventory))
        return cluster_of(after).asks[candidate.key].node

    return {
        each.name.partition("/")[2]: {node_for(each, name) for name in NODE_NAMES} - {None}
        for each in candidates
    }


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_random_pods_are_allowed_the_same_nodes(plane, populate, seed):
    populate(Dice(seed))
    ours, theirs = placed_by_hoofprint(plane), allowed_by_kube_scheduler(plane)
    # kube-scheduler lets any pod that tolerates a cordon in. We let in only a DaemonSet's.
    nodes = plane.get(NODES)["items"]
    cordoned = {each["metadata"]["name"] for each in nodes if each["spec"].get("unschedulable")}
    assert ours == {name: theirs.get(name, set()) - cordoned for name in ours}
    sizes = Counter(map(len, ours.values()))
    assert len(ours) == CANDIDATES and len(sizes) >= 4 and sizes[0] < CANDIDATES * 0.7, sizes
