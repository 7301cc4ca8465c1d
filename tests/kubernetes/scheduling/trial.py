"""Kills the scheduler and the API server under load, and then judges the cluster and the log."""

import random
import time
from collections import Counter
from contextlib import suppress

from hoofprint.engine.replay import state_at
from hoofprint.eventstore import open_store
from hoofprint.kubernetes.differences import cluster_of
from tests.kubernetes.control_plane import PODS
from tests.kubernetes.scheduling.cluster import events_of, gang, is_placeholder, is_ready, queues
from tests.server.servers import Server, eventually

NODES, CORES = 6, 4
PLAIN, GANG, OWED = 20, 4, 2  # pods in each wave
CONFIG = queues(
    {"name": "jobs"},
    {"name": "gangs"},
    {
        "name": "owed",
        "resources": {"guaranteed": {"vcore": OWED}},
        "properties": {"preemption.delay": "100ms"},
    },
)


class Trial:
    def __init__(self, cluster, db, options, seed):
        self.cluster, self.db, self.options = cluster, db, options
        self.random = random.Random(seed)
        self.submitted = set()  # UIDs
        self.unfinished = Counter()  # how many kills left each kind of act undone

    def run(self, kills, restarts):
        """Returns what happened, in numbers."""
        cluster = self.cluster
        cluster.configure(CONFIG)
        for number in range(NODES):
            cluster.add_node(f"n{number}", CORES)
        with_restart = self.random.sample(range(kills), restarts)
        for wave in range(kills):
            with Server(self.db, *self.options) as server:  # it ends with kill -9
                self._load(server, wave, restart=wave in with_restart)
        with Server(self.db, *self.options) as server:
            eventually(lambda: is_ready(server))
            while cluster.live():
                eventually(self._play_kubelet)
            eventually(lambda: not server.get("/v1/state")["asks"])
        return self._judge()

    def _load(self, server, wave, restart):
        cluster = self.cluster
        if restart or self.random.random() < 0.8:  # else it dies while it catches up
            eventually(lambda: is_ready(server))
        with server.frozen():  # so that it dies with a whole wave in hand
            self._play_kubelet()
            self._submit(wave)
        if restart:
            time.sleep(self.random.uniform(0, 0.2))
            cluster.plane.kill("kube-apiserver")
            cluster.plane.start_api_server()
            self._play_kubelet()
            eventually(lambda: is_ready(server))
            self._submit(f"{wave}b")
        until = time.monotonic() + self.random.expovariate(2)
        while time.monotonic() < until:
            self._play_kubelet(share=0.3)
            time.sleep(0.05)
        server.kill()
        self._count_unfinished()

    def _submit(self, wave):
        submit = self.cluster.submit
        policy = "placeholderTimeoutInSeconds=20"
        for n in range(GANG):
            described = gang("workers", policy, workers=GANG + 1)  # one placeholder is never used
            uid = submit(f"gang-{wave}-{n}", app=f"g{wave}", queue="gangs", annotations=described)
            self.submitted.add(uid)
        self.submitted |= {submit(f"plain-{wave}-{n}", app=f"p{wave}") for n in range(PLAIN)}
        self.submitted |= {submit(f"owed-{wave}-{n}", queue="owed") for n in range(OWED)}

    def _play_kubelet(self, share=1.0):
        """Ends the terminating pods and some running ones. True if it did, or none is left."""
        cluster, ended = self.cluster, False
        live = cluster.live()
        for found in live:
            name = found["metadata"]["name"]
            if "nodeName" in found["spec"] and not is_placeholder(found):
                with suppress(AssertionError):  # it is gone already
                    if "deletionTimestamp" in found["metadata"]:
                        cluster.plane.delete(f"{PODS}/{name}")
                    elif self.random.random() < share:
                        cluster.finish(name)
                    ended = True
        return ended or not live

    def _count_unfinished(self):
        with open_store(self.db) as store:
            asks = cluster_of(state_at(store, store.head().seq)).asks
        for found in self.cluster.plane.pods():
            if ask := asks.get(found["metadata"]["uid"]):
                if ask.releasing and "deletionTimestamp" not in found["metadata"]:
                    self.unfinished["deletions"] += 1
                elif ask.state == "allocated" and "nodeName" not in found["spec"]:
                    self.unfinished["binds"] += 1

    def _judge(self):
        cluster = self.cluster
        cluster.check(self.db)
        assert not any(map(is_placeholder, cluster.pods.values()))
        starts = events_of(self.db, "ask_allocated", "swap_completed")
        assert not any(getattr(start, "recovered", False) for start in starts)
        times, nodes = Counter(e.key for e in starts), {e.key: e.node for e in starts}
        victims = {e.key for e in events_of(self.db, "victim_marked")}
        for uid in self.submitted:
            found = cluster.seen[uid]
            assert times[uid] == 1, found
            if uid in cluster.deleted:
                assert uid in victims, found
            else:
                assert found["spec"]["nodeName"] == nodes[uid], found
        return {
            "pods": len(self.submitted),
            "placeholders": sum(map(is_placeholder, cluster.seen.values())),
            "victims": len(victims),
            "gaps": len(events_of(self.db, "gap_reported")),
            "binds left undone by a kill": self.unfinished["binds"],
            "deletions left undone by a kill": self.unfinished["deletions"],
        }
