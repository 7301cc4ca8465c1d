"""Auditing a small log in many stretches."""

from concurrent.futures import Executor, Future
from contextlib import nullcontext, suppress
from unittest.mock import patch

from msgspec.structs import replace

from hoofprint.audit import auditing
from hoofprint.audit.workers import Workers
from hoofprint.engine.replay import replay
from hoofprint.eventstore import EventStore, Snapshot, open_store
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state

BOUNDARIES = (3, 9, 15, 19)  # each ends a batch in the log of tests/audit/forging.py


class Inline(Executor):
    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def short_stretches():
    return patch.multiple(auditing, _SHORTEST_STRETCH=1, _LONG_STRETCH=1)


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
            workers = Workers(str(db), lambda _: Inline())
            with (
                short_stretches(),
                patch("hoofprint.audit.workers.open_store", lambda _: nullcontext(store)),
                patch.multiple(EventStore, snapshots=snapshots, snapshot_seqs=seqs),
            ):
                found = auditing.audit(store, workers=workers, **options)
            yield found


def verdict_of(found):
    """All but the number of snapshots."""
    return replace(found, consistent=replace(found.consistent, snapshots=0))
