"""One queue fills the cluster, and another takes its guaranteed half back, one core at a time.

python -m benchmarks.preemption

The times are CPU seconds of a whole `hoofprint apply`, the lowest of three runs. The exit code is 1
if ten times the nodes and preemptions take more than 8 times as long.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.against_release import cost
from benchmarks.measuring import measure, write_commands
from benchmarks.workloads import app, ask, cluster


def takeover(nodes):
    half = {"guaranteed": {"vcore": nodes * 4}}
    yield from cluster([{"name": name, "resources": half} for name in "ab"], nodes, 8)
    arrivals = [(1, "a", n) for n in range(nodes)]
    arrivals += [(2 + n // 50, "b", n) for n in range(nodes * 3 // 4)]
    for at, queue, n in arrivals:
        yield app(at, f"{queue}{n}", f"root.{queue}")
        for task in range(8):
            yield ask(at, f"{queue}{n}", f"{queue}{n}-{task}", 1)
    for at in range(30, 150):
        yield {"at": at, "op": "confirm"}


def cpu_seconds(nodes):
    with TemporaryDirectory() as folder:
        commands = write_commands(Path(folder, "commands.jsonl"), takeover(nodes))
        log = Path(folder, "log.db")
        seconds = cost(Path(__file__).parents[1], "apply", commands, "--db", log).cpu_s
        victims = measure("log", "--type", "victim_marked", "--json", "--db", log).output
    print(f"{nodes:,} nodes: {len(victims.splitlines()):,} preemptions in {seconds:.2f} s")
    return seconds


if __name__ == "__main__":
    runs = [(cpu_seconds(100), cpu_seconds(1000)) for _ in range(3)]
    small, large = map(min, zip(*runs, strict=True))
    print(f"{large:.2f} s against {small:.2f} s, {large / small:.1f}x")
    sys.exit(large / small > 8)
