"""The output of `sacct --json`, turned into the table that `sacct --parsable2` would give."""

import re
from collections.abc import Iterator
from typing import Any

import ijson
import msgspec
from msgspec import Struct, field

from hoofprint.domain.errors import InputError
from hoofprint.traces import cells
from hoofprint.traces.lines import Line, LineError
from hoofprint.traces.table import Header, Table

MAX_JOB_LENGTH = 64 * 2**20
_NO_VALUE = 0xFFFFFFFE  # Slurm's NO_VAL; INFINITE is one more
_TITLES = """JobID Cluster User Group Account Partition State Submit Eligible Start End ElapsedRaw
    Suspended TimelimitRaw ReqCPUS ReqTRES AllocTRES NodeList"""


class _Wrapped(Struct):
    """How Slurm 23.02 and later write a number that may be unset."""

    set: bool = True
    infinite: bool = False
    number: int = 0


_Number = int | _Wrapped | None


class _Times(Struct):
    submission: _Number
    eligible: _Number = None
    start: _Number = None
    end: _Number = None
    elapsed: _Number = None
    suspended: _Number = None
    limit: _Number = None  # minutes


class _Tres(Struct):
    type: str
    name: str | None = None
    count: int | None = None


class _TresLists(Struct):
    allocated: list[_Tres] | None = None
    requested: list[_Tres] | None = None


class _Part(Struct):
    """Of an array, or of a heterogeneous job."""

    job_id: _Number = None
    task_id: _Number = None
    task: str | None = None  # the tasks that have not started
    job_offset: _Number = None


class _State(Struct):
    current: str | list[str] = ""  # a list since 23.11: the state, then its flags


class _Required(Struct):
    cpus: _Number = field(default=None, name="CPUs")


class _Association(Struct):
    user: str | None = None


class _Job(Struct):
    job_id: int
    time: _Times
    state: _State = field(default_factory=_State)
    tres: _TresLists = field(default_factory=_TresLists)
    array: _Part = field(default_factory=_Part)
    het: _Part = field(default_factory=_Part)
    required: _Required = field(default_factory=_Required)
    association: _Association | None = None
    cluster: str | None = None
    user: str | None = None
    group: str | None = None
    account: str | None = None
    partition: str | None = None
    nodes: str | None = None


def table_of(lines: Iterator[Line]) -> Table:
    """A row has the number of the line on which its job's object ends."""
    return Table(Header(0, "\t", _TITLES.split()), _rows(lines), quoted=False)


def _rows(lines: Iterator[Line]) -> Iterator[Line]:
    jobs: list[Any] = ijson.sendable_list()
    parser = ijson.items_coro(jobs, "jobs.item", multiple_values=True, use_float=True)
    line, pending, has_jobs = 0, 0, False
    try:
        for line, text in lines:
            has_jobs = has_jobs or '"jobs"' in text
            if (pending := pending + len(text)) > MAX_JOB_LENGTH:
                raise InputError(f"no job ends within the limit of {MAX_JOB_LENGTH:,} characters")
            if text:
                parser.send(text.encode(errors="replace"))
            for job in jobs:
                pending = 0
                yield line, "\t".join(_cells(msgspec.convert(job, _Job, strict=False)))
            jobs.clear()
        parser.close()
    except ijson.JSONError as error:
        problem = str(error).splitlines()[0]
        raise LineError(line, f"the JSON is damaged or cut short ({problem:.100})") from None
    except msgspec.ValidationError as error:
        raise LineError(line, f"this is not a job of sacct --json: {error}") from None
    except LineError:
        raise
    except InputError as error:
        raise LineError(line, error) from None
    if not has_jobs:
        raise InputError("this JSON is not the output of sacct --json: it has no list `jobs`")


def _cells(job: _Job) -> Iterator[str]:
    time, state = job.time, job.state.current
    start, end, elapsed = _value(time.start), _value(time.end), _value(time.elapsed)
    # Old versions of Slurm write the eligible time in place of the start.
    if start and end and start == _value(time.eligible) and elapsed is not None:
        start = max(start, end - elapsed - (_value(time.suspended) or 0))
    user = job.user or (job.association.user if job.association else None)
    names = (_id(job), job.cluster, user, job.group, job.account, job.partition)
    yield from (cells.name(name or "") for name in names)
    yield cells.name(state if isinstance(state, str) else next(iter(state), ""))
    yield from (
        str(at or "") for at in (_value(time.submission), _value(time.eligible), start, end)
    )
    for number in map(_value, (elapsed, time.suspended, time.limit, job.required.cpus)):
        yield "" if number is None else str(number)
    yield from map(_tres, (job.tres.requested, job.tres.allocated))
    yield " ".join((job.nodes or "").split())


def _value(number: _Number) -> int | None:
    if isinstance(number, _Wrapped):
        return number.number if number.set and not number.infinite else None
    return None if number is None or not 0 <= number < _NO_VALUE else number


def _id(job: _Job) -> str:
    if array := _value(job.array.job_id):
        if (task := _value(job.array.task_id)) is not None:
            return f"{array}_{task}"
        if tasks := job.array.task:
            return f"{array}_[{_listed(tasks)}]"
    if (whole := _value(job.het.job_id)) and (offset := _value(job.het.job_offset)) is not None:
        return f"{whole}+{offset}"
    return str(job.job_id)


def _listed(tasks: str) -> str:
    """The database keeps the tasks as a hexadecimal mask, which some versions print."""
    if not (found := re.fullmatch("0x([0-9A-Fa-f]+)", tasks)):
        return tasks
    spans = re.finditer("1+", f"{int(found[1], 16):b}"[::-1])
    return ",".join(f"{ones.start()}-{ones.end() - 1}" for ones in spans)


def _tres(entries: list[_Tres] | None) -> str:
    """Memory is in MiB, as a bare number is in sacct's own lists."""
    return ",".join(
        f"{cells.name(f'{tres.type}/{tres.name}' if tres.name else tres.type)}={tres.count}"
        for tres in entries or ()
        if tres.count and tres.count > 0 and tres.type in ("cpu", "mem", "gres", "node")
    )
