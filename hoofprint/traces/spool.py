"""Jobs parked in a temporary database, which sorts any number of them in bounded memory."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter

from msgspec import msgpack, structs

from hoofprint.domain.errors import HoofprintError, InputError
from hoofprint.domain.resources import Resources, add
from hoofprint.traces.cells import MAX_NAME
from hoofprint.traces.lines import LineError
from hoofprint.traces.model import Job, PartialRun, Run

_CACHE_KIB = 32 * 1024
_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Job).decode
_decode_part = msgpack.Decoder(PartialRun).decode


@contextmanager
def spool_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise HoofprintError(
            f"cannot sort the trace in the temporary folder ({error}); set TMPDIR to another"
        ) from None


class BaseSpool:
    """A subclass adds the table `jobs`, with a column `name`."""

    def __init__(self) -> None:
        # With an empty name, SQLite spills into a file that it unlinks itself.
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute("PRAGMA journal_mode = OFF")
        self._db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self._db.execute("CREATE TABLE partial_runs (name TEXT, line, part)")

    def add_partial_run(self, part: PartialRun, line: int) -> None:
        self._db.execute(
            "INSERT INTO partial_runs VALUES (?, ?, ?)", (part.job.name, line, _encode(part))
        )

    def jobs_only_in_parts(self) -> Iterator[tuple[int, Run | None]]:
        """The first line and the sum of the partial runs of each job that has no row of its own.

        The sum is None if no part has a submit time.
        """
        self._db.execute("DELETE FROM partial_runs WHERE name IN (SELECT name FROM jobs)")
        rows = self._db.execute("SELECT name, line, part FROM partial_runs ORDER BY name, line")
        for _, group in groupby(rows, key=itemgetter(0)):
            found = list(group)
            line, parts = found[0][1], [_decode_part(stored) for _, _, stored in found]
            if any(part.job.resources != parts[0].job.resources for part in parts):
                raise LineError(
                    line, "this job's partial runs differ in size; add a row for the whole job"
                )
            first = next((part.job for part in parts if part.job.submit >= 0), None)
            run_time = sum(part.job.run_time for part in parts)
            yield (
                line,
                Run(structs.replace(first, run_time=run_time), parts[-1].result) if first else None,
            )


class Spool(BaseSpool):
    def __init__(self) -> None:
        super().__init__()
        self._db.execute(
            "CREATE TABLE jobs (name TEXT UNIQUE, run UNIQUE, arrival, start, finish, job)"
        )

    def add(self, job: Job, line: int, merge_repeats: bool) -> bool:
        """Whether it repeats an earlier row. A name that is taken gains `#` and the line.

        Of merged rows the longest stays, because the other was exported while the job still ran.
        """
        start, name = job.recorded_start, job.name
        finish, stored = start + job.run_time, _encode(job)
        run: bytes | None = _encode((name, job.submit, start, job.user, job.resources))
        while len(name) <= MAX_NAME:
            if self._db.execute(
                "INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, ?, ?, ?)",
                (name, run, job.arrival, start, finish, stored),
            ).rowcount:
                return run is None
            if self._db.execute("SELECT 1 FROM jobs WHERE run = ?", (run,)).fetchone():
                if merge_repeats:
                    self._db.execute(
                        "UPDATE jobs SET finish = ?, job = ? WHERE run = ? AND finish < ?",
                        (finish, stored, run, finish),
                    )
                    return True
                run = None
            name += f"#{line}"
        raise InputError(f"the job's name is longer than the limit of {MAX_NAME} characters")

    def in_arrival_order(self) -> Iterator[Job]:
        with spool_errors():
            for name, stored in self._db.execute(
                "SELECT name, job FROM jobs ORDER BY arrival, rowid"
            ):
                job = _decode(stored)
                yield job if job.name == name else structs.replace(job, name=name)

    def peak(self) -> Resources:
        """The most of each type in use at once, as recorded. Ends come before starts."""
        used: Resources = {}
        peak: Resources = {}
        for _, sign, stored in self._db.execute(
            "SELECT start AS at, 1 AS sign, job FROM jobs "
            "UNION ALL SELECT finish, -1, job FROM jobs ORDER BY at, sign"
        ):
            resources = _decode(stored).resources
            used = add(used, resources, sign)
            for kind in resources:
                peak[kind] = max(peak.get(kind, 0), used.get(kind, 0))
        return peak
