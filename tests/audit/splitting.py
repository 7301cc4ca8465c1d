"""Auditing a small log in many stretches, and in archived files."""

import shutil
from concurrent.futures import Executor, Future
from contextlib import nullcontext, suppress
from itertools import pairwise
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import replace

from hoofprint.audit import auditing, splitting
from hoofprint.audit.workers import Workers
from hoofprint.engine.replay import replay
from hoofprint.eventstore import EventStore, Snapshot, open_store
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from tests.audit.forging import EVENTS, unguard

BOUNDARIES = (3, 9, 15, 19)  # each ends a batch in the log of tests/audit/forging.py


class Inline(Executor):
    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def short_stretches():
    return patch.multiple(splitting, _SHORTEST_STRETCH=1, _LONG_STRETCH=1)


def audit_in_stretches(store, **options):
    """As workers would, but in this process and on this very store."""
    with (
        short_stretches(),
        patch("hoofprint.audit.workers.open_store", lambda _: nullcontext(store)),
    ):
        return auditing.audit(store, workers=Workers("log.db", lambda _: Inline()), **options)


def split_audits(db, **options):
    """With the snapshots that a forger would add at the boundaries, then with those damaged."""
    with open_store(db) as store:
        stored = dict(store.snapshots(SNAPSHOT_VERSION))
        added = {}
        with suppress(Exception):
            for _, state in replay(store.events(0, BOUNDARIES[-1])):
                if state.seq in BOUNDARIES:
                    added[state.seq] = dump_state(state)
        for data in (added | stored, dict.fromkeys(BOUNDARIES, b"junk") | stored):

            def snapshots(_, version, upto, data=data):
                return (Snapshot(seq, data[seq]) for seq in sorted(data)[::-1] if seq <= upto)

            seqs = lambda *_, data=data: sorted(data)  # noqa: E731
            with patch.multiple(EventStore, snapshots=snapshots, snapshot_seqs=seqs):
                found = audit_in_stretches(store, **options)
            yield found


def archived_copy(db, folder):
    """A SQLite log whose older rows are in two files, with whatever damage they had."""
    copy = shutil.copy(db, folder / "log.db")
    with open_store(db) as store:
        ends = 0, BOUNDARIES[1], min(EVENTS, store.head().seq) - 1
        for after, last in pairwise(ends):
            rows = [row._asdict() for row in store.rows(after, last)]
            pq.write_table(pa.Table.from_pylist(rows), folder / f"{last}.parquet")
            moved = f"seq > {after} AND seq < {last} AND seq != 1 AND type IS NOT 'configured'"
            unguard(
                copy,
                f"INSERT INTO segments VALUES ({last}, '{folder}', '{last}.parquet')",
                "INSERT OR IGNORE INTO archived_commands SELECT command_id, seq FROM events "
                f"WHERE {moved} AND command_id IS NOT NULL",
                f"DELETE FROM events WHERE {moved}",
            )
    return copy


def verdict_of(found):
    """All but the number of snapshots."""
    return replace(found, consistent=replace(found.consistent, snapshots=0))
