"""The audit on two processes, on two Dask workers, and from a receipt.

    python -m benchmarks.audit_at_scale LOG [--no-redecide] [--no-dask]

LOG is a SQLite log with snapshots, and its size sets the benchmark's. It is only read. For the
receipt, a copy is cut 1% short and audited: that run is also the one on two processes, and its
time is scaled to the whole log.
"""

import argparse
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.measuring import measure
from hoofprint.eventstore import open_store


def cut_short(log, copy):
    """Returns the share of the events that the copy has."""
    with open_store(log) as store:
        total = store.head().seq
        end = next(e.seq for e in store.events(upto=int(total / 1.01), reverse=True) if e.last)
        store.backup(copy)
    with closing(sqlite3.connect(copy)) as connection:
        connection.executescript(
            f"DROP TRIGGER events_no_delete; DELETE FROM events WHERE seq > {end};"
            f"DELETE FROM snapshots WHERE seq > {end}"
        )
    return end / total


def seconds(log, *options):
    taken = measure("audit", "--db", log, *options).seconds
    print(f"  audit {' '.join(map(str, options))}: {taken:.1f} s", flush=True)
    return taken


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--no-redecide", action="store_true")
    parser.add_argument("--no-dask", action="store_true")
    options = parser.parse_args()
    log = options.log
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        share, receipt = cut_short(log, folder / "short.db"), folder / "receipt.json"
        one = {(): seconds(log, "--jobs", 1)}
        two = {(): seconds(folder / "short.db", "--jobs", 2, "--save", receipt) / share}
        resumed = seconds(log, "--jobs", 1, "--resume", receipt)
        print(f"--resume takes {resumed / one[()]:.2f} of a full audit, both on one core")
        if not options.no_redecide:
            one["--redecide",] = seconds(log, "--redecide", "--jobs", 1)
            two["--redecide",] = seconds(log, "--redecide", "--jobs", 2)
        for flags in one:
            print("audit", *flags, f"on 2 processes: {one[flags] / two[flags]:.2f}x the speed of 1")
        if not options.no_dask:
            from distributed import LocalCluster

            local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            cluster = stack.enter_context(LocalCluster(n_workers=2, threads_per_worker=1, **local))
            for flags in one:
                ratio = two[flags] / seconds(log, *flags, "--dask", cluster.scheduler_address)
                print("audit", *flags, f"on 2 Dask workers: {ratio:.2f}x the speed of 2 processes")


if __name__ == "__main__":
    main()
