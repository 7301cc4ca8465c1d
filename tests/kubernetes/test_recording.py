"""The recorder against a real API server and kube-scheduler, with the chart's service account."""

import os
import subprocess
import time
from datetime import datetime

import pytest
import yaml

from hoofprint.eventstore import open_store
from tests import running
from tests.checkout import HOOFPRINT
from tests.kubernetes.chart import install, render
from tests.kubernetes.control_plane import NODES, PODS
from tests.kubernetes.manifests import node, pod
from tests.server.servers import PATIENCE_S, Server, eventually

pytestmark = pytest.mark.slow

QUEUES = """
partitions:
  - name: default
    placementrules: [{name: fixed, value: root.lab}]
    queues: [{name: root, submitacl: "*", queues: [{name: lab}]}]
"""


@pytest.fixture(scope="module")
def account(plane):
    return install(plane, "userLabel=by")


def is_ready(server):
    assert server.process.poll() is None, server.errors()
    return server.http.get("/readyz").status_code == 200


def assert_agreement(server, plane):
    """Pod for pod and node for node, once both are quiet."""

    def cpu(found):
        return int(found["spec"]["containers"][0]["resources"]["requests"]["cpu"]) * 1000

    eventually(lambda: is_ready(server))
    deadline = time.monotonic() + PATIENCE_S
    while True:
        live = [p for p in plane.pods() if p["status"]["phase"] not in ("Succeeded", "Failed")]
        real = {p["metadata"]["uid"]: (p["spec"].get("nodeName"), cpu(p)) for p in live}
        real |= {
            n["metadata"]["name"]: (n["metadata"].get("labels", {}), "unschedulable" in n["spec"])
            for n in plane.get(NODES)["items"]
        }
        state = server.get("/v1/state")
        logged = {key: (a["node"], a["resources"]["vcore"]) for key, a in state["asks"].items()}
        logged |= {k: (n["attributes"], not n["schedulable"]) for k, n in state["nodes"].items()}
        if logged == real:
            return state
        assert time.monotonic() < deadline, (logged, real, server.errors())
        time.sleep(0.05)


def events_of(db, *types):
    with open_store(db) as store:
        return list(store.events(types=types or None))


def start(plane, name, cpu, **more):
    uid = plane.create(PODS, pod(name, cpu, **more))["metadata"]["uid"]
    eventually(lambda: plane.get(f"{PODS}/{name}")["status"].get("conditions"))
    return uid


def finish(plane, name, phase):
    ended = {"exitCode": 0, "finishedAt": datetime.now().astimezone().isoformat()}
    containers = [{"name": "main", "state": {"terminated": ended}}]
    plane.patch(
        f"{PODS}/{name}/status", {"status": {"phase": phase, "containerStatuses": containers}}
    )


