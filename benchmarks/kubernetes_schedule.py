"""Binds the same pods with hoofprint and with kube-scheduler, in turns, on one control plane.

    python -m benchmarks.kubernetes_schedule [--nodes 200] [--pods 2000] [--rounds 2] [--only KIND]

The scheduler is ready, and then suspended while the pods are created. The time runs from when it
continues until a watch has shown the last bind. kube-scheduler has no rate limit. Both post an
Event for each pod, but hoofprint's wait for its binds, so CPU seconds count until all are there.
"""

import argparse
import json
import signal
import statistics
import tempfile
import time
from contextlib import contextmanager
from typing import NamedTuple

from benchmarks.kubernetes_record import cpu_s, peak_mb, send
from tests.kubernetes.control_plane import NODES, PODS, ControlPlane
from tests.kubernetes.manifests import node, pod
from tests.kubernetes.scheduling.cluster import is_ready
from tests.server.servers import Server, eventually

TARGETS = {"plain": 1.0, "spread": 0.5, "anti-affinity": 0.5}
HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
EVENTS = "/api/v1/namespaces/default/events"
GROUPS = 20  # as many Deployments, whose pods keep apart from their own kind


class Result(NamedTuple):
    pods_per_s: float
    cpu_s: float
    megabytes: float


def manifest(number, kind, scheduler):
    labels = {"group": f"g{number % GROUPS}"}
    own_kind = {"labelSelector": {"matchLabels": labels}}
    spec = {"schedulerName": scheduler}
    if kind == "spread":
        rule = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"}
        spec["topologySpreadConstraints"] = [rule | own_kind]
    if kind == "anti-affinity":
        terms = [{"topologyKey": HOSTNAME} | own_kind]
        required = {"requiredDuringSchedulingIgnoredDuringExecution": terms}
        spec["affinity"] = {"podAntiAffinity": required}
    return pod(f"p{number}", metadata={"labels": labels}, **spec)


@contextmanager
def hoofprint(plane):
    options = "--kubernetes=schedule", f"--kubeconfig={plane.kubeconfig}"
    with tempfile.TemporaryDirectory() as folder, Server(f"{folder}/log.db", *options) as server:
        eventually(lambda: is_ready(server))
        yield server.process, "hoofprint"


@contextmanager
def kube_scheduler(plane):
    plane.start_scheduler("--kube-api-qps=-1")
    try:
        yield plane.processes["kube-scheduler"], "default-scheduler"
    finally:
        plane.kill("kube-scheduler")


def await_binds(plane, version, count):
    query = {"watch": "true", "resourceVersion": version, "fieldSelector": "spec.nodeName!="}
    while count:  # the API server ends a watch that falls behind
        with plane.http.stream("GET", PODS, params=query) as response:
            for line in response.iter_lines():
                assert not line.startswith('{"type":"ERROR"'), line
                count -= line.startswith('{"type":"ADDED"')
                if not count:
                    return
            query["resourceVersion"] = json.loads(line)["object"]["metadata"]["resourceVersion"]


def await_events(plane, count):
    """kube-scheduler drops some under load, so this also ends when no more come."""
    seen = None
    while seen != count:
        page = plane.get(f"{EVENTS}?limit=1")
        before, seen = seen, len(page["items"]) + page["metadata"].get("remainingItemCount", 0)
        if seen == before:
            return
        time.sleep(1)


def race(plane, scheduler, kind, pods):
    with scheduler(plane) as (process, name):
        plane.create(PODS, pod("first", schedulerName=name))
        eventually(lambda: "nodeName" in plane.get(f"{PODS}/first")["spec"])
        process.send_signal(signal.SIGSTOP)
        try:
            send(plane, (("POST", PODS, manifest(n, kind, name)) for n in range(pods)))
            version = plane.get(f"{PODS}?limit=1")["metadata"]["resourceVersion"]
        finally:
            used_s, began = cpu_s(process), time.perf_counter()
            process.send_signal(signal.SIGCONT)
        await_binds(plane, version, pods)
        took_s = time.perf_counter() - began
        await_events(plane, pods + 1)
        result = Result(pods / took_s, cpu_s(process) - used_s, peak_mb(process))
    for path in (PODS, EVENTS):
        names = [found["metadata"]["name"] for found in plane.get(path)["items"]]
        send(plane, (("DELETE", f"{path}/{n}?gracePeriodSeconds=0", None) for n in names))
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=200)
    parser.add_argument("--pods", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", choices=TARGETS)
    size, missed = parser.parse_args(), False
    if size.pods > GROUPS * size.nodes:
        parser.error(f"anti-affinity leaves room for {GROUPS} pods on a node")
    with tempfile.TemporaryDirectory() as folder, ControlPlane(folder) as plane:
        labelled = [{HOSTNAME: f"n{n}", ZONE: f"z{n % 4}"} for n in range(size.nodes)]
        send(plane, (("POST", NODES, node(each[HOSTNAME], 32, labels=each)) for each in labelled))
        print(f"{size.pods:,} pods on {size.nodes:,} nodes; medians of {size.rounds}")
        for kind in [size.only] if size.only else TARGETS:
            results = {hoofprint: [], kube_scheduler: []}
            for turn in range(size.rounds):
                for scheduler in list(results)[:: -1 if turn % 2 else 1]:
                    results[scheduler].append(race(plane, scheduler, kind, size.pods))
            ours, theirs = (
                Result(*map(statistics.median, zip(*runs, strict=True)))
                for runs in results.values()
            )
            ratio = ours.pods_per_s / theirs.pods_per_s
            missed |= ratio < TARGETS[kind]
            print(f"{kind}: {ratio:.2f} times as fast (target: {TARGETS[kind]} or more)")
            for name, (rate, used_s, peak) in (("hoofprint", ours), ("kube-scheduler", theirs)):
                print(
                    f"  {name:15}{rate:5.0f} pods/s {used_s:6.1f} CPU s {peak:5.0f} MB", flush=True
                )
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
