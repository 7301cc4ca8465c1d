"""Restarts, failover, and the chart's other settings, on a real API server."""

import threading

import pytest

from tests import running
from tests.kubernetes.chart import install
from tests.kubernetes.control_plane import NODES, PODS
from tests.kubernetes.scheduling.callbacks import intercepting_binds
from tests.kubernetes.scheduling.cluster import condition, events_of, gang, is_ready, queues
from tests.kubernetes.scheduling.trial import Trial
from tests.server.servers import Server, eventually

pytestmark = pytest.mark.slow


def test_kills_and_a_restart_of_the_api_server_lose_nothing(cluster, account, db):
    figures = Trial(cluster, db, account, seed=1).run(kills=3, restarts=1)
    assert figures["placeholders"] and figures["gaps"] >= 4


def test_of_two_replicas_one_binds_and_the_other_takes_over(cluster, plane, account, postgres_url):
    cluster.add_node("n1", 2, labels={"pool": "a"})
    cluster.add_node("n2", 2, labels={"pool": "b"})
    decided, allowed = {}, threading.Event()

    def hold(name, node):
        decided.setdefault(name, node)
        return None if allowed.is_set() else 500

    with Server(postgres_url, *account) as first:
        eventually(lambda: is_ready(first))
        with Server(postgres_url, *account) as second, intercepting_binds(plane, hold):
            keeps = cluster.submit("keeps", nodeSelector={"pool": "b"})
            moves = cluster.submit("moves")
            eventually(lambda: len(decided) == 2)
            assert decided == {"keeps": "n2", "moves": "n1"}
            assert second.role() == "follower" and not is_ready(second)
            with second.frozen():
                first.kill()
                plane.patch(f"{NODES}/n1", {"spec": {"unschedulable": True}})
                cluster.submit("later", 3)
                allowed.set()
            assert cluster.bound("keeps") == cluster.bound("moves") == "n2"
            assert is_ready(second) and cluster.told("later", "") == "Unschedulable"
    modes = events_of(postgres_url, "mode_set")
    assert [e.mode for e in modes] == ["pause", "decide", "pause", "decide"] and modes[0].seq == 1
    (unbound,) = events_of(postgres_url, "unbind_requested")
    assert unbound.key == moves and modes[2].seq < unbound.seq < modes[3].seq
    assert [e.key for e in events_of(postgres_url, "ask_allocated")].count(keeps) == 1
    cluster.check(postgres_url)


def test_a_new_log_recovers_bound_pods_and_eviction_keeps_a_budget(cluster, plane, db):
    settings = "schedule.preemptBy=evict", "schedule.gangs=false", "schedule.schedulerName=other"
    account = install(plane, "mode=schedule", "configNamespace=default", *settings, namespace="e")
    cluster.configure("partitions: [")
    cluster.add_node("n1", 2)
    running_here = {"nodeName": "n1", "schedulerName": "other"}
    cluster.submit("free", **running_here)
    guarded = cluster.submit("guarded", labels={"budget": "yes"}, **running_here)
    for name in ("free", "guarded"):
        ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        plane.patch(f"{PODS}/{name}/status", {"status": ready})
    # No controller fills in its status, so it allows no disruption.
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"budget": "yes"}}}
    budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
    plane.create(budgets, {"metadata": {"name": "budget"}, "spec": budget})
    cluster.submit("owed", queue="owed", schedulerName="other", annotations=gang("a", a=1))
    with Server(db, *account) as server:
        eventually(lambda: "until queues.yaml is valid" in server.get("/healthz")["detail"])
        assert not events_of(db)
        owed = {"resources": {"guaranteed": {"vcore": 1}}, "properties": {"preemption.delay": "1s"}}
        cluster.configure(queues({"name": "jobs"}, {"name": "owed", **owed}))
        assert eventually(cluster.terminating) == ["free"]
        assert condition(cluster.pods["free"], "DisruptionTarget")["reason"].startswith("Eviction")
        plane.delete(f"{PODS}/free")
        cluster.bound("owed")
        assert "cannot create resource" in server.errors()  # a placeholder, without that right
    assert [e.key for e in events_of(db, "victim_spared")] == [guarded]
    cluster.check(db)


def test_the_charts_account_has_only_the_rights_that_it_needs(plane, account):
    headers = {"Authorization": f"Bearer {plane.token_of('hoofprint', 'scheduler')}"}
    review = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
    answer = plane.http.post(review, json={"spec": {"namespace": "default"}}, headers=headers)
    rights = {
        (verb, resource)
        for rule in answer.json()["status"]["resourceRules"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
        if verb not in ("list", "watch") and not resource.startswith("selfsubject")
    }
    assert rights == {
        *((verb, "pods") for verb in ("get", "create", "delete")),
        ("create", "pods/binding"),
        ("patch", "pods/status"),
        ("patch", "persistentvolumeclaims"),
        ("create", "events"),
    }


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        ({"op": "mode", "mode": "observe", "source": "kubernetes"}, "this log records"),
        ({"op": "tick"}, "not that of a Kubernetes cluster"),
    ],
)
def test_another_kind_of_log_is_refused(account, db, first, cause):
    running.apply(db, first)
    refused = running.run("serve", *account, "--port=0", "--db", db)
    assert refused.exit_code and cause in refused.stderr
