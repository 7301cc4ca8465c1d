"""Slurm's `sacct --parsable2`, with a header or in the column order of Open XDMoD."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import MILLI, VCORE
from hoofprint.domain.resources import Resources, canonical
from hoofprint.domain.time import SECOND, parse_instant
from hoofprint.traces import cells, dates
from hoofprint.traces.lines import Line, LineError, parse_each
from hoofprint.traces.model import MEMORY, UNKNOWN_USER, Job, Reading, Skip
from hoofprint.traces.table import Header, Row, Table, key

_XDMOD_ORDER = """JobID JobIDRaw Cluster Partition QOS Account Group GID User UID Submit Eligible
    Start End Elapsed ExitCode State NNodes NCPUS ReqCPUS ReqMem ReqTRES AllocTRES Timelimit
    NodeList JobName"""
_IDS = ("jobid", "jobidraw")
_CPUS = ("ncpus", "alloccpus", "reqcpus")
_FREE_TEXT = {"jobname", "comment", "admincomment", "constraints", "submitline", "workdir"}
_JOB_ID = re.compile(r"[0-9]+([_+]([0-9]+|\[.*))?(\..+)?")
_EXIT_CODE = re.compile(r"[0-9]{1,3}:[0-9]{1,3}")
_TITLE_CELLS = 4
_NO_TIME = {"", "unknown", "none", "n/a"}
_SCALES: dict[str, int] = {suffix: 1024**power for power, suffix in enumerate("KMGTP", start=1)}
# A smaller number is a spreadsheet's count of days, not a Unix time.
_EARLIEST = 10**8 * SECOND


def recognises(header: Header) -> bool:
    """By titles spelled as only Slurm does: a plain CSV may well have `job_id` and `ncpus`."""
    titles = {title.lower() for title in header.titles}
    if not header.keys.intersection(_IDS):
        return False
    return bool(header.keys & {"alloctres", "alloccpus", "jobidraw", "elapsedraw"}) or (
        "jobid" in titles
        and bool(titles.intersection(_CPUS))
        and bool(titles & {"elapsed", "end"})
        and bool(titles & {"submit", "start"})
    )


def implied_header(rows: list[Header]) -> Header | None:
    """The header that Open XDMoD's export lacks, if these are rows of one."""
    titles = _XDMOD_ORDER.split()
    jobs = [row for row in rows if any(map(_EXIT_CODE.fullmatch, row.titles[2:]))]
    if not jobs or not any(_JOB_ID.fullmatch(row.titles[0]) for row in jobs):
        return None
    if all(len(row.titles) < len(titles) for row in jobs):
        raise LineError(
            jobs[0].line, f"without a header, sacct needs Open XDMoD's {len(titles)} columns"
        )
    # A damaged first row must be reported, not taken for a title.
    first = next(row for row in rows if row is jobs[0] or sum(map(bool, row.titles)) > _TITLE_CELLS)
    return Header(first.line - 1, jobs[0].separator, titles)


def refuse_aligned_columns(head: list[Line]) -> None:
    for line, text in head:
        if re.match(r"\s*JobID {2,}\w", text):
            raise LineError(line, "sacct cuts values short in this layout; add --parsable2")


def read(header: Header, lines: Iterator[Line], head: list[Line]) -> Reading:
    # sacct never quotes; a spreadsheet that saved its output again does.
    quoted = header.separator != "|" or any(text.startswith('"') for _, text in head)
    free = [n for n, title in enumerate(header.titles) if key(title) in _FREE_TEXT]
    # A stray separator is harmless if the free text stands together, whichever cell holds it.
    together = free and free[-1] - free[0] < len(free)
    table = Table(header, lines, quoted, spill=free[0] if together else None)
    export = _Export(table)
    return Reading("sacct", parse_each(table.rows, export.job))


