"""One server schedules a real API server's pods, under the chart's service account."""

import json
from collections import Counter

import pytest

from hoofprint.kubernetes.constraints.volumes import SELECTED_NODE
from tests import running
from tests.kubernetes.control_plane import NODES, PODS
from tests.kubernetes.manifests import pod
from tests.kubernetes.scheduling.callbacks import intercepting_binds
from tests.kubernetes.scheduling.cluster import (
    Y,
    condition,
    events_of,
    gang,
    is_placeholder,
    is_ready,
    own_pod,
    queues,
)
from tests.server.servers import Server, eventually

pytestmark = pytest.mark.slow

HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


@pytest.fixture(scope="module")
def server(account, tmp_path_factory):
    with Server(str(tmp_path_factory.mktemp("log") / "log.db"), *account) as started:
        eventually(lambda: is_ready(started))
        yield started


@pytest.fixture(autouse=True)
def checked(server, cluster):
    """Each test starts on an empty cluster, and ends with no node overfull and an audit."""
    eventually(lambda: not any(map(server.get("/v1/state").get, ["nodes", "asks"])))
    configure(server, cluster, {"name": "jobs"})
    yield
    cluster.check(server.db)


def configure(server, cluster, *leaves):
    cluster.configure(text := queues(*leaves))
    eventually(lambda: events_of(server.db, "configured")[-1].text == text)


def add_nodes(server, cluster, **cores):
    for name, cpu in cores.items():
        cluster.add_node(name, cpu, labels={HOSTNAME: name})
    eventually(lambda: cores.keys() <= server.get("/v1/state")["nodes"].keys())


def notes(cluster, name, reason):
    query = f"involvedObject.name={name},reason={reason}"
    found = eventually(lambda: cluster.plane.get(f"/api/v1/events?fieldSelector={query}")["items"])
    return " ".join(event["message"] for event in found)


def names(pods):
    return sorted(found["metadata"]["name"] for found in pods)


def is_bound(found):
    return "nodeName" in found["spec"]


def test_a_job_stays_under_its_queues_maximum(server, cluster, plane):
    configure(server, cluster, {"name": "small", "resources": {"max": {"vcore": 2}}})
    add_nodes(server, cluster, n1=4, n2=4)
    template = own_pod("job", queue="small", restartPolicy="Never")
    spec = {"parallelism": 5, "completions": 5, "template": template}
    jobs = "/apis/batch/v1/namespaces/default/jobs"
    plane.start_controllers("job")
    try:
        plane.create(jobs, {"metadata": {"name": "job"}, "spec": spec})
        for left in (5, 4, 3, 2, 1):
            eventually(lambda left=left: len(cluster.live()) == left)
            eventually(lambda left=left: len(cluster.live(is_bound)) >= min(left, 2))
            for name in names(cluster.live(lambda found: not is_bound(found))):
                assert cluster.told(name, "root.small") == "SchedulingSkipped"
            started = names(cluster.live(is_bound))
            assert len(started) == min(left, 2)
            cluster.finish(started[0])
        eventually(lambda: condition(plane.get(f"{jobs}/job"), "Complete"))
    finally:
        plane.kill("kube-controller-manager")
    assert f"Assigned default/{started[0]} to n" in notes(cluster, started[0], "Scheduled")
    assert "hunter2" not in repr(events_of(server.db))


def test_a_spark_gang_starts_only_when_all_of_it_fits(server, cluster):
    add_nodes(server, cluster, n1=2, n2=1)
    uid = cluster.submit("driver", app="spark", annotations=gang("driver", driver=1, executor=3))
    assert cluster.told("driver", "gang") == "SchedulingSkipped"
    eventually(lambda: len(cluster.live(is_bound)) == 3 and len(cluster.live()) == 5)
    (waiting,) = names(cluster.live(lambda found: is_placeholder(found) and not is_bound(found)))
    assert cluster.told(waiting, "") == "Unschedulable"  # so an autoscaler adds a node
    assert cluster.pods[waiting]["metadata"]["ownerReferences"][0]["uid"] == uid
    assert not cluster.node_of("driver")

    add_nodes(server, cluster, n3=1)
    cluster.bound("driver")
    cluster.submit("outsider")
    for number in range(3):
        cluster.submit(f"executor-{number}", app="spark", annotations=gang("executor"))
    for number in range(3):
        cluster.bound(f"executor-{number}")
    assert not cluster.live(is_placeholder) and not cluster.node_of("outsider")
    assert sum(map(is_placeholder, cluster.seen.values())) == 4
    assert len([e for e in events_of(server.db, "swap_completed") if e.app == "spark"]) == 4


