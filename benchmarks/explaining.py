"""`explain` against `state`, each from a cold start, in CPU seconds.

    python -m benchmarks.explaining wait LOG [--runs N]
    python -m benchmarks.explaining sizes [--size N] [--runs N]

`wait` times `explain --wait` of the longest wait in a SQLite log such as HPC2N's, and may take 5
times as long as `state --at`. `sizes` times `explain APP` where N sizes wait for N nodes that all
differ, and may take 3 times as long as `state`. The exit code is 1 if it takes longer.
"""

import argparse
import json
import resource
import sqlite3
import statistics
import sys
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.measuring import measure, write_commands

LONGEST_WAIT = """
SELECT min(seq), json_extract(payload, '$.key'), max(at) - min(at) FROM events
WHERE type IN ('ask_added', 'ask_allocated') GROUP BY 2 ORDER BY 3 DESC LIMIT 1
"""
CONFIG = "partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: a}]}]}]"


def cpu_seconds(call):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    measure(*call)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ratio(log, state, explain, runs):
    calls = [[*call, "--db", log, "--json"] for call in (state, explain)]
    rounds = [[cpu_seconds(call) for call in calls] for _ in range(runs)]
    base, cost = map(statistics.median, zip(*rounds, strict=True))
    print(f"{' '.join(explain)}: {cost:.2f} s, state: {base:.2f} s ({cost / base:.1f}x)")
    return cost / base


def longest_wait(log, runs):
    with closing(sqlite3.connect(f"{log.resolve().as_uri()}?mode=ro", uri=True)) as events:
        seq, key, _ = events.execute(LONGEST_WAIT).fetchone()
    print(json.loads(measure("explain", key, "--wait", "--db", log, "--json").output)["summary"])
    return ratio(log, ["state", "--at", seq], ["explain", key, "--wait"], runs)


def crowded(size):
    """Each node has less room left than any ask wants, and the cluster as a whole has enough."""
    random = Random(0)
    yield {"op": "configure", "config": CONFIG}
    yield {"op": "add_app", "app": "many", "user": "ana", "queue": "root.a"}
    for n in range(size):
        capacity = {"vcore": 16, "memory": 2**36 + random.randrange(2**30)}
        used = {"vcore": f"{random.randrange(9000, 15000)}m", "memory": random.randrange(1, 2**35)}
        yield {"op": "add_node", "node": f"n{n}", "resources": capacity}
        yield {"op": "foreign", "key": f"f{n}", "node": f"n{n}", "resources": used}
    for n in range(size):
        wanted = {"vcore": f"{8000 + n}m", "memory": random.randrange(1, 2**36)}
        yield {"op": "ask", "app": "many", "key": f"k{n}", "resources": wanted}


def many_sizes(size, runs):
    with TemporaryDirectory() as folder:
        log, commands = Path(folder, "log.db"), (c | {"at": 0} for c in crowded(size))
        measure("apply", write_commands(Path(folder, "commands.jsonl"), commands), "--db", log)
        return ratio(log, ["state"], ["explain", "many"], runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["wait", "sizes"])
    parser.add_argument("log", type=Path, nargs="?")
    parser.add_argument("--size", type=int, default=3000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if options.case == "sizes":
        sys.exit(many_sizes(options.size, options.runs) > 3)
    if options.log is None:
        parser.error("wait needs a LOG")
    sys.exit(longest_wait(options.log, options.runs) > 5)


if __name__ == "__main__":
    main()
