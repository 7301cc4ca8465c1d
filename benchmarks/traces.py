"""Simulates each trace, then replays and audits its log.

python -m benchmarks.traces TRACE...
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import measure, yardstick

READINGS = {"replay": ["rebuild"], "audit": ["audit"], "audit --redecide": ["audit", "--redecide"]}

if __name__ == "__main__":
    for trace in map(Path, sys.argv[1:]):
        with TemporaryDirectory() as folder:
            log = Path(folder, "log.db")
            run = measure("simulate", trace, "--db", log, "--json")
            summary = json.loads(run.output)
            events = summary["events"]
            print(
                f"{trace.name}: {summary['finished']:,} jobs, {events:,} events, "
                f"{run.seconds:.1f} s, {run.megabytes:.0f} MB, "
                f"{log.stat().st_size / events:.0f} bytes an event"
            )
            for name, command in READINGS.items():
                before = yardstick()
                seconds = measure(*command, "--db", log).seconds
                unit = (before + yardstick()) / 2
                print(
                    f"  {name}: {seconds:.1f} s, {events / seconds * unit:,.0f} events "
                    f"a yardstick of {unit:.2f} s"
                )