@pytest.mark.parametrize("style", ["Hard", "Soft"])
def test_a_gang_that_times_out(server, cluster, style):
    add_nodes(server, cluster, n1=2)
    policy, name = f"placeholderTimeoutInSeconds=3 gangSchedulingStyle={style}", style.lower()
    cluster.submit(name, annotations=gang("workers", policy, workers=3))
    if style == "Hard":
        eventually(lambda: name in cluster.pods and cluster.pods[name]["status"].get("reason"))
        status = cluster.pods[name]["status"]
        assert (status["phase"], status["reason"]) == ("Failed", "ResourceReservationTimeout")
        assert not cluster.node_of(name)
    else:
        cluster.bound(name)
    ends = "Failed" if style == "Hard" else "Running"
    eventually(lambda: server.get("/v1/state")["applications"][name]["state"] == ends)
    cluster.catch_up()
    eventually(lambda: not cluster.live(is_placeholder))
    assert [e.app for e in events_of(server.db, "placeholder_timer_fired")].count(name) == 1


def test_a_gang_that_cannot_be_had_is_left_out(server, cluster):
    add_nodes(server, cluster, n1=2)
    cluster.submit("unreadable", annotations={Y + "task-groups": '[{"name": "a"}]'})
    invalid = {"name": "a", "minMember": 2, "minResource": {}, "labels": {"not a key": ""}}
    cluster.submit("refused", annotations={Y + "task-groups": json.dumps([invalid])})
    assert cluster.bound("unreadable") == cluster.bound("refused") == "n1"
    assert "minMember" in notes(cluster, "unreadable", "GangIgnored")
    assert "not a key" in notes(cluster, "refused", "GangIgnored")

    cluster.submit("abandoned", annotations=gang("a", a=2))
    eventually(lambda: len(cluster.live(is_placeholder)) == 2)
    cluster.plane.delete(f"{PODS}/unreadable")
    eventually(lambda: any(map(is_bound, cluster.live(is_placeholder))))
    cluster.plane.delete(f"{PODS}/abandoned")
    eventually(lambda: not cluster.live(is_placeholder))


def test_a_placeholder_that_cannot_be_bound_is_not_left_behind(server, cluster, plane):
    add_nodes(server, cluster, n1=2)
    with intercepting_binds(plane, lambda name, _: 403 if name.startswith("tg-") else None):
        cluster.submit("alone", annotations=gang("a", a=1))
        cluster.bound("alone")
        eventually(lambda: not cluster.live(is_placeholder))
    assert [e.app for e in events_of(server.db, "unbind_requested")].count("alone") == 1


def test_a_guarantee_preempts_only_our_own_pods(server, cluster, plane):
    guaranteed = {"resources": {"guaranteed": {"vcore": 1}}}
    soon = {"properties": {"preemption.delay": "1s"}}
    configure(server, cluster, {"name": "jobs"}, {"name": "owed", **guaranteed, **soon})
    add_nodes(server, cluster, n1=3)
    plane.create(PODS, pod("foreign", nodeName="n1"))
    for name in ("first", "second"):
        cluster.submit(name)
        cluster.bound(name)
    uid = cluster.submit("owed", queue="owed")
    (victim,) = eventually(cluster.terminating)
    assert victim == "second"
    assert condition(cluster.pods[victim], "DisruptionTarget")["reason"] == "PreemptionByScheduler"
    assert cluster.pods[victim]["metadata"]["deletionGracePeriodSeconds"] == 30
    assert uid in notes(cluster, victim, "Preempted")
    assert cluster.told("owed", "victims") == "SchedulingSkipped"
    plane.delete(f"{PODS}/{victim}")
    cluster.bound("owed")
    assert names(cluster.live()) == ["first", "foreign", "owed"] and not cluster.terminating()
    assert events_of(server.db, "release_received")[-1].result == "preempted"


