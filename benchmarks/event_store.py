"""Appends and replays one workload's events with our store and with the `eventsourcing` library.

    pip install eventsourcing
    python -m benchmarks.event_store

Both use SQLite in WAL mode with full sync, and commit the same groups of events. Appending encodes
them. Replaying decodes them and sums the cores allocated. Only ours makes and checks a hash chain.
"""

import gc
import statistics
import time
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from eventsourcing.application import Application
from eventsourcing.domain import DomainEvent

from benchmarks.workloads import WORKLOADS
from hoofprint.domain.codec import EVENT_TYPES, decode
from hoofprint.domain.commands import parse_command
from hoofprint.engine.engine import Engine
from hoofprint.eventstore import memory_store, open_store
from hoofprint.eventstore.chain import EMPTY, verify

EVENTS_PER_COMMIT = 1000
STREAM = uuid4()


@cache
def twin_of(kind):
    """The same fields as an event of the library, which finds a class again by its name."""
    namespace = {
        "__module__": __name__,
        "__annotations__": dict.fromkeys(kind.model_fields, object),
    }
    globals()[kind.__name__] = twin = type(DomainEvent)(kind.__name__, (DomainEvent,), namespace)
    return twin


def commits_of(events):
    commit = []
    for event in events:
        commit.append(event)
        if event.last and len(commit) >= EVENTS_PER_COMMIT:
            yield commit
            commit = []
    yield commit


def cores_allocated(events):
    return sum(event.resources["vcore"] for event in events if event.type == "ask_allocated")


def ours(path, commits):
    with open_store(path, write=True) as store:
        started, head = time.perf_counter(), EMPTY
        for commit in commits:
            head = store.append(commit, head)
        appended = time.perf_counter()
        total = cores_allocated(
            decode(row.type, row.payload) for row in verify(store.rows(), EMPTY)
        )
        return appended - started, time.perf_counter() - appended, total


def theirs(path, commits):
    twins, now = {name: twin_of(kind) for name, kind in EVENT_TYPES.items()}, datetime.now(UTC)
    commits = [
        [
            twins[event.type](
                originator_id=STREAM,
                originator_version=event.seq,
                timestamp=now,
                **event.model_dump(mode="json"),
            )
            for event in commit
        ]
        for commit in commits
    ]
    env = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(path)}
    application = Application(env)
    started = time.perf_counter()
    for commit in commits:
        application.events.put(commit)
    appended = time.perf_counter()
    total = cores_allocated(application.events.get(STREAM))
    replayed = time.perf_counter()
    application.close()
    return appended - started, replayed - appended, total


if __name__ == "__main__":
    events = Engine(memory_store(), "me").apply(map(parse_command, WORKLOADS["gangs"](1))).events()
    commits, runs = list(commits_of(events)), {ours: [], theirs: []}
    gc.disable()  # or whichever runs later pays for walking all these events
    for _ in range(5):
        for store, results in runs.items():
            with TemporaryDirectory() as folder:
                *seconds, total = store(Path(folder, "log.db"), commits)
            assert total == cores_allocated(events)
            results.append(seconds)
    for column, name in enumerate(("append", "replay")):
        our, their = (len(events) / statistics.median(r[column] for r in runs[s]) for s in runs)
        print(f"{name}: {our:,.0f} events a second against {their:,.0f}: {our / their:.1f}x")
