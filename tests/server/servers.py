"""Real `hoofprint serve` processes, for the tests and the benchmarks."""

import json
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager

import httpx

from tests.checkout import HOOFPRINT

PATIENCE_S = 90

CONFIG = """
partitions:
  - name: default
    queues: [{name: root, submitacl: "*", queues: [{name: jobs}]}]
"""


def cluster(vcore=1000):
    """The commands that make a cluster with one node, and the application `job`."""
    return [
        {"op": "configure", "config": CONFIG},
        {"op": "add_node", "node": "n1", "resources": {"vcore": vcore}},
        {"op": "add_app", "app": "job", "user": "ana", "queue": "root.jobs"},
    ]


def ask(key, **fields):
    return {"op": "ask", "app": "job", "key": key, "resources": {"vcore": 1}, **fields}


def release(key, **fields):
    return {"op": "release", "app": "job", "key": key, **fields}


def eventually(condition):
    """Its first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def effects_in(response):
    """The data of each whole message of a stream."""
    fields = {}
    for line in response.iter_lines():
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
            continue
        if "data" in fields:
            effect = json.loads(fields["data"])
            assert (fields["id"], fields["event"]) == (str(effect["seq"]), effect["action"])
            yield effect
        fields = {}


class Server:
    """Listens on a free port of the loopback address."""

    def __init__(self, db, *options):
        self.db = db
        self._errors = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - closed by __exit__
        self.process = subprocess.Popen(
            [*HOOFPRINT, "serve", "--port=0", "--json", "--db", db, *options],
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )
        announcement = self.process.stdout.readline()
        assert announcement, self.errors()
        self.url = json.loads(announcement)["url"]
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE_S, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        errors = self.errors()
        for resource in (self.http, self.process.stdout, self._errors):
            resource.close()
        assert "Traceback" not in errors, errors

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Its exit status after SIGTERM."""
        self.process.terminate()
        return self.process.wait(PATIENCE_S)

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def errors(self):
        """All that it has written to its standard error."""
        self._errors.seek(0)
        return self._errors.read().decode()

    def role(self):
        return self.get("/healthz")["role"]

    def get(self, path, **parameters):
        response = self.http.get(path, params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def post(self, *commands, **options):
        return self.http.post("/v1/commands", json=commands, **options)

    def send(self, *commands, **options):
        response = self.post(*commands, **options)
        assert response.status_code == 200, response.text
        return response.json()

    @contextmanager
    def effects(self, **options):
        with self.http.stream("GET", "/v1/effects", **options) as response:
            assert response.status_code == 200, response.read()
            yield effects_in(response)