def test_a_lowered_quota_holds_and_an_invalid_one_changes_nothing(server, cluster):
    def limited(cores):
        return {"name": "jobs", "resources": {"max": {"vcore": cores}}}

    configure(server, cluster, limited(3))
    add_nodes(server, cluster, n1=8)
    for name in "abc":
        cluster.submit(name, app="quota")
        cluster.bound(name)
    configure(server, cluster, limited(2))
    cluster.configure(queues(limited("plenty")))
    eventually(lambda: "queues.yaml is ignored" in server.errors())
    cluster.submit("d", app="quota")
    cluster.finish("a")
    eventually(lambda: len(server.get("/v1/state")["asks"]) == 3)
    assert cluster.told("d", "root.jobs") == "SchedulingSkipped"
    explained = running.run("explain", "default/d", "--db", server.db)
    assert "root.jobs" in explained.output and not cluster.node_of("d")
    cluster.finish("b")
    cluster.bound("d")
    assert not cluster.deleted

    cluster.submit("lost", queue="nowhere")
    assert "rejected" in notes(cluster, "lost", "FailedScheduling")
    eventually(lambda: cluster.pods["lost"]["status"].get("reason") == "ApplicationRejected")


def test_every_answer_to_a_bind(server, cluster, plane):
    add_nodes(server, cluster, n1=8, n2=8)
    tries, uids, elsewhere = Counter(), {}, {}

    def bind(name, node):
        plane.create(
            f"{PODS}/{name}/binding", {"metadata": {"name": name}, "target": {"name": node}}
        )

    def intercept(name, node):
        tries[name] += 1
        if tries[name] > 1:
            return None
        if name in ("deleted", "replaced"):
            plane.delete(f"{PODS}/{name}")
        if name == "replaced":
            uids["successor"] = cluster.submit(name, nodeSelector={"no": "node"})
        if name in ("repeated", "taken"):
            elsewhere[name] = node if name == "repeated" else {"n1": "n2", "n2": "n1"}[node]
            bind(name, elsewhere[name])
        return {"throttled": 429, "broken": 500, "refused": 403}.get(name)

    with intercepting_binds(plane, intercept):
        for name in ("deleted", "replaced", "repeated", "taken", "throttled", "broken", "refused"):
            uids[name] = cluster.submit(name, app="binds")
        live = ("repeated", "taken", "throttled", "broken", "refused")
        expected = {uids[name]: cluster.bound(name) for name in live}
        cluster.told("replaced", "affinity")
    expected[uids["successor"]] = None
    eventually(
        lambda: {k: a["node"] for k, a in server.get("/v1/state")["asks"].items()} == expected
    )
    assert {name: cluster.node_of(name) for name in elsewhere} == elsewhere
    assert not cluster.node_of("replaced") and tries["deleted"] == tries["replaced"] == 1
    (unbound,) = (e for e in events_of(server.db, "unbind_requested") if e.app == "binds")
    assert unbound.key == uids["refused"] and "the test says no" in unbound.reason


def test_a_removed_node_ends_its_pods_and_deletes_none(server, cluster, plane):
    add_nodes(server, cluster, n1=2)
    stranded = cluster.submit("stranded")
    cluster.bound("stranded")

    def remove_first(_, node):
        if node == "n1" and plane.http.delete(f"{NODES}/n1").is_success:
            return 500
        return 500 if node == "n1" else None

    with intercepting_binds(plane, remove_first):
        cluster.submit("moves")
        eventually(lambda: not server.get("/v1/state")["nodes"])
        add_nodes(server, cluster, n2=2)
        assert cluster.bound("moves") == "n2"
    (ended,) = (e for e in events_of(server.db, "release_received") if e.key == stranded)
    assert ended.result == "node_lost"

    # When the node is back, its pod is counted before anything else is placed there.
    cluster.submit("large", 2)
    cluster.told("large", "")
    add_nodes(server, cluster, n1=2)
    eventually(lambda: stranded in server.get("/v1/state")["asks"])
    cluster.submit("small", nodeSelector={HOSTNAME: "n1"})
    cluster.bound("small")
    assert not cluster.node_of("large") and not cluster.deleted


