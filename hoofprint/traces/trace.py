"""Recognise a trace, check all of it, and hand out its jobs in order of arrival."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hoofprint.domain.commands import MAX_ENTRIES
from hoofprint.domain.errors import InputError
from hoofprint.domain.resources import Resources, canonical
from hoofprint.domain.time import LATEST_INSTANT, LONGEST_DURATION
from hoofprint.traces.amounts import check_amounts
from hoofprint.traces.formats import recognise
from hoofprint.traces.lines import LineError, open_lines
from hoofprint.traces.model import Job, Parsed, PartialRun, Reading, ReadOptions, Skip
from hoofprint.traces.spool import Spool, spool_errors


@dataclass(frozen=True)
class Trace:
    format: str  # swf, sacct, openb or csv
    machine: Resources  # the size that the trace states, or else its recorded peak
    runnable: int
    skipped: dict[Skip, int]
    ignored_columns: tuple[str, ...]  # of a plain CSV, where a mistyped title is worth a warning
    jobs: Callable[[], Iterator[Job]]  # each call starts again; ties keep the file's order
    warnings: tuple[str, ...] = ()  # what the reader had to assume or leave out


def open_trace(path: str | Path) -> Trace:
    """Reads the whole file, so every error in it is raised here and none by `Trace.jobs`."""
    with spool_errors(), open_lines(path) as lines:
        reading = recognise(lines, ReadOptions())
        loader = _Loader(reading)
        for line, row in reading.rows:
            loader.add(line, row)
        loader.join_partial_runs()
        skipped = +loader.skipped
        if not loader.runnable and set(skipped) <= {Skip.STEP}:
            raise InputError("the trace has only job steps" if skipped else "the trace has no rows")
        machine = canonical(reading.stated_machine or loader.spool.peak())
        try:
            check_amounts(machine)
        except InputError as error:
            raise InputError(f"the machine's {error}") from None
    return Trace(
        reading.format,
        machine,
        loader.runnable,
        {reason: skipped[reason] for reason in Skip if reason in skipped},
        reading.ignored_columns,
        loader.spool.in_arrival_order,
        (*reading.warnings, *loader.warnings()),
    )


class _Loader:
    """Checks, counts and spools what a reader gives."""

    def __init__(self, reading: Reading) -> None:
        self.spool, self.runnable, self.skipped = Spool(), 0, Counter[Skip]()
        self._merge_repeats = reading.has_job_ids
        self._kinds: set[str] = set()
        self._first_lines: dict[Skip, int] = {}

    def add(self, line: int, row: Parsed) -> None:
        if isinstance(row, Job):
            self._add_job(line, row)
        elif isinstance(row, PartialRun):
            self._check(line, row.job)
            self.spool.add_partial_run(row, line)
            self.skipped[Skip.PARTIAL_RUN] += 1
        elif isinstance(row, Skip):
            self.skipped[row] += 1
            self._first_lines.setdefault(row, line)

    def _add_job(self, line: int, job: Job) -> None:
        self._check(line, job)
        try:
            is_repeat = self.spool.add(job, line, self._merge_repeats)
        except InputError as error:
            raise LineError(line, error) from None
        if is_repeat:
            self._first_lines.setdefault(Skip.REPEATED, line)
        if is_repeat and self._merge_repeats:
            self.skipped[Skip.REPEATED] += 1
        else:
            self.runnable += 1

    def _check(self, line: int, job: Job) -> None:
        self._kinds.update(job.resources)
        try:
            check_limits(job, self._kinds)
        except InputError as error:
            raise LineError(line, error) from None

    def join_partial_runs(self) -> None:
        """Where a job has no row of its own, its partial runs add up to one."""
        for line, whole in self.spool.jobs_only_in_parts():
            self.skipped[Skip.PARTIAL_RUN] -= 1
            self.add(line, whole.job if whole else Skip.NO_SUBMIT_TIME)

    def warnings(self) -> Iterator[str]:
        if line := self._first_lines.get(Skip.ENDS_BEFORE_START):
            yield (
                f"line {line}: the job ends before it starts, as when clocks change, and every "
                "such job is skipped; add the column Elapsed, or export times in UTC"
            )
        if not self._merge_repeats and (line := self._first_lines.get(Skip.REPEATED)):
            yield (
                f"line {line} repeats an earlier job's name, times and size, and every such row "
                "is run; if they are one job, remove them or title the names job_id"
            )


def check_limits(job: Job, kinds: set[str]) -> None:
    if job.run_time > LONGEST_DURATION:
        raise InputError("the run time is longer than 300 years")
    if max(job.arrival, job.recorded_start) + job.run_time >= LATEST_INSTANT:
        raise InputError("the job would end after the year 8999")
    if len(kinds) > MAX_ENTRIES:
        raise InputError(f"more than the limit of {MAX_ENTRIES:,} resource types")
    check_amounts(job.resources)
