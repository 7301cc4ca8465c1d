"""The audit on two processes, on two Dask workers, and from a receipt.

    python -m benchmarks.audit_at_scale LOG [--no-redecide] [--no-dask]

LOG is a SQLite log with snapshots, and its size sets the benchmark's. It is only read. For the
receipt, a copy is cut 1% short and audited. The times are those of the clock, so it needs two idle
cores. The exit code is 1 if a target is missed.
"""

import argparse
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import measure
from hoofprint.eventstore import open_store


def cut_short(log, copy):
    with open_store(log) as store:
        total = store.head().seq
        end = next(e.seq for e in store.events(upto=int(total / 1.01), reverse=True) if e.last)
        store.backup(copy)
    with closing(sqlite3.connect(copy)) as connection:
        connection.executescript(
            f"DROP TRIGGER events_no_delete; DELETE FROM events WHERE seq > {end};"
            f"DELETE FROM snapshots WHERE seq > {end}"
        )


def seconds(log, *options):
    taken = measure("audit", "--db", log, *options).seconds
    print(f"  audit {' '.join(map(str, options))}: {taken:.1f} s", flush=True)
    return taken


def at_least(name, ratio, target):
    print(f"{name}: {ratio:.2f}x as fast (at least {target}x)", flush=True)
    return ratio >= target


def resumed(log):
    with tempfile.TemporaryDirectory() as folder:
        short, receipt = Path(folder, "short.db"), Path(folder, "receipt.json")
        cut_short(log, short)
        measure("audit", "--db", short, "--save", receipt)
        short.unlink()
        return seconds(log, "--jobs", 1, "--resume", receipt)


def on_dask(log, flags):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        return seconds(log, *flags, "--dask", cluster.scheduler_address)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--no-redecide", action="store_true")
    parser.add_argument("--no-dask", action="store_true")
    options = parser.parse_args()
    log, met = options.log, True
    for flags in [[]] if options.no_redecide else [[], ["--redecide"]]:
        name = " ".join(["audit", *flags])
        one, two = (seconds(log, *flags, "--jobs", jobs) for jobs in (1, 2))
        met &= at_least(f"{name}, 2 processes against 1", one / two, 1.7)
        if not options.no_dask:
            ratio = two / on_dask(log, flags)
            met &= at_least(f"{name}, 2 Dask workers against 2 processes", ratio, 0.8)
        if not flags:
            met &= at_least("audit --resume against a full one, on one core", one / resumed(log), 3)
    sys.exit(not met)


if __name__ == "__main__":
    main()
