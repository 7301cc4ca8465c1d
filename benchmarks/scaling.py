"""Applies each workload at its own size and at ten times that.

python -m benchmarks.scaling [WORKLOAD...]
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import measure, write_commands
from benchmarks.workloads import WORKLOADS


def apply(name, scale):
    with TemporaryDirectory() as folder:
        commands = write_commands(Path(folder, "commands.jsonl"), WORKLOADS[name](scale))
        log = Path(folder, "log.db")
        run = measure("apply", commands, "--db", log, "--json")
        events = json.loads(run.output)["events"]
        print(
            f"{name} x{scale}: {events:,} events, {run.seconds:.1f} s, {run.megabytes:.0f} MB, "
            f"{log.stat().st_size / events:.0f} bytes an event"
        )
    return run, events


if __name__ == "__main__":
    for name in sys.argv[1:] or WORKLOADS:
        (small, few), (large, many) = apply(name, 1), apply(name, 10)
        print(
            f"  {many / few:.1f}x the events, {large.seconds / small.seconds:.1f}x the time, "
            f"{large.megabytes / small.megabytes:.1f}x the memory"
        )
