"""The archive's size and speed, `usage` of one day in a long log, and kills of `archive`.

    python -m benchmarks.archive LOG [--kills 100] [--events 1000000] [--keep FOLDER]

LOG is a SQLite log, and is only read. The two logs for `usage` have `--events` and ten times as
many: the same day of jobs, with ticks before and after it, and a snapshot every 10,000 events.
`--keep` saves them for the next run. The exit code is 1 if a target is missed.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import measure, write_commands
from hoofprint.domain.events import Ticked
from hoofprint.domain.time import DAY, SECOND, to_datetime
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import open_store
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from hoofprint.projections.state import fold
from tests.audit.forging import COMMANDS, job
from tests.faults.archive_kills import kill_archive

STRETCH = 10_000
KILLED_EVENTS = 35_000


def compared(name, first, second, limit):
    """Two commands that must answer alike, each at its best of three."""
    runs = [(measure(*first), measure(*second)) for _ in range(3)]
    assert runs[0][0].output == runs[0][1].output
    before, after = (min(run.seconds for run in side) for side in zip(*runs, strict=True))
    print(f"{name}: {before:.2f} s and {after:.2f} s, {after / before:.2f}x (at most {limit}x)")
    return after / before <= limit


def size_and_speed(log, work):
    plain, db = work / "plain.db", work / "archived.db"
    with open_store(log) as store:
        store.backup(plain)
        store.backup(db)
        head = store.head()
        moment = to_datetime(store.row(head.seq // 2).at).isoformat()
    run = measure("archive", "--db", db, "--before", head.seq, "--into", work / "files")
    with open_store(db) as store:
        moved = store.archived_upto()
    size = sum(path.stat().st_size for path in (work / "files").iterdir()) / moved
    print(f"archived {moved:,} events in {run.seconds:.1f} s, {size:.1f} bytes each (at most 80)")
    print(f"database: {plain.stat().st_size / 1e6:.1f} MB, then {db.stat().st_size / 1e6:.1f} MB")
    state = "state", "--json", "--at", moment, "--db"
    return compared("state --at", (*state, plain), (*state, db), 2) and size <= 80


def add_ticks(db, count, at):
    with open_store(db, write=True) as store:
        head = store.head()
        state, rules = state_at(store, head.seq), next(store.events()).rules
        for _ in range(count // STRETCH):
            end = head.seq + STRETCH
            batch = [
                Ticked(seq=seq, at=at, rules=rules, actor="clock", last=seq == end)
                for seq in range(head.seq + 1, end + 1)
            ]
            head, state = store.append(batch, head), fold(batch, state)
            store.save_snapshot(head, SNAPSHOT_VERSION, dump_state(state))


def log_around_one_day(work, keep, events):
    if (kept := keep / f"one-day-in-{events}.db").exists():
        with open_store(kept) as store:
            usable = store.snapshot_seqs(SNAPSHOT_VERSION)
        if not usable:  # an older version kept it
            measure("rebuild", "--db", kept)
        return kept
    db = work / f"{events}.db"
    day, commands = DAY // SECOND, []
    for n in range(1000):
        at = 10 * day + 80 * n
        commands += job(at, f"job{n}", f"user{n % 20}", 2)
        commands.append({"at": at + 60, "op": "remove_app", "app": f"job{n}"})
    measure("apply", write_commands(db.with_suffix(".1"), COMMANDS[:3]), "--db", db)
    add_ticks(db, events // 2, DAY)
    measure("apply", write_commands(db.with_suffix(".2"), commands), "--db", db)
    add_ticks(db, events // 2, 20 * DAY)
    keep.mkdir(parents=True, exist_ok=True)
    return shutil.move(db, kept)


def usage_of_a_day(work, keep, events):
    usage = "usage", "--from", "1970-01-11T00:00:00Z", "--to", "1970-01-12T00:00:00Z", "--db"
    short, long = (log_around_one_day(work, keep, n) for n in (events, 10 * events))
    return compared(f"usage at {events:,} and 10x", (*usage, short), (*usage, long), 1.5)


def kills(log, work, count):
    """On the log's first stretches, so that a trial is short."""
    start = work / "start.db"
    with open_store(log) as store, open_store(start, write=True) as copy:
        end = next(event.seq for event in store.events(KILLED_EVENTS) if event.last)
        copy.append_rows(store.rows(upto=end))
    measure("rebuild", "--db", start)
    ends = kill_archive(start, work / "killed", end, count)
    spread = {seq: ends.count(seq) for seq in sorted(set(ends))}
    print(f"{count} kills lost nothing; kills by the archive's last event: {spread}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--events", type=int, default=1_000_000, help="0 leaves `usage` out")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        met = size_and_speed(options.log, work)
        if options.events:
            met &= usage_of_a_day(work, options.keep or work, options.events)
        if options.kills:
            kills(options.log, work, options.kills)
    sys.exit(not met)


if __name__ == "__main__":
    main()
