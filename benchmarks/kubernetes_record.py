"""Records a cluster on a real API server, and measures the recorder's process alone.

    python -m benchmarks.kubernetes_record [--nodes 1000] [--pods 20000]

Each pod changes four times: it is created, bound, starts and succeeds. All run at once. The
recorder is then restarted, so that its memory is also measured while it lists them all.
"""

import argparse
import asyncio
import ssl
import tempfile
from pathlib import Path

import aiohttp
import psutil

from hoofprint.eventstore import open_store
from tests.kubernetes.control_plane import NODES, PODS, ControlPlane
from tests.kubernetes.manifests import node, pod
from tests.server.servers import Server, eventually

CLIENTS = 32
PODS_PER_JOB = 10
TARGET_CHANGES, TARGET_MB = 2000, 500


def send(plane, requests):
    async def client(session):
        for method, path, body in requests:
            kind = "merge-patch+json" if method == "PATCH" else "json"
            headers = {"Content-Type": f"application/{kind}"}
            async with session.request(method, path, json=body, headers=headers) as answer:
                said = await answer.text()
                assert answer.ok, said

    async def clients():
        tls = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=plane.authority))
        token = {"Authorization": plane.http.headers["Authorization"]}
        async with aiohttp.ClientSession(plane.url, connector=tls, headers=token) as session:
            await asyncio.gather(*(client(session) for _ in range(CLIENTS)))

    asyncio.run(clients())


def creation(number):
    job = f"job-{number // PODS_PER_JOB}"
    metadata = {
        "labels": {"team": f"team-{number // PODS_PER_JOB % 50}", "job-name": job},
        "annotations": {"notes": "x" * 3000},  # brings a pod to a usual 5 KB
        "ownerReferences": [
            {"apiVersion": "batch/v1", "kind": "Job", "name": job, "uid": job, "controller": True}
        ],
    }
    return "POST", PODS, pod(f"p{number}", metadata=metadata)


def binding(number, nodes):
    body = {"metadata": {"name": f"p{number}"}, "target": {"name": f"n{number % nodes}"}}
    return "POST", f"{PODS}/p{number}/binding", body


def phase(number, name):
    return "PATCH", f"{PODS}/p{number}/status", {"status": {"phase": name}}


def start(db, plane):
    options = "--kubernetes=record", f"--kubeconfig={plane.kubeconfig}", "--user-label=team"
    server = Server(db, *options)
    eventually(lambda: server.http.get("/readyz").is_success)
    return server


def cpu_s(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def peak_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def await_events(db, kind, count):
    with open_store(db) as store:
        seen = after = 0
        while seen < count:
            head = eventually(lambda known=after: (seq := store.head().seq) > known and seq)
            seen, after = seen + sum(1 for _ in store.events(after, head, types=[kind])), head


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--pods", type=int, default=20_000)
    size = parser.parse_args()
    pods = range(size.pods)
    with tempfile.TemporaryDirectory() as folder, ControlPlane(folder) as plane:
        db = f"{folder}/log.db"
        send(plane, (("POST", NODES, node(f"n{n}", 64)) for n in range(size.nodes)))
        with start(db, plane) as server:
            before = cpu_s(server.process)
            send(plane, map(creation, pods))
            send(plane, (binding(n, size.nodes) for n in pods))
            send(plane, (phase(n, "Running") for n in pods))
            await_events(db, "ask_allocated", size.pods)
            used_s, peak = cpu_s(server.process) - before, peak_mb(server.process)
        with start(db, plane) as server:
            restart_s = before = cpu_s(server.process)
            send(plane, (phase(n, "Succeeded") for n in pods))
            await_events(db, "allocation_released", size.pods)
            used_s, peak = (
                used_s + cpu_s(server.process) - before,
                max(peak, peak_mb(server.process)),
            )
            server.stop()
        stored = sum(path.stat().st_size for path in Path(folder).glob("log.db*"))
    rate = 4 * size.pods / used_s
    print(f"{size.nodes:,} nodes, {size.pods:,} pods")
    print(f"{rate:,.0f} pod changes a CPU second (target: {TARGET_CHANGES:,} or more)")
    print(f"{peak:,.0f} MB at the peak (target: under {TARGET_MB})")
    print(f"{restart_s:.1f} CPU seconds from a restart until it is ready")
    print(f"{stored / size.pods:,.0f} bytes of SQLite for each pod, with indexes and snapshots")
    raise SystemExit(rate < TARGET_CHANGES or peak >= TARGET_MB)


if __name__ == "__main__":
    main()
