"""Jobs parked in a temporary database, which sorts any number of them in bounded memory."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import msgpack, structs

from hoofprint.domain.errors import HoofprintError, InputError
from hoofprint.domain.resources import Resources, add
from hoofprint.traces.cells import MAX_NAME
from hoofprint.traces.model import Job

_CACHE_KIB = 32 * 1024
_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Job).decode


@contextmanager
def spool_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise HoofprintError(
            f"cannot sort the trace in the temporary folder ({error}); set TMPDIR to another"
        ) from None


class Spool:
    def __init__(self) -> None:
        # With an empty name, SQLite spills into a file that it unlinks itself.
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute("PRAGMA journal_mode = OFF")
        self._db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self._db.execute("CREATE TABLE jobs (name TEXT UNIQUE, submit, start, finish, job)")

    def add(self, job: Job, line: int) -> None:
        """A name that is taken gains `#` and the line."""
        start, name = job.recorded_start, job.name
        rest = (job.submit, start, start + job.run_time, _encode(job))
        while len(name) <= MAX_NAME:
            if self._db.execute(
                "INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, ?, ?)", (name, *rest)
            ).rowcount:
                return
            name += f"#{line}"
        raise InputError(f"the job's name is longer than the limit of {MAX_NAME} characters")

    def in_submit_order(self) -> Iterator[Job]:
        with spool_errors():
            for name, stored in self._db.execute(
                "SELECT name, job FROM jobs ORDER BY submit, rowid"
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
