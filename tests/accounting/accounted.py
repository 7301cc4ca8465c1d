"""Small histories whose accounts can be worked out on paper."""

import sqlite3
from contextlib import closing
from functools import cache

from hoofprint.domain.commands import parse_command
from hoofprint.engine.engine import Engine
from hoofprint.eventstore import memory_store
from hoofprint.report.measuring import Measurement
from tests import scenarios
from tests.running import apply

CONFIG = """\
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        properties: {preemption.delay: 10s}
        queues:
          - name: batch
            resources: {max: {vcore: 8}}
          - name: prod
            resources: {guaranteed: {vcore: 4}}
"""
TWO_PARTITIONS = (
    CONFIG
    + """\
  - name: east
    queues: [{name: root, submitacl: "*", queues: [{name: batch}]}]
"""
)


def configure(at, config=CONFIG, **more):
    return {"at": at, "op": "configure", "config": config, **more}


def node(at, cores=8, name="n1", **more):
    resources = {"vcore": cores, "memory": "64Gi"}
    return {"at": at, "op": "add_node", "node": name, "resources": resources, **more}


def submit(at, app, user="ana", queue="root.batch", **more):
    return {"at": at, "op": "add_app", "app": app, "user": user, "queue": queue, **more}


def ask(at, app, key, cores, **more):
    return {"at": at, "op": "ask", "app": app, "key": key, "resources": {"vcore": cores}, **more}


def release(at, app, key=None, **more):
    return {"at": at, "op": "release", "app": app, "key": key, **more}


def confirm(at):
    return {"at": at, "op": "confirm"}


def tick(at):
    return {"at": at, "op": "tick"}


CLUSTER = (configure(0), node(0))

PREEMPTION = (
    *CLUSTER,
    submit(0, "hog"),
    ask(0, "hog", "keeps", 4, allow_preempt_self=False, required_node="n1"),
    ask(0, "hog", "loses", 4),
    submit(20, "web", "bo", "root.prod"),
    ask(20, "web", "urgent", 4),  # marks its victim at 30
    confirm(35),
    release(60, "web"),
    tick(100),
)

GANG = (
    *CLUSTER,
    submit(0, "gang", gang={"resources": {"vcore": 4}}),
    ask(0, "gang", "seat", 4, task_group="workers", placeholder=True),
    ask(10, "gang", "worker", 3, task_group="workers"),
    confirm(12),
    release(32, "gang"),
    tick(100),
)


def log_of(folder, *commands):
    """The path of a new log, in which none of the commands was rejected."""
    db = folder / "log.db"
    result = apply(db, *commands)
    assert result.exit_code == 0, result.output
    return db


def store_of(*commands):
    return _filled(map(parse_command, commands))


@cache
def scenario_store(path):
    return _filled(scenarios.load(path)[0])


def _filled(commands):
    store = memory_store()
    Engine(store, "test").apply(list(commands))
    return store


def tamper(db, statement):
    with closing(sqlite3.connect(db)) as connection, connection:
        triggers = connection.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        for (name,) in triggers.fetchall():
            connection.execute(f"DROP TRIGGER {name}")
        assert connection.execute(statement).rowcount


def measure(scope):
    """The timeline, usage and waits of a report."""
    return Measurement(scope).finish(scope)
