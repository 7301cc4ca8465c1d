"""Kills and freezes servers under load, then checks that each command happened exactly once.

    python -m benchmarks.failover [--kills 20] [--only sqlite|postgresql]

It makes its own SQLite file and its own PostgreSQL server.
"""

import argparse
import itertools
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import httpx

from hoofprint.domain.events import CommandRecord
from hoofprint.eventstore import open_store
from hoofprint.scheduler.effects import effects_of
from tests.postgres import running_postgres
from tests.server.servers import (
    HOOFPRINT,
    PATIENCE_S,
    Server,
    ask,
    cluster,
    effects_in,
    eventually,
    release,
)

CLIENTS = 4


class Trial:
    """The servers of one log, clients that retry by id, and one that follows the effects."""

    def __init__(self, db, stack):
        self.db, self._stack = db, stack
        self.servers = []
        self.acknowledged = {}  # the outcome of each id
        self.heard = []  # each effect that the stream delivered
        self._http = stack.enter_context(httpx.Client(timeout=2, trust_env=False))
        self._random = random.Random(0)
        self._resting, self._over = threading.Event(), threading.Event()

    def start_server(self):
        self.servers = [*self.servers, self._stack.enter_context(Server(self.db))]

    def leader(self):
        return eventually(lambda: next((s for s in self.servers if s.role() == "leader"), None))

    def kill(self, server):
        self.servers = [other for other in self.servers if other is not server]
        server.kill()

    def let_run(self):
        """Until the load is back, and for a random time more."""
        target = len(self.acknowledged) + 10 * CLIENTS
        eventually(lambda: len(self.acknowledged) >= target)
        time.sleep(self._random.uniform(0, 0.5))

    def await_commit(self, since, without=None):
        """The seconds until some server has committed a new command."""
        self._send([{"op": "tick", "id": f"probe-{since}"}], without)
        return time.monotonic() - since

    @contextmanager
    def under_load(self):
        # More asks than cores, so that releases lead to decisions too.
        self._send([command | {"id": f"setup-{n}"} for n, command in enumerate(cluster(CLIENTS))])
        with ThreadPoolExecutor(CLIENTS + 1) as threads:
            clients = [threads.submit(self._work, client) for client in range(CLIENTS)]
            listener = threads.submit(self._listen)
            try:
                yield
                self.let_run()
                self._resting.set()
                for client in clients:
                    client.result()
                last = self._logged_effects()[-1]
                eventually(lambda: listener.done() or self.heard[-1:] == [last])
            finally:
                self._resting.set()
                self._over.set()
                for server in self.servers:
                    server.kill()
            listener.result()

    def _work(self, client):
        for n in itertools.count():
            if self._resting.is_set():
                return
            commands = [ask(f"{client}-{n}", id=f"ask-{client}-{n}")]
            if n >= 2:
                commands.append(release(f"{client}-{n - 2}", id=f"release-{client}-{n}"))
            self._send(commands)

    def _send(self, commands, without=None):
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline and not self._over.is_set():
            for server in [server for server in self.servers if server is not without]:
                with suppress(httpx.TransportError):
                    response = self._http.post(f"{server.url}/v1/commands", json=commands)
                    if response.status_code == 200:
                        self.acknowledged.update({o["id"]: o for o in response.json()["outcomes"]})
                        return
                    assert response.status_code == 503, response.text
            time.sleep(0.02)
        raise TimeoutError("no server took the commands")

    def _listen(self):
        while not self._over.wait(0.02):
            for server in self.servers[:1]:
                headers = {"Last-Event-ID": str(self.heard[-1][0] if self.heard else 0)}
                url = f"{server.url}/v1/effects"
                with (
                    suppress(httpx.TransportError),
                    self._http.stream("GET", url, headers=headers, timeout=5) as response,
                ):
                    for effect in effects_in(response):
                        self.heard.append((effect["seq"], effect["action"], effect["key"]))

    def _logged_effects(self):
        with open_store(self.db) as store:
            return [(e.seq, e.action, e.key) for e in effects_of(store.events())]

    def faults(self):
        """What is wrong with the log, in words."""
        with open_store(self.db) as store:
            records = [event for event in store.events() if isinstance(event, CommandRecord)]
        logged = {record.id: record.seq for record in records}
        # By content as well as by id: the database itself keeps ids unique.
        contents = Counter((r.type, getattr(r, "key", r.id)) for r in records)
        answers = self.acknowledged.items()
        audit = [*HOOFPRINT, "audit", "--redecide", "--db", self.db]
        counts = {
            "lost": sum(logged.get(id_) != outcome["seq"] for id_, outcome in answers),
            "applied twice": sum(times > 1 for times in contents.values()),
            "never acknowledged": sum(record.id not in self.acknowledged for record in records),
            "rejected": sum(not outcome["accepted"] for _, outcome in answers),
            "streams that differ from the log": int(self.heard != self._logged_effects()),
            "failed audits": int(subprocess.run(audit, capture_output=True).returncode != 0),
        }
        return [f"{count} {what}" for what, count in counts.items() if count]


def on_sqlite(path, kills):
    """The trial, and the seconds without a leader after each fault."""
    outages = {"kill -9 and restart": []}
    with ExitStack() as stack:
        trial = Trial(str(path), stack)
        trial.start_server()
        with trial.under_load():
            for _ in range(kills):
                trial.let_run()
                start = time.monotonic()
                trial.kill(trial.leader())
                trial.start_server()
                outages["kill -9 and restart"].append(trial.await_commit(start))
    return trial, outages


def on_postgresql(postgres, kills):
    outages = {"kill -9 of the leader": []}
    with ExitStack() as stack:
        trial = Trial(postgres.create_database(), stack)
        trial.start_server()
        trial.start_server()
        with trial.under_load():
            for _ in range(kills):
                trial.let_run()
                leader, start = trial.leader(), time.monotonic()
                trial.kill(leader)
                outages["kill -9 of the leader"].append(trial.await_commit(start))
                trial.start_server()
            trial.let_run()
            leader, start = trial.leader(), time.monotonic()
            with leader.frozen():
                outages["frozen leader"] = [trial.await_commit(start, without=leader)]
            eventually(lambda: leader.role() == "follower")
            trial.let_run()
            start = time.monotonic()
            postgres.restart("immediate")
            outages["crash and restart of the database"] = [trial.await_commit(start)]
    return trial, outages


def report(name, trial, outages):
    repeated = sum(outcome["repeated"] for outcome in trial.acknowledged.values())
    print(f"{name}: {len(trial.acknowledged):,} commands, {len(trial.heard):,} effects")
    print(f"  {repeated} had been committed by a try that got no answer")
    for fault, seconds in outages.items():
        print(
            f"  {len(seconds)} x {fault}: the next commit came after "
            f"{statistics.median(seconds):.2f} s (median), {max(seconds):.2f} s (worst)"
        )
    faults = trial.faults()
    print(f"  FAILED: {', '.join(faults)}" if faults else "  none lost, none twice; audit passed")
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    options = parser.parse_args()
    passed = True
    if options.only != "postgresql":
        with tempfile.TemporaryDirectory() as folder:
            passed &= report("SQLite", *on_sqlite(f"{folder}/log.db", options.kills))
    if options.only != "sqlite":
        with running_postgres(durable=True) as postgres:
            passed &= report("PostgreSQL", *on_postgresql(postgres, options.kills))
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
