"""Recognise a trace, check all of it, and hand out its jobs in submit order."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from hoofprint.domain.commands import MAX_ENTRIES
from hoofprint.domain.errors import InputError
from hoofprint.domain.resources import Resources, canonical
from hoofprint.domain.time import LATEST_INSTANT, LONGEST_DURATION
from hoofprint.traces import openb, plain, sacct, swf
from hoofprint.traces.amounts import check_amounts
from hoofprint.traces.lines import Line, LineError, open_lines
from hoofprint.traces.model import Job, Reading, Skip
from hoofprint.traces.spool import Spool, spool_errors
from hoofprint.traces.table import Table, first_lines, possible_headers


@dataclass(frozen=True)
class Trace:
    format: str  # swf, sacct, openb or csv
    machine: Resources  # the size that the trace states, or else its recorded peak
    runnable: int
    skipped: dict[Skip, int]
    ignored_columns: tuple[str, ...]  # of a plain CSV, where a mistyped title is worth a warning
    jobs: Callable[[], Iterator[Job]]  # each call starts again; ties keep the file's order


def open_trace(path: str | Path) -> Trace:
    """Reads the whole file, so every error in it is raised here and none by `Trace.jobs`."""
    with spool_errors(), open_lines(path) as lines:
        reading = _recognise(lines)
        spool, runnable, skipped = Spool(), 0, Counter[Skip]()
        kinds: set[str] = set()
        for line, row in reading.rows:
            if isinstance(row, Skip):
                skipped[row] += 1
                continue
            kinds.update(row.resources)
            try:
                _check_limits(row, kinds)
                spool.add(row, line)
            except InputError as error:
                raise LineError(line, error) from None
            runnable += 1
        if not runnable and set(skipped) <= {Skip.STEP}:
            raise InputError("the trace has only job steps" if skipped else "the trace has no rows")
        machine = canonical(reading.stated_machine or spool.peak())
        try:
            check_amounts(machine)
        except InputError as error:
            raise InputError(f"the machine's {error}") from None
    by_reason = {reason: skipped[reason] for reason in Skip if reason in skipped}
    return Trace(
        reading.format, machine, runnable, by_reason, reading.ignored_columns, spool.in_submit_order
    )


def _check_limits(job: Job, kinds: set[str]) -> None:
    if job.run_time > LONGEST_DURATION:
        raise InputError("the run time is longer than 300 years")
    if max(job.submit, job.recorded_start) + job.run_time >= LATEST_INSTANT:
        raise InputError("the job would end after the year 8999")
    if len(kinds) > MAX_ENTRIES:
        raise InputError(f"more than the limit of {MAX_ENTRIES:,} resource types")
    check_amounts(job.resources)


def _recognise(rest: Iterator[Line]) -> Reading:
    head = first_lines(rest)
    lines = chain(head, rest)
    if swf.recognises(head):
        return swf.read(lines)
    candidates = list(possible_headers(head))
    for header in candidates:
        if sacct.recognises(header):
            return sacct.read(header, lines, head)
        if openb.recognises_pods(header):
            return openb.read_pods(Table(header, lines))
        if not plain.needs_missing(header):
            return plain.read(Table(header, lines))
    if implied := sacct.implied_header(candidates):
        return sacct.read(implied, lines, head)
    for header in candidates:
        if plain.needs_missing(header) == 1:
            return plain.read(Table(header, lines))  # which says what is missing
    sacct.refuse_aligned_columns(head)
    raise InputError(
        "not a trace: expected the Standard Workload Format, the output of sacct --parsable2, "
        "an openb pod list, or a CSV with a header such as submit,runtime,cpus"
    )