def test_pods_follow_taints_labels_and_claims_as_they_change(server, cluster, plane):
    cluster.add_node("n1", 8, [{"key": "new", "effect": "NoSchedule"}], labels={HOSTNAME: "n1"})
    term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"kind": "noisy"}}}
    plane.create(PODS, pod("shy", nodeName="n1", affinity={"podAntiAffinity": {REQUIRED: [term]}}))
    cluster.submit("noisy", labels={"kind": "noisy"})
    assert cluster.told("noisy", "taint") == "Unschedulable"
    plane.patch(f"{NODES}/n1", {"spec": {"taints": None}})
    cluster.told("noisy", "anti-affinity")
    plane.patch(f"{PODS}/noisy", {"metadata": {"labels": {"kind": "quiet"}}})
    cluster.bound("noisy")
    avoids = {
        "podAntiAffinity": {
            REQUIRED: [term | {"labelSelector": {"matchLabels": {"kind": "quiet"}}}]
        }
    }
    cluster.submit("loud", affinity=avoids)
    cluster.told("loud", "anti-affinity")
    plane.patch(f"{PODS}/noisy", {"metadata": {"labels": {"kind": "other"}}})
    cluster.bound("loud")

    add_nodes(server, cluster, n2=1)
    cluster.submit("stateful", volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "d"}}])
    assert cluster.told("stateful", "claim default/d does not exist") == "SchedulingSkipped"
    bound = {"name": "d", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    modes, size = {"accessModes": ["ReadWriteOnce"]}, {"storage": "1Gi"}
    claim = {**modes, "volumeName": "d", "resources": {"requests": size}}
    plane.create(
        "/api/v1/namespaces/default/persistentvolumeclaims", {"metadata": bound, "spec": claim}
    )
    cluster.told("stateful", "volume d of claim")
    on_n2 = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": ["n2"]}]}
    local = {"local": {"path": "/d"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [on_n2]}}}
    volume = {"metadata": {"name": "d"}, "spec": {**modes, **local, "capacity": size}}
    plane.create("/api/v1/persistentvolumes", volume)
    assert cluster.bound("stateful") == "n2"


def test_a_claim_that_waits_for_its_first_consumer_is_bound_before_its_pod(server, cluster, plane):
    """The test is the provisioner. Its first try fails."""
    add_nodes(server, cluster, n1=8, n2=2)
    on_n2 = [{"key": HOSTNAME, "values": ["n2"]}]
    late = {"provisioner": "tests.invalid", "volumeBindingMode": "WaitForFirstConsumer"}
    late |= {"metadata": {"name": "late"}, "allowedTopologies": [{"matchLabelExpressions": on_n2}]}
    plane.create("/apis/storage.k8s.io/v1/storageclasses", late)
    spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": "late"}
    claims, size = "/api/v1/namespaces/default/persistentvolumeclaims", {"storage": "1Gi"}
    claim = {"metadata": {"name": "late"}, "spec": spec | {"resources": {"requests": size}}}
    plane.create(claims, claim)
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "late"}}]
    uid = cluster.submit("db-0", volumes=volumes)

    def selected():
        return plane.get(f"{claims}/late")["metadata"].get("annotations", {}).get(SELECTED_NODE)

    def is_tied_to_its_node():
        amended = (e.facts for e in events_of(server.db, "ask_amended") if e.key == uid)
        return any(term.only for f in amended for v in f.volumes for term in v.node_terms)

    assert eventually(selected) == "n2"
    assert cluster.told("db-0", "provisioner") == "SchedulingSkipped"
    eventually(is_tied_to_its_node)
    plane.patch(f"{claims}/late", {"metadata": {"annotations": {SELECTED_NODE: None}}})
    eventually(lambda: "no volume could be made" in notes(cluster, "db-0", "FailedScheduling"))
    assert eventually(selected) == "n2" and not cluster.node_of("db-0")
    csi = {"csi": {"driver": "tests.invalid", "volumeHandle": "h"}, "capacity": size}
    plane.create("/api/v1/persistentvolumes", {"metadata": {"name": "made"}, "spec": spec | csi})
    bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    plane.patch(f"{claims}/late", {"metadata": bound, "spec": {"volumeName": "made"}})
    assert cluster.bound("db-0") == "n2"
