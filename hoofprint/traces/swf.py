"""The Standard Workload Format of the Parallel Workloads Archive."""

import re
from collections.abc import Iterator

from hoofprint.domain.errors import InputError
from hoofprint.domain.lifecycle import JobResult
from hoofprint.domain.quantities import MILLI, VCORE
from hoofprint.domain.time import LONGEST_DURATION, SECOND, parse_instant, parse_seconds
from hoofprint.traces import cells
from hoofprint.traces.lines import Line, LineError
from hoofprint.traces.model import UNKNOWN_USER, Job, Parsed, PartialRun, Reading, Run, Skip

_FIELDS = 18
_UNKNOWN = "-1"
_NUMBERS = re.compile(r"[0-9 \t.,eE+-]*")
_ROW_START = re.compile(r"\s*[0-9]+[ \t]+-?[0-9]")
_SETTING = re.compile(r";+\s*(MaxProcs|UnixStartTime)\s*:\s*(\S+)", re.IGNORECASE | re.ASCII)
_MAX_NODES = re.compile(r";+\s*MaxNodes\s*:\s*([0-9]{1,15})(?![0-9.,])", re.IGNORECASE)
_PARTIAL_RUN = {"2", "3", "4"}  # statuses
_RESULTS: dict[str, JobResult] = {
    **dict.fromkeys(("1", "3"), "succeeded"),
    **dict.fromkeys(("0", "4"), "failed"),
    "5": "cancelled",
}


def recognises(head: list[Line]) -> bool:
    return any(_SETTING.match(text) or _is_row(text.strip()) for _, text in head)


def _is_row(text: str) -> bool:
    return bool(_ROW_START.match(text) and _NUMBERS.fullmatch(text)) and (
        len(text.split()) == _FIELDS and ", " not in text
    )


def read(lines: Iterator[Line], history: bool = False) -> Reading:
    def rows() -> Iterator[tuple[int, Parsed]]:
        origin, in_title, nodes, widest = 0, True, 0, 0
        for line, text in lines:
            text = text.strip()
            try:
                if setting := _SETTING.match(text):
                    if setting[1].lower() == "unixstarttime":
                        origin = 0 if setting[2] == _UNKNOWN else parse_instant(setting[2])
                    elif (processors := cells.whole(setting[2])) > 0:
                        reading.stated_machine = {VCORE: processors * MILLI}
                elif stated := _MAX_NODES.match(text):
                    nodes = int(stated[1])
                elif text and text[0] != ";" and not (in_title and _is_title(text)):
                    in_title = False
                    row = _job(text, origin, history)
                    if not isinstance(row, Skip):
                        job = row if isinstance(row, Job) else row.job
                        widest = max(widest, job.resources[VCORE])
                    yield line, row
            except InputError as error:
                raise LineError(line, error) from None
        # A wider job shows that a node has several processors, but not how many.
        if not reading.stated_machine and 0 < widest <= nodes * MILLI:
            reading.stated_machine = {VCORE: nodes * MILLI}
            reading.warnings["the header has no MaxProcs, so each of MaxNodes is one core"] = None

    reading = Reading("swf", rows(), has_job_ids=True)
    return reading


def _is_title(text: str) -> bool:
    words = re.split(r"[\s,;]+", text)
    return sum(map(cells.is_number, words)) * 2 <= len(words)


def _job(text: str, origin: int, history: bool) -> Parsed:
    fields = text.split()
    if len(fields) != _FIELDS:
        raise InputError(f"expected {_FIELDS} fields separated by blanks, found {len(fields)}")
    if not _NUMBERS.fullmatch(text):
        for field in fields:
            cells.number(field)
    submit, wait, run_time = map(_microseconds, fields[1:4])
    if (processors := _whole(fields[4])) <= 0:
        processors = _whole(fields[7])
    is_partial, result = fields[10] in _PARTIAL_RUN, _RESULTS.get(fields[10])
    # A job that was cancelled in the queue has its time there for a wait.
    started = run_time > 0 or result != "cancelled"
    if run_time <= 0 and (not history or is_partial or (run_time < 0 and started)):
        return Skip.NO_RUN_TIME
    if processors <= 0:
        return Skip.NO_RESOURCES
    if submit < 0 and not is_partial:
        return Skip.NO_SUBMIT_TIME
    limit = _microseconds(fields[8])
    job = Job(
        name=fields[0],
        submit=origin + submit if submit >= 0 else -1,
        recorded_start=origin + submit + max(wait, 0),
        run_time=max(run_time, 0),
        resources={VCORE: processors * MILLI},
        user=_identifier(fields[11]) or UNKNOWN_USER,
        group=_identifier(fields[12]),
        queue=_identifier(fields[14]),
        time_limit=limit if 0 < limit <= LONGEST_DURATION else None,
    )
    if is_partial:
        return PartialRun(job, result)
    return Run(job, result, started=started, wait_is_known=wait >= 0) if history else job


def _whole(field: str) -> int:
    try:
        return int(field)
    except ValueError:
        return cells.whole(field)


def _microseconds(field: str) -> int:
    try:
        return int(field) * SECOND
    except ValueError:
        return parse_seconds(str(cells.number(field)))


def _identifier(field: str) -> str | None:
    if field == _UNKNOWN:
        return None
    return field if len(field) < 20 and field.isdigit() else _spelled_out(field)


def _spelled_out(field: str) -> str | None:
    value = cells.whole(field)
    return str(value) if value >= 0 else None
