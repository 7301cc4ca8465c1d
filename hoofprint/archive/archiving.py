"""Moving the older part of a log into a folder. See docs/archive.md."""

from collections.abc import Callable, Iterator
from pathlib import Path

from hoofprint.archive.results import Archived
from hoofprint.engine.replay import nearest_snapshot
from hoofprint.eventstore import EventStore
from hoofprint.eventstore.files import make_folder
from hoofprint.projections.snapshot import SNAPSHOT_VERSION
from hoofprint.query.moments import batch_ends, event_number, find_moment

_EVENTS_PER_FILE = 50_000  # a file is read whole, and its rows are deleted in one transaction


def archive_log(
    store: EventStore,
    before: str | None,
    folder: Path,
    progress: Callable[[int], None] = lambda _: None,
) -> Archived:
    """Archive the stretches that end before a moment. Files that were moved here are adopted."""
    end = 0 if before is None else _last_stretch_end(store, before)
    folder = folder.resolve()
    found = store.adopt_segments(folder)
    start = store.archived_upto()
    files = []
    for last in _cuts(store, start, end):
        make_folder(folder)
        files.append(store.archive_segment(last, folder).path)
        progress(last)
    upto = store.archived_upto()
    return Archived(
        seq=upto,
        moved=upto - start,
        files=len(files),
        size=sum(path.stat().st_size for path in files),
        folder=str(folder),
        found=found,
        shrunk=bool(upto and before is not None) and store.compact(),
    )


def _last_stretch_end(store: EventStore, before: str) -> int:
    """A snapshot that loads, so that the present can be replayed without the archive."""
    moment = find_moment(store, before)
    if event_number(before) is not None or moment.ending != "named":
        last = moment.seq - 1
    else:
        last = min(store.seq_at(moment.at - 1), store.head().seq - 1)
    return nearest_snapshot(store, last).seq if last > store.archived_upto() else 0


def _cuts(store: EventStore, start: int, end: int) -> Iterator[int]:
    """The last event of each new file: every snapshot, and more where those are far apart."""
    for stop in store.snapshot_seqs(SNAPSHOT_VERSION):
        while start < stop <= end:
            start = next(batch_ends(store, start + _EVENTS_PER_FILE, stop), stop)
            yield start