def test_the_log_follows_a_cluster_through_every_fault(plane, account, db):
    plane.start_scheduler()
    plane.create(NODES, node("n1", 4))
    urgent = {"metadata": {"name": "urgent"}, "value": 1000}
    plane.create("/apis/scheduling.k8s.io/v1/priorityclasses", urgent)
    keys = {"old": start(plane, "old", 1)}
    with Server(db, *account) as server:
        assert_agreement(server, plane)
        assert server.post({"op": "tick"}).status_code == 403
        config = {"metadata": {"name": "yunikorn-configs"}, "data": {"queues.yaml": QUEUES}}
        plane.create("/api/v1/namespaces/audit/configmaps", config)
        eventually(lambda: "root.lab" in server.get("/v1/state")["queues"])
        by_ana = {"labels": {"by": "ana"}}
        keys["big"] = start(plane, "big", 3, metadata=by_ana, activeDeadlineSeconds=600)
        keys["waits"] = start(plane, "waits", 8)
        big = assert_agreement(server, plane)["applications"]["default/Pod/big"]
        assert (big["user"], big["queue"], big["state"]) == ("ana", "root.lab", "Running")

        keys["urgent"] = start(plane, "urgent", 3, priorityClassName="urgent")
        eventually(lambda: any(e.preemptor_key for e in events_of(db, "stop_reported")))
        assert assert_agreement(server, plane)["asks"][keys["big"]]["releasing"]
        plane.delete(f"{PODS}/big")
        eventually(lambda: plane.get(f"{PODS}/urgent")["spec"].get("nodeName"))
        smaller = {"name": "main", "resources": {"requests": {"cpu": "2"}}}
        plane.patch(f"{PODS}/urgent/resize", {"spec": {"containers": [smaller]}})
        finish(plane, "old", "Succeeded")
        keys["deleted"] = start(plane, "deleted", 1)
        plane.delete(f"{PODS}/deleted")
        plane.create(PODS, pod("huge", "1e30"))
        plane.delete(f"{PODS}/huge")
        plane.patch(f"{NODES}/n1", {"metadata": {"labels": {"zone": "a"}}})
        keys["vanishes"] = start(plane, "vanishes", 1)
        assert_agreement(server, plane)
        assert len(events_of(db, "gap_reported")) == 1

    # It has been killed, and misses these.
    plane.delete(f"{PODS}/vanishes")
    time.sleep(1)  # stamps are whole seconds
    keys["unseen"] = start(plane, "unseen", 1)
    finish(plane, "unseen", "Failed")
    plane.create(NODES, node("n2", 8))
    eventually(lambda: plane.get(f"{PODS}/waits")["spec"].get("nodeName"))
    plane.kill("kube-scheduler")
    with Server(db, *account) as server:
        assert_agreement(server, plane)
        with server.frozen():  # so that its watches resume from too old a version
            plane.kill("kube-apiserver")
            plane.start_api_server()
            plane.patch(f"{NODES}/n1", {"spec": {"unschedulable": True}})
            plane.kill("kube-apiserver")
            plane.start_api_server()
        assert_agreement(server, plane)
        assert "410" in events_of(db, "gap_reported")[-1].reason

        plane.kill("kube-apiserver")
        eventually(lambda: not is_ready(server))
        assert "cannot reach the API server" in server.get("/healthz")["detail"]
        plane.start_api_server()
        assert_agreement(server, plane)
        plane.delete(f"{NODES}/n2")
        eventually(lambda: keys["waits"] not in server.get("/v1/state")["asks"])
        plane.delete(f"{PODS}/waits")
        assert_agreement(server, plane)
        assert server.stop() == 0

    names = {uid: name for name, uid in keys.items()}
    ends = [(names.get(e.key, "huge"), e.result) for e in events_of(db, "release_received")]
    assert ends == [
        ("big", "preempted"),
        ("old", "succeeded"),
        ("deleted", "cancelled"),
        ("huge", "cancelled"),
        ("vanishes", None),
        ("unseen", "failed"),
        ("waits", "node_lost"),
    ]
    causes = [(e.key, e.preemptor_key) for e in events_of(db, "stop_reported") if e.preemptor_key]
    assert causes == [(keys["big"], keys["urgent"])]
    said = [e.message for e in events_of(db, "ask_amended") if e.key == keys["waits"]]
    assert "Insufficient cpu" in said[0]
    assert all(map(str.__ne__, said, said[1:]))
    (asked,) = (e for e in events_of(db, "ask_added") if e.key == keys["big"])
    assert (asked.details.name, asked.details.expected) == ("default/big", 600_000_000)
    assert len(events_of(db, "gap_reported")) == 4
    assert not events_of(db, "command_rejected")
    assert "hunter2" not in repr(events_of(db))
    assert running.run("audit", "--redecide", "--db", db).exit_code == 0


def test_the_charts_account_can_only_list_and_watch(plane, account):
    headers = {"Authorization": f"Bearer {plane.token_of('hoofprint', 'audit')}"}
    review = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
    answer = plane.http.post(review, json={"spec": {"namespace": "audit"}}, headers=headers).json()
    rules = answer["status"]["resourceRules"]
    own = [r for r in rules if not r["resources"][0].startswith("selfsubject")]
    assert {verb for rule in own for verb in rule["verbs"]} == {"list", "watch"}


def test_the_chart_with_postgresql_is_valid(plane, account):
    text = render(plane, "postgresqlSecret=db", "replicas=2", "readEvents=false")
    plane.kubectl("apply", "--dry-run=server", "-f", "-", input=text)
    assert "PersistentVolumeClaim" not in [found["kind"] for found in yaml.safe_load_all(text)]


def test_what_cannot_work_is_refused_with_its_cause(plane, account, tmp_path):
    plane.create("/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "nobody"}})
    other = str(tmp_path / "other.db")
    running.apply(other, {"op": "mode", "mode": "observe", "source": "kubernetes", "cluster": "c"})
    elsewhere = {"tls-server-name": "elsewhere.invalid"}
    cases = {
        'cannot list resource "namespaces"': plane.write_kubeconfig("a", plane.token_of("nobody")),
        "does not accept the token": plane.write_kubeconfig("b", "wrong"),
        "is not trusted": plane.write_kubeconfig("c", "any", **elsewhere),
        "that of another cluster": plane.kubeconfig,
    }
    servers = [
        subprocess.Popen(
            [*HOOFPRINT, "serve", "--kubernetes=record", "--port=0", "--db", other],
            env=os.environ | {"KUBECONFIG": kubeconfig},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        for kubeconfig in cases.values()
    ]
    try:
        for cause, server in zip(cases, servers, strict=True):
            errors = server.communicate(timeout=PATIENCE_S)[1]
            assert server.returncode and cause in errors and "Traceback" not in errors, errors
    finally:
        for server in servers:
            server.kill()
