"""Measures a real server: commands a second, and the time from ask to announced allocation.

    python -m benchmarks.server [--seconds 10] [--live 10000] [--only sqlite|postgresql]

It makes its own SQLite file and its own PostgreSQL server. Both sync every commit to the disk.
The clients run on the same machine, and every command has an id.
"""

import argparse
import itertools
import json
import random
import statistics
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from tests.postgres import running_postgres
from tests.server.servers import Server, ask, cluster, eventually, release

NODES = 200
LOADS = ((1, 1), (16, 1), (4, 100))  # clients, and commands a request


def connect(server):
    """The standard library's client, which takes the least processor time from the server."""
    return closing(HTTPConnection(server.url.removeprefix("http://")))


def request(connection, method, path, body=None):
    connection.request(method, path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    text = response.read()
    assert response.status == 200, text
    return text


def send(connection, commands):
    body = json.dumps([command | {"id": uuid.uuid4().hex} for command in commands])
    answer = json.loads(request(connection, "POST", "/v1/commands", body.encode()))
    assert all(outcome["accepted"] for outcome in answer["outcomes"]), answer
    return answer["seq"]


def fill(server, live):
    """A cluster with `live` allocations, and room for more."""
    size = {"vcore": live // NODES + 10}
    nodes = [{"op": "add_node", "node": f"node-{n}", "resources": size} for n in range(NODES)]
    with connect(server) as connection:
        send(connection, [*cluster(1), *nodes])
        for start in range(0, live, 100):
            send(connection, [ask(f"live-{n}") for n in range(start, min(live, start + 100))])


def commands_a_second(server, clients, size, seconds):
    """Each client asks, and then releases what it was given."""

    def work(_):
        sent = 0
        with connect(server) as connection:
            while time.monotonic() < start + seconds:
                keys = [uuid.uuid4().hex for _ in range(size)]
                send(connection, map(ask, keys))
                send(connection, map(release, keys))
                sent += 2 * size
        return sent

    start = time.monotonic()
    with ThreadPoolExecutor(clients) as threads:
        return sum(threads.map(work, range(clients))) / (time.monotonic() - start)


def waits(server, seconds):
    """From before an ask is sent until its `start` has come down the stream, one at a time."""
    times, end = [], time.monotonic() + seconds
    with connect(server) as commands, connect(server) as listener:
        listener.request("GET", f"/v1/effects?after={send(commands, [])}")
        stream = listener.getresponse()
        while time.monotonic() < end or len(times) < 2:
            key, start = uuid.uuid4().hex, time.perf_counter()
            send(commands, [ask(key)])
            next(line for line in stream if key.encode() in line)
            times.append(time.perf_counter() - start)
            send(commands, [release(key)])
    return times


@contextmanager
def reading(server, paths):
    """Two clients that never pause. Yields the list of what they have read."""
    over, done = threading.Event(), []

    def work():
        with connect(server) as connection:
            for path in itertools.takewhile(lambda _: not over.is_set(), itertools.cycle(paths)):
                done.append(len(request(connection, "GET", path)))

    with ThreadPoolExecutor() as threads:
        readers = [threads.submit(work) for _ in range(2)]
        try:
            eventually(lambda: not paths or len(done) >= 6)  # the reading processes are up
            done.clear()
            yield done
        finally:
            over.set()
        for reader in readers:
            reader.result()


def measure(name, db, live, seconds):
    print(f"{name}, with {live:,} allocations on {NODES} nodes")
    with Server(db) as server:
        fill(server, live)
        moments = random.Random(0).choices(range(server.send()["seq"]), k=100)
        readers = {
            "no reads": [],
            "reads of the present state": ["/v1/state"],
            "reads of past states": [f"/v1/state?at={seq}" for seq in moments],
        }
        for label, paths in readers.items():
            with reading(server, paths) as done:
                times = waits(server, seconds)
            cuts = statistics.quantiles(times, n=100, method="inclusive")
            print(
                f"  ask to start, {label}: median {cuts[49] * 1000:.1f} ms, "
                f"p99 {cuts[98] * 1000:.1f} ms ({len(times):,} asks, {len(done):,} reads)"
            )
        for clients, size in LOADS:
            rate = commands_a_second(server, clients, size, seconds)
            print(f"  {clients} x {size} commands at once: {rate:,.0f} commands a second")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=10, help="for each figure")
    parser.add_argument("--live", type=int, default=10_000, help="standing allocations")
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    options = parser.parse_args()
    if options.only != "postgresql":
        with tempfile.TemporaryDirectory() as folder:
            measure("SQLite", f"{folder}/log.db", options.live, options.seconds)
    if options.only != "sqlite":
        with running_postgres(durable=True) as postgres:
            measure("PostgreSQL", postgres.create_database(), options.live, options.seconds)


if __name__ == "__main__":
    main()
