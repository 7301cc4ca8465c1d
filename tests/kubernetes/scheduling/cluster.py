"""A cluster that hoofprint schedules, seen from the cluster's side."""

import json
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress

import httpx

from hoofprint.eventstore import open_store
from tests import running
from tests.kubernetes.control_plane import NODES, PODS
from tests.kubernetes.manifests import node, pod
from tests.server.servers import eventually

Y = "yunikorn.apache.org/"


def queues(*leaves):
    root = {"name": "root", "submitacl": "*", "queues": list(leaves)}
    return json.dumps({"partitions": [{"name": "default", "queues": [root]}]})


def own_pod(name, cpu=1, *, app=None, queue="jobs", labels=None, annotations=None, **spec):
    labels = {"applicationId": app or name, "queue": f"root.{queue}", **(labels or {})}
    metadata = {"labels": labels, "annotations": annotations or {}}
    return pod(name, cpu, metadata=metadata, **{"schedulerName": "hoofprint", **spec})


def gang(group, policy="", **members):
    """The annotations of a pod in `group`. Each member has one core."""
    groups = [
        {"name": name, "minMember": count, "minResource": {"cpu": "1"}}
        for name, count in members.items()
    ]
    described = {Y + "task-groups": json.dumps(groups), Y + "schedulingPolicyParameters": policy}
    return {Y + "task-group-name": group, **(described if members else {})}


def is_placeholder(found):
    return f"internal.{Y}placeholder" in found["metadata"].get("annotations", {})


def condition(found, kind):
    return next((c for c in found["status"].get("conditions", ()) if c["type"] == kind), {})


def is_ready(server):
    assert server.process.poll() is None, server.errors()
    return server.http.get("/readyz").status_code == 200


def events_of(db, *types):
    with open_store(db) as store:
        return list(store.events(types=types or None))


class Cluster:
    """Follows every change of every pod, and notes each moment at which a node is overfull."""

    def __init__(self, plane, config_namespace="default"):
        self.plane = plane
        self.pods = {}  # by name
        self.seen = {}  # by UID, with those that are gone
        self.deleted = set()  # UIDs
        self.overfull = []
        self._config = f"/api/v1/namespaces/{config_namespace}/configmaps"
        self._cores = {}
        self._held = defaultdict(dict)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._follow)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()

    def configure(self, text):
        body = {"metadata": {"name": "yunikorn-configs"}, "data": {"queues.yaml": text}}
        if not self.plane.http.put(f"{self._config}/yunikorn-configs", json=body).is_success:
            self.plane.create(self._config, body)

    def add_node(self, name, cpu, taints=(), **metadata):
        self._cores[name] = cpu
        self.plane.create(NODES, node(name, cpu, **metadata) | {"spec": {"taints": list(taints)}})

    def submit(self, name, *size, **more):
        return self.plane.create(PODS, own_pod(name, *size, **more))["metadata"]["uid"]

    def finish(self, name):
        self.plane.patch(f"{PODS}/{name}/status", {"status": {"phase": "Succeeded"}})

    def node_of(self, name):
        return self.pods.get(name, {}).get("spec", {}).get("nodeName")

    def bound(self, name):
        return eventually(lambda: self.node_of(name))

    def told(self, name, words):
        """The reason of its condition, once the message has these words."""

        def said():
            found = name in self.pods and condition(self.pods[name], "PodScheduled")
            return found and words in found.get("message", "") and found["reason"]

        return eventually(said)

    def live(self, test=lambda _: True):
        found = self.pods.copy().values()
        return [p for p in found if p["status"]["phase"] not in ("Succeeded", "Failed") and test(p)]

    def terminating(self):
        found = self.live(lambda p: "deletionTimestamp" in p["metadata"] and not is_placeholder(p))
        return [p["metadata"]["name"] for p in found]

    def catch_up(self):
        def versions(pods):
            return {p["metadata"]["name"]: p["metadata"]["resourceVersion"] for p in pods}

        eventually(lambda: versions(self.plane.pods()) == versions(self.pods.copy().values()))

    def check(self, db):
        self.catch_up()
        assert not self.overfull
        assert not events_of(db, "command_rejected")
        audit = running.run("audit", "--redecide", "--db", db)
        assert audit.exit_code == 0, audit.output

    def clear(self):
        self.plane.delete(PODS)
        self.plane.delete(NODES)
        eventually(lambda: not self.pods)
        self.overfull.clear()

    def _follow(self):
        version = None
        while not self._closed.is_set():
            with suppress(httpx.HTTPError):
                version = self._watch(version or self._list())
                continue
            time.sleep(0.1)

    def _list(self):
        listed = self.plane.http.get("/api/v1/pods").raise_for_status().json()
        present = {found["metadata"]["uid"] for found in listed["items"]}
        for found in list(self.pods.values()):
            if found["metadata"]["uid"] not in present:
                self._note(found, gone=True)
        # Those that have ended come first, since the others may have their room.
        for found in sorted(listed["items"], key=lambda p: p["status"]["phase"] == "Pending"):
            self._note(found, gone=False)
        return listed["metadata"]["resourceVersion"]

    def _watch(self, version):
        query = {"watch": "true", "resourceVersion": version, "timeoutSeconds": 1}
        with self.plane.http.stream("GET", "/api/v1/pods", params=query) as response:
            for notice in map(json.loads, response.raise_for_status().iter_lines()):
                if notice["type"] == "ERROR":
                    return None
                self._note(notice["object"], gone=notice["type"] == "DELETED")
                version = notice["object"]["metadata"]["resourceVersion"]
        return version

    def _note(self, found, gone):
        meta, on = found["metadata"], found["spec"].get("nodeName")
        self.seen[meta["uid"]] = found
        if gone or "deletionTimestamp" in meta:
            self.deleted.add(meta["uid"])
        if on and (gone or found["status"]["phase"] in ("Succeeded", "Failed")):
            self._held[on].pop(meta["uid"], None)
        elif on:
            cpu = found["spec"]["containers"][0]["resources"]["requests"]["cpu"]
            self._held[on][meta["uid"]] = int(cpu)
            if sum(self._held[on].values()) > self._cores[on]:
                self.overfull.append((on, meta["name"], Counter(self._held[on])))
        if gone:
            self.pods.pop(meta["name"], None)
        else:
            self.pods[meta["name"]] = found
