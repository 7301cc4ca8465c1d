"""Making a log from an export."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

from hoofprint.archive.lines import MAX_LINE_BYTES, read_row
from hoofprint.archive.rebuilding import save_snapshots
from hoofprint.archive.results import Imported
from hoofprint.archive.staging import Stage
from hoofprint.domain.codec import decode
from hoofprint.domain.errors import HoofprintError, InputError
from hoofprint.domain.events import Event
from hoofprint.eventstore import EventStore, StoreError
from hoofprint.eventstore.chain import EMPTY, verify
from hoofprint.files.json_lines import JsonLines
from hoofprint.projections.state import IllegalEvent

_EVENTS_PER_REPORT = 1000


def check_export(file: BinaryIO, stage: Stage, progress: Callable[[int], None]) -> None:
    """Verify, replay and stage the whole file. `progress` is told how many bytes are done."""
    reader = JsonLines(file, MAX_LINE_BYTES, unzip=True)

    def events() -> Iterator[Event]:
        for row in verify(map(read_row, reader), EMPTY):
            yield (event := decode(row.type, row.payload))
            stage.keep(row, ends_batch=event.last)
            if not row.seq % _EVENTS_PER_REPORT:
                progress(file.tell() if file.seekable() else reader.bytes_read)

    try:
        stage.fold(events())
    except IllegalEvent:
        raise InputError(f"{reader.place}: this event does not fit those before it") from None
    except HoofprintError as error:
        raise InputError(f"{reader.place}: {error}") from None
    if not stage.state.seq:
        raise InputError(f"{reader.place}: the file holds no events")


def import_staged(stage: Stage, store: EventStore, progress: Callable[[int], None]) -> Imported:
    """Append what the log lacks. Each commit ends a batch, so an import can be killed and rerun."""
    known, end = store.head().seq, stage.head_at(stage.state.seq)
    shared = stage.head_at(min(known, end.seq))
    if known and not ((row := store.row(shared.seq)) and row.hash == shared.hash):
        reason = "this log holds other events than the file; name a new one with --db"
        raise StoreError(reason, store.location)
    for rows in stage.commits(after=known):
        progress(store.append_rows(rows).seq)
    save_snapshots(stage, store)
    return Imported(end.seq, end.hash.hex(), end.seq - shared.seq)
