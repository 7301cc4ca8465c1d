"""`record`: add a file's history to a log that observes."""

import re
from datetime import UTC, tzinfo
from itertools import chain
from pathlib import Path

from hoofprint.domain.config import LoadedConfig
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import parse_instant
from hoofprint.engine.engine import Engine
from hoofprint.eventstore import open_store
from hoofprint.output.options import account
from hoofprint.output.progress import Progress, no_progress
from hoofprint.recorder import log
from hoofprint.recorder.answers import Recorded
from hoofprint.recorder.dumps import dump_text, is_dump, record_dump
from hoofprint.recorder.traces import TraceRecorder
from hoofprint.traces import cells, dates, read_nodes
from hoofprint.traces.history import read_history
from hoofprint.traces.lines import open_lines
from hoofprint.traces.spool import spool_errors
from hoofprint.traces.table import first_lines


def read_until(text: str, zone: tzinfo) -> int:
    """A date, or seconds since 1970."""
    try:
        if re.fullmatch(r"19[7-9]\d|20\d\d", text):
            raise InputError(f"{text} may be a year or seconds; write {text}-01-01 or {text}.0")
        return parse_instant(text) if cells.is_number(text) else dates.instant(text, None, zone)
    except InputError as error:
        raise InputError(f"--until: {error}") from None


def record_file(
    file: str | Path,
    db: str,
    *,
    until: int | None = None,
    zone: tzinfo = UTC,
    config: LoadedConfig | None = None,
    nodes: str | Path | None = None,
    allow_time_jump: bool = False,
    progress: Progress = no_progress,
) -> Recorded:
    """The log is created or changed only once all input is checked."""
    listed = None if nodes is None else read_nodes(nodes)
    with spool_errors(), open_lines(file) as rest:
        head = first_lines(rest)
        lines = chain(head, rest)
        history = dump_text(lines) if is_dump(head) else read_history(lines, zone)
    if isinstance(history, str):
        if listed:
            raise InputError("a dump has its own nodes; leave out --nodes")
        text = config.text if config else None
        return record_dump(str(file), history, db, text, until, allow_time_jump)

    def times_after(now: int) -> list[tuple[int, str]]:
        last = history.end if until is None else min(until, history.end)
        return [(min(at, last), f"{file}, line {line}") for at, line in history.times_after(now)]

    if not allow_time_jump:
        log.refuse_time_jump(times_after, db)
    with open_store(db, write=True) as store:
        recorder = TraceRecorder(Engine(store, account()), history, config, listed, until)
        with progress("Recording", history.count()) as report:
            return recorder.record(report)
