"""The output of Slurm's `sacct`, with a header or in the column order of Open XDMoD."""

import re
from collections.abc import Iterator

from hoofprint.traces import slurm
from hoofprint.traces.free_text import RowRepair
from hoofprint.traces.lines import Line, LineError
from hoofprint.traces.table import SEPARATORS, Header, Table

_XDMOD_ORDER = """JobID JobIDRaw Cluster Partition QOS Account Group GID User UID Submit Eligible
    Start End Elapsed ExitCode State NNodes NCPUS ReqCPUS ReqMem ReqTRES AllocTRES Timelimit
    NodeList JobName"""
_OWN_TITLES = {
    *("jobidraw", "elapsedraw", "alloccpus"),
    *("alloctres", "reqtres", "allocgres", "reqgres"),
}
_EXIT_CODE = re.compile(r"[0-9]{1,3}:[0-9]{1,3}")
# The first two cells of a header, or of Open XDMoD's row, and the delimiter after each.
_DELIMITED = re.compile(r"\s*[A-Za-z0-9_+]+([^A-Za-z0-9\"]{1,8})[A-Za-z0-9]+\1")
_TITLE_CELLS = 4


def recognises(header: Header) -> bool:
    """By titles spelled as only Slurm does: a plain CSV may well have `job_id` and `ncpus`."""
    titles, keys = {title.lower() for title in header.titles}, header.keys
    if "jobid" in titles and titles & {"ncpus", "reqcpus"}:
        return has_times(header)
    return bool(keys & {"jobid", "jobidraw"} and keys & _OWN_TITLES)


def has_times(header: Header) -> bool:
    keys = header.keys
    has_run_time = keys & {"elapsed", "elapsedraw"} or keys >= {"start", "end"}
    return bool(has_run_time and keys & {"submit", "start"})


def with_own_delimiter(head: list[Line]) -> Iterator[Header]:
    """The lines that may be split by a `--delimiter` other than the usual separators."""
    for number, text in head:
        if (found := _DELIMITED.match(text)) and found[1].strip(" ") not in ("", *SEPARATORS):
            yield Header(number, found[1], [cell.strip() for cell in text.split(found[1])])


def implied_header(rows: list[Header]) -> Header | None:
    """The header that Open XDMoD's export lacks, if these are rows of one."""
    titles = _XDMOD_ORDER.split()
    jobs = [row for row in rows if any(map(_EXIT_CODE.fullmatch, row.titles[2:]))]
    separator = next((r.separator for r in jobs if slurm.JOB_ID.fullmatch(r.titles[0])), None)
    if separator is None:
        return None
    jobs = [row for row in jobs if row.separator == separator]
    if all(len(row.titles) < len(titles) for row in jobs):
        raise LineError(
            jobs[0].line, f"without a header, sacct needs Open XDMoD's {len(titles)} columns"
        )
    # A damaged first row must be reported, not taken for a title.
    full = (r for r in rows if r.separator == separator and sum(map(bool, r.titles)) > _TITLE_CELLS)
    return Header(min(jobs[0].line, next(full, jobs[0]).line) - 1, separator, titles)


def refuse_aligned_columns(head: list[Line]) -> None:
    for line, text in head:
        if re.match(r"\s*JobID {2,}\w", text):
            raise LineError(
                line,
                "no rule of dashes below this header shows where its columns are; "
                "put the rule back, or export again and add --parsable2",
            )


def table_of(header: Header, lines: Iterator[Line], head: list[Line]) -> Table:
    # sacct never quotes; a spreadsheet that saved its output again does.
    starts_quoted = any(text.startswith('"') for n, text in head if 0 <= n - header.line <= 1)
    quoted = header.separator in ("\t", ";", ",") or (header.separator == "|" and starts_quoted)
    repair = iter if header.spans else RowRepair(header)
    return Table(header, lines, quoted, repair)
