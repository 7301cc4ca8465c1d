"""A trace read as history: what happened to each job, in order of submission."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, tzinfo
from itertools import chain, groupby
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import LATEST_INSTANT, LONGEST_DURATION, format_instant
from hoofprint.traces.formats import recognise
from hoofprint.traces.lines import Line, LineError
from hoofprint.traces.model import Parsed, PartialRun, Reading, ReadOptions, Run, Skip
from hoofprint.traces.nodes import MAX_NODES
from hoofprint.traces.ranges import array_tasks, node_names
from hoofprint.traces.spool import BaseSpool, spool_errors
from hoofprint.traces.trace import check_limits

MAX_ARRAY_TASKS = 1_000_000

_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Run).decode


class Entry(NamedTuple):
    identity: str  # the same in every export that has this job
    line: int
    run: Run


class History(BaseSpool):
    """Holds the jobs in a temporary database, and in memory only what sums them up."""

    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self.reading = reading
        self.skipped = Counter[Skip]()
        self.end = 0  # the latest time that the trace mentions
        self.unknown_waits = 0
        self.users: set[str] = set()
        self.groups: set[str] = set()
        self.queues: set[str] = set()
        self.clusters: set[str] = set()
        self._kinds: set[str] = set()
        self._nodes: set[str] = set()
        self._array_tasks = 0
        self._db.execute("CREATE TABLE jobs (submit, name TEXT, user, start, finish, line, run)")
        for line, row in reading.rows:
            self._add(line, row)
        self._db.execute("CREATE INDEX by_name ON jobs (name, submit)")
        for line, whole in self.jobs_only_in_parts():
            self.skipped[Skip.PARTIAL_RUN] -= 1
            self._add(line, whole or Skip.NO_SUBMIT_TIME)
        self._drop_repeats()

    def entries(self, after: int = -1, upto: int = LATEST_INSTANT) -> Iterator[Entry]:
        """Those submitted in this span, in that order. Ties keep the file's order."""
        with spool_errors():
            for nth, line, stored in self._db.execute(
                "SELECT row_number() OVER (PARTITION BY name, submit ORDER BY start, rowid), "
                "line, run FROM jobs WHERE submit > ? AND submit <= ? ORDER BY submit, rowid",
                (after, upto),
            ):
                run = _decode(stored)
                identity = f"{run.job.name}@{format_instant(run.job.submit)}"
                yield Entry(identity if nth == 1 else f"{identity}#{nth}", line, run)

    def in_start_order(self) -> Iterator[Run]:
        """The jobs that started."""
        with spool_errors():
            runs = (
                _decode(run) for (run,) in self._db.execute("SELECT run FROM jobs ORDER BY start")
            )
            yield from (run for run in runs if run.started)

    def count(self, after: int = -1) -> int:
        """Of the jobs submitted after this time."""
        query = "SELECT count(*) FROM jobs WHERE submit > ?"
        return int(self._db.execute(query, (after,)).fetchone()[0])

    def next_submission(self, job_id: str, after: int) -> int | None:
        """When this id was next used. Names that are not ids tell nothing."""
        query = "SELECT min(submit) FROM jobs WHERE name = ? AND submit > ?"
        found: int | None = self._db.execute(query, (job_id, after)).fetchone()[0]
        return found if self.reading.has_job_ids else None

    def times_after(self, instant: int) -> Iterator[tuple[int, int]]:
        """Each submission, start and end after `instant`, in order, with its line."""
        selects = (
            f"SELECT {at}, line FROM jobs WHERE {at} > ?" for at in ("submit", "start", "finish")
        )
        return self._db.execute(f"{' UNION ALL '.join(selects)} ORDER BY 1, 2", (instant,) * 3)

    def _add(self, line: int, row: Parsed) -> None:
        try:
            if isinstance(row, Skip):
                self.skipped[row] += 1
            elif isinstance(row, PartialRun):
                check_limits(row.job, self._kinds)
                self.add_partial_run(row, line)
                self.skipped[Skip.PARTIAL_RUN] += 1
            elif isinstance(row, Run):
                for run in self._tasks(row):
                    self._add_run(line, run)
        except InputError as error:
            raise LineError(line, error) from None

    def _tasks(self, run: Run) -> Iterator[Run]:
        """sacct lists an array's waiting tasks in one row, and each in its own once it starts."""
        if run.started or self.reading.format != "sacct" or "_[" not in run.job.name:
            yield run
        elif found := array_tasks(run.job.name):
            array, numbers = found
            self._array_tasks += sum(map(len, numbers))
            if self._array_tasks > MAX_ARRAY_TASKS:
                raise InputError(
                    f"array ranges hold more than the limit of {MAX_ARRAY_TASKS:,} tasks"
                )
            for number in chain(*numbers):
                yield replace(run, job=replace(run.job, name=f"{array}_{number}"))
        else:
            self.skipped[Skip.CUT_ARRAY] += 1

    def _add_run(self, line: int, run: Run) -> None:
        job = run.job
        if job.recorded_start < job.submit:  # two clocks disagreed
            run = replace(run, job=(job := replace(job, submit=job.recorded_start, held=0)))
        self._kinds.update(job.resources)
        check_limits(job, self._kinds)
        if run.last_seen >= LATEST_INSTANT or job.held > LONGEST_DURATION:
            raise InputError("the job is held or suspended for longer than 300 years")
        self._nodes.update(node_names(run.node_list) if run.node_list else ())
        if len(self._nodes) > MAX_NODES:
            raise InputError(f"the jobs name more than the limit of {MAX_NODES:,} nodes")
        self.end = max(self.end, run.last_seen)
        self.unknown_waits += not run.wait_is_known
        self.users.add(job.user)
        self.groups.update(filter(None, (job.group, run.account)))
        self.queues.update(filter(None, [job.queue]))
        self.clusters.update(filter(None, [run.cluster]))
        self._db.execute(
            "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?)",
            (job.submit, job.name, job.user, job.recorded_start, run.last_seen, line, _encode(run)),
        )

    def _drop_repeats(self) -> None:
        """Exports that overlap have a job several times. The row that knows most stays."""
        if not self.reading.has_job_ids:
            return
        rows = self._db.execute(
            "SELECT name, submit, user, rowid, run FROM jobs WHERE (name, submit) IN "
            "(SELECT name, submit FROM jobs GROUP BY 1, 2 HAVING count(*) > 1) ORDER BY 1, 2, 3, 4"
        )
        self._db.execute("CREATE TABLE repeats (id)")
        for _, group in groupby(rows, key=lambda row: row[:3]):
            runs = {rowid: _decode(stored) for *_, rowid, stored in group}
            for rowid in runs.keys() - _latest(runs):
                self._db.execute("INSERT INTO repeats VALUES (?)", (rowid,))
                self.skipped[Skip.REPEATED] += 1
        self._db.execute("DELETE FROM jobs WHERE rowid IN (SELECT id FROM repeats)")


def _latest(runs: dict[int, Run]) -> set[int]:
    """Of the rows of one submission, the last word on each of its starts."""
    by_start: dict[tuple[int | None, str | None], int] = {}
    for rowid, run in sorted(runs.items(), key=lambda r: (r[1].phase == "ended", r[1].last_seen)):
        by_start[run.job.recorded_start if run.started else None, run.cluster] = rowid
    kept = set(by_start.values())
    return {r for r in kept if runs[r].started or runs[r].phase == "ended"} or kept


def read_history(lines: Iterator[Line], zone: tzinfo = UTC) -> History:
    """Reads all lines, so every error in them is raised here."""
    return History(recognise(lines, ReadOptions(history=True, zone=zone)))
