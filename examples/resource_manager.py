"""A small resource manager: hoofprint decides, and this runs real processes on this machine.

    hoofprint serve --db example.db &
    python examples/resource_manager.py http://127.0.0.1:9080

Batch work takes three of four cores. A gang of two arrives in a queue with a guarantee, holds the
free core, preempts for another, and runs. This replaces the configuration, so give the server a
log of its own. Name several servers of one log, and it carries on when the leader goes.
"""

import argparse
import itertools
import json
import subprocess
import sys
import threading
import time
import uuid
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

CONFIG = """
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: batch
          - name: prod
            resources: {guaranteed: {vcore: 2}}
            properties: {preemption.delay: 1s}
"""
PATIENCE_S = 60


class Client:
    def __init__(self, urls):
        self._urls = itertools.cycle(url.rstrip("/") for url in urls)
        self._open = build_opener(ProxyHandler({})).open

    def send(self, *commands):
        """Each command gets an id, so that sending it again is safe."""
        body = json.dumps([{"id": str(uuid.uuid4()), **command} for command in commands]).encode()
        return self._request("/v1/commands", {"Content-Type": "application/json"}, body, json.load)

    def effects(self, after):
        """Each effect once, in order, however often the connection breaks."""
        while True:
            for effect in self._request(f"/v1/effects?after={after}", {}, None, _messages):
                after = effect["seq"]
                yield effect

    def _request(self, path, headers, body, read):
        """Tries each server in turn, until one answers."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            url = next(self._urls)
            try:
                return read(self._open(Request(url + path, body, headers), timeout=10))
            except (OSError, HTTPException) as error:
                if isinstance(error, HTTPError) and error.code != 503:
                    sys.exit(f"{url} refused: {error.read().decode()}")
                if time.monotonic() > deadline:
                    sys.exit(f"no server answers; {url}: {error}")
            time.sleep(0.2)


def _messages(stream):
    with stream:
        try:
            for line in stream:
                if line.startswith(b"data:") and line.endswith(b"\n"):
                    yield json.loads(line.removeprefix(b"data:"))
        except (OSError, HTTPException):
            return


class ResourceManager:
    def __init__(self, client):
        self._client = client
        self._programs = {}  # by the key of the ask
        self.processes = {}

    def ask(self, app, keys, program=None, **fields):
        """A core for each key. An ask with no program is a placeholder."""
        self._programs.update(dict.fromkeys(keys, program))
        ask = {"op": "ask", "app": app, "resources": {"vcore": 1}, "placeholder": not program}
        self._client.send(*({**ask, "key": key, **fields} for key in keys))

    def obey(self, effect):
        key = effect["key"]
        if effect["action"] == "stop":
            if process := self.processes.pop(key, None):
                process.terminate()
                process.wait()
            say(f"stop  {key}: {effect['reason']}")
            if effect["confirm"]:
                self._client.send({"op": "confirm", "key": key})
        elif effect["placeholder"]:
            say(f"hold  {key}")
        else:
            process = self.processes[key] = subprocess.Popen(self._programs[key])
            say(f"start {key}: process {process.pid}")
            threading.Thread(target=self._watch, args=(effect, process), daemon=True).start()

    def _watch(self, effect, process):
        status = process.wait()
        if self.processes.pop(effect["key"], None):  # it was not stopped
            say(f"exit  {effect['key']}: status {status}")
            self._client.send({"op": "release", "app": effect["app"], "key": effect["key"]})

    def kill_all(self):
        while self.processes:
            self.processes.popitem()[1].kill()


def say(text):
    print(text + "\n", end="", flush=True)  # one write, since threads share the output


def sleeper(seconds):
    return [sys.executable, "-c", f"import time; time.sleep({seconds})"]


def run(client, manager):
    gang = {"resources": {"vcore": 2}, "style": "Hard"}
    start = client.send(
        {"op": "configure", "config": CONFIG},
        {"op": "add_node", "node": "here", "resources": {"vcore": 4}},
        {"op": "add_app", "app": "crunch", "user": "ana", "queue": "root.batch"},
        {"op": "add_app", "app": "train", "user": "bo", "queue": "root.prod", "gang": gang},
    )
    effects = client.effects(after=start["seq"])

    def until(action, keys):
        waiting = set(keys)
        while waiting:
            manager.obey(effect := next(effects))
            if effect["action"] == action:
                waiting.discard(effect["key"])

    batch = [f"crunch-{n}" for n in range(3)]
    manager.ask("crunch", batch, sleeper(600))
    until("start", batch)

    # No worker starts until there is room for all of them.
    places, workers = ["place-0", "place-1"], ["worker-0", "worker-1"]
    manager.ask("train", places, task_group="workers")
    until("start", places)
    manager.ask("train", workers, sleeper(0.5), task_group="workers")
    until("stop", workers)

    client.send(
        {"op": "remove_app", "app": "train"},
        {"op": "remove_app", "app": "crunch"},
        {"op": "remove_node", "node": "here"},
    )
    while manager.processes:
        manager.obey(next(effects))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("urls", nargs="+", metavar="URL")
    client = Client(parser.parse_args().urls)
    manager = ResourceManager(client)
    try:
        run(client, manager)
    finally:
        manager.kill_all()
