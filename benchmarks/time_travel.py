"""Asks about the past of a log of a million events, each time from a cold start.

    python -m benchmarks.time_travel [LOG]

LOG keeps the log between runs. The moments are the worst: each is the last before a snapshot.
"""

import json
import sqlite3
import statistics
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import measure, write_commands
from benchmarks.workloads import app, ask, cluster

LIVE_APPS, ALL_APPS = 1000, 28_500
RUNS = 7


def churn():
    """10,000 live asks on room for 9,000. Each second ten applications come and ten go."""
    yield from cluster([{"name": f"q{n}"} for n in range(10)], 1125, 8)
    for n in range(ALL_APPS):
        at = 1 + n // 10
        if n >= LIVE_APPS:
            yield {"at": at, "op": "remove_app", "app": f"j{n - LIVE_APPS}"}
        yield app(at, f"j{n}", f"root.q{n % 10}", f"u{n % 50}")
        for task in range(10):
            yield ask(at, f"j{n}", f"j{n}-{task}", 1)


def questions(log, at):
    """The arguments for the state, and for `explain` of a waiting and of a running ask."""
    moment = ["--db", log, "--json", *(["--at", at] if at else [])]
    asks = json.loads(measure("state", *moment).output)["asks"]
    commands = {"state": ["state", *moment]}
    for state in ("pending", "allocated"):
        key = next(key for key, ask in asks.items() if ask["state"] == state)
        commands[f"explain {state}"] = ["explain", key, *moment]
    return commands


def median_seconds(*commands):
    """They take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [[measure(*command).seconds for command in commands] for _ in range(RUNS)]
    return map(statistics.median, zip(*rounds, strict=True))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        demo = Path(folder, "demo.db")
        log = Path(sys.argv[1]) if sys.argv[1:] else Path(folder, "log.db")
        measure("demo", "--db", demo)
        if not log.exists():
            commands = write_commands(Path(folder, "commands.jsonl"), churn())
            run = measure("apply", commands, "--db", log)
            print(f"{run.output.strip()} {run.seconds:.0f} s, {run.megabytes:.0f} MB")
        with closing(sqlite3.connect(log)) as database:
            snapshots = [seq for (seq,) in database.execute("SELECT seq FROM snapshots ORDER BY 1")]
        baseline = questions(demo, None)
        for tenth in (1, 5, 10):
            at = snapshots[len(snapshots) * tenth // 10 - 1] - 1
            for name, command in questions(log, at).items():
                large, small = median_seconds(command, baseline[name])
                print(f"{name} at {at:,}: {large:.2f} s; demo {small:.2f} s; {large / small:.1f}x")
