"""Compares time and memory with another checkout, in turns, as whole processes.

    git worktree add ../before f445d3c
    python -m benchmarks.against_release ../before [--trace NASA.swf.gz] [--runs 3]

Each figure is the lowest of the runs. Both sides use this environment's libraries.
"""

import argparse
import os
import site
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.measuring import write_commands
from benchmarks.workloads import WORKLOADS


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    mb: float


def cost(checkout, *arguments):
    # Without `site`, an editable install cannot put its own hoofprint in the way.
    paths = os.pathsep.join([str(checkout), *site.getsitepackages()])
    command = [sys.executable, "-S", checkout / "cli.py", *arguments]
    env = os.environ | {"PYTHONPATH": paths}
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    wall_s = time.perf_counter() - started
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def compare(title, checkouts, folder, runs, *arguments, new_log=False, now_also=()):
    costs = [[], []]
    for _ in range(runs):
        for side, checkout in enumerate(checkouts):
            log = Path(folder, f"{side}.db")
            if new_log:
                log.unlink(missing_ok=True)
            costs[side].append(cost(checkout, *arguments, *(now_also if side else ()), "--db", log))
    before, now = (map(min, zip(*side, strict=True)) for side in costs)
    (old_s, old_cpu, old_mb), (new_s, new_cpu, new_mb) = before, now
    print(
        f"{title}: {old_s:.2f} s before, {new_s:.2f} s now, {old_s / new_s:.2f}x as fast, "
        f"{old_cpu / new_cpu:.2f}x in CPU time, {new_mb:.0f} MB, {new_mb / old_mb:.2f}x the memory",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("before", type=Path)
    parser.add_argument("--trace", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        both = (given.before.resolve(), Path(__file__).parents[1]), folder, given.runs
        for name, workload in WORKLOADS.items():
            commands = write_commands(Path(folder, "commands.jsonl"), workload(1))
            compare(name, *both, "apply", commands, new_log=True)
        if given.trace:
            compare("simulate", *both, "simulate", given.trace, new_log=True)
            compare("replay", *both, "rebuild")
            compare("audit", *both, "audit", now_also=["--jobs", "1"])
            compare("report", *both, "report", "-o", Path(folder, "report.html"))


if __name__ == "__main__":
    main()
