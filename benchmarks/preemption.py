"""One queue fills the cluster, and another takes its guaranteed half back, one core at a time.

python -m benchmarks.preemption
"""

from pathlib import Path
from tempfile import TemporaryDirectory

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


if __name__ == "__main__":
    for nodes in (100, 1000):
        with TemporaryDirectory() as folder:
            commands = write_commands(Path(folder, "commands.jsonl"), takeover(nodes))
            log = Path(folder, "log.db")
            seconds = measure("apply", commands, "--db", log).seconds
            victims = measure("log", "--type", "victim_marked", "--json", "--db", log).output
            print(f"{nodes:,} nodes: {len(victims.splitlines()):,} preemptions in {seconds:.1f} s")