class _Export:
    def __init__(self, table: Table) -> None:
        self._id = table.column(*_IDS)
        self._submit = table.column("submit", "start")
        self._start = table.column("start")
        self._end = table.column("end")
        self._elapsed = table.column("elapsed", "elapsedraw")
        self._cpus = table.column(*_CPUS)
        self._tres = table.column("alloctres")
        self._user = table.column("user", "uid")
        self._group = table.column("group", "account")
        self._partition = table.column("partition")
        table.require("Submit or Start", self._submit)
        table.require("Elapsed, or Start and End", self._elapsed, self._start and self._end)
        table.require("NCPUS, AllocCPUS or AllocTRES", self._cpus, self._tres)
        self._day_first = table.is_day_first([self._submit, self._start, self._end])

    def job(self, row: Row) -> Job | Skip:
        name = self._id.required(row, _job_id)
        if "." in name:
            return Skip.STEP
        submit = self._submit.optional(row, self._instant)
        start = self._start.optional(row, self._instant)
        resources = self._tres.optional(row, _tres) or {}
        if cpus := self._cpus.optional(row, _scaled):
            resources = canonical({VCORE: cpus * MILLI} | resources)
        if (run_time := self._run_time(row, start)) <= 0:
            return Skip.NO_RUN_TIME
        if VCORE not in resources:
            return Skip.NO_RESOURCES
        if submit is None:
            return Skip.NO_SUBMIT_TIME
        return Job(
            name=name,
            submit=submit,
            recorded_start=submit if start is None else start,
            run_time=run_time,
            resources=resources,
            user=self._user.optional(row, cells.name) or UNKNOWN_USER,
            group=self._group.optional(row, cells.name),
            queue=self._partition.optional(row, cells.name),
        )

    def _run_time(self, row: Row, start: int | None) -> int:
        if self._elapsed:
            return self._elapsed.optional(row, _elapsed) or 0
        end = self._end.optional(row, self._instant)
        return 0 if start is None or end is None else end - start

    def _instant(self, text: str) -> int | None:
        if text.lower() in _NO_TIME:
            return None
        if not cells.is_number(text):
            return dates.instant(text, self._day_first)
        if (instant := parse_instant(str(cells.number(text)))) < _EARLIEST:
            raise InputError(f"{text!r:.60} is neither a date nor a Unix time")
        return instant


def _job_id(text: str) -> str:
    if not _JOB_ID.fullmatch(text):
        raise InputError(f"{text!r:.60} is not a job id such as 12, 12_3 or 12.batch")
    return text


def _elapsed(text: str) -> int:
    if text.upper() == "INVALID":  # what sacct prints where a clock went backwards
        return 0
    if re.fullmatch(r"\d\d:\d\d(\.\d+)?", text):
        return cells.duration(f"00:{text}")
    if cells.is_number(text):
        return cells.count(text) * SECOND
    return cells.duration(text)


def _scaled(text: str, unit: int = 1) -> int:
    """Slurm's K, M, G, T and P are powers of 1024, for counts as for memory."""
    if scale := _SCALES.get(text[-1:].upper()):
        if (value := cells.number(text[:-1])) < 0:
            raise InputError(f"{text!r:.60} is negative")
        return math.ceil(value * scale)
    return cells.count(text) * unit


@lru_cache(maxsize=64)
def _tres(text: str) -> Resources:
    given = cells.pairs(text.lower())
    resources: Resources = {}
    for kind, amount in given.items():
        if kind == "cpu":
            resources[VCORE] = _scaled(amount) * MILLI
        elif kind == "mem":
            resources[MEMORY] = _scaled(amount, unit=_SCALES["M"])
        elif kind.startswith("gres/") and (gres := kind.removeprefix("gres/").partition(":")[0]):
            # `gres/gpu:a100` is a part of `gres/gpu`, where both are listed.
            is_part = ":" in kind and f"gres/{gres}" in given
            resources[gres] = resources.get(gres, 0) + (0 if is_part else _scaled(amount))
    return canonical(resources)
