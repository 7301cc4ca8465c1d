"""A table of jobs: sacct's, or a plain CSV with the titles that people give it."""

import re
from collections.abc import Callable
from datetime import UTC, tzinfo
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from hoofprint.domain.commands import MAX_ENTRIES
from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import MILLI, VCORE
from hoofprint.domain.resources import Resources, canonical
from hoofprint.domain.time import HOUR, LONGEST_DURATION, MINUTE, SECOND, parse_instant
from hoofprint.traces import cells, dates, slurm
from hoofprint.traces.amounts import Amount, Amounts, named_amount
from hoofprint.traces.lines import LineError, parse_each
from hoofprint.traces.model import UNKNOWN_USER, Job, Parsed, Reading, Skip
from hoofprint.traces.table import ABSENT, Column, Header, Row, Table, key
from hoofprint.traces.titles import JOB_IDS, RESOURCE_LISTS, UNITS, find_columns, keys_of

_Value = TypeVar("_Value")
_NEEDS = (
    keys_of("submit", "start"),
    keys_of("run_time", "walltime", "end"),
    keys_of(*RESOURCE_LISTS),
)
_SACCT_CPUS = ("ncpus", "alloccpus", "reqcpus")
_SACCT_NO_AMOUNTS = {"reqmem", "totalcpu", *_SACCT_CPUS}
_SACCT_HINT = "; export with sacct --parsable2 --format=JobID,User,Submit,Start,Elapsed,AllocTRES"
_PART_OF_A_JOB = re.compile(r"task|array|index|instance|worker|rank")
_ROWS_SEARCHED_FOR_STEPS = 1000
# A spreadsheet's count of days for the years 1982 to 2064, or a date such as 20260301.
_DATE_AS_NUMBER = re.compile(r"[345]\d{4}([.,]\d+)?|(19|20)\d\d(0[1-9]|1[012])[0-3]\d(\d{6})?")
_EARLIEST_SACCT_TIME = 10**8 * SECOND  # a smaller number is a spreadsheet's count of days
_CLOCK_SLACK = HOUR + MINUTE  # clocks go back, and times are rounded
_NO_LIMIT = {"unlimited", "infinite", "partitionlimit", "invalid"}
_YES_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def needs_missing(header: Header) -> int:
    """How many of a job's three needs (submit time, run time, a resource) have no column."""
    keys = header.keys
    submit, run_time, resource_list = (not keys.isdisjoint(need) for need in _NEEDS)
    has_amount = any(_amount(Column(title, 0)) for title in header.titles[:MAX_ENTRIES])
    return [submit, run_time, resource_list or has_amount].count(False)


def _amount(column: Column) -> Amount | None:
    domain, slash, _ = column.title.partition("/")
    if slash and "." in domain and " " not in column.title:
        return Amount(column, column.title.lower())
    return named_amount(column)


class Sheet:
    def __init__(self, table: Table, is_sacct: bool, zone: tzinfo = UTC) -> None:
        self._table, self._is_sacct, self._zone = table, is_sacct, zone
        self.warnings: dict[str, None] = {}
        self._unreadable: set[Column] = set()
        found = find_columns(table)
        has_span = found.start and found.end
        self._steps = found.name if is_sacct else _column_with_steps(table, found.name)
        self._columns = columns = found._replace(
            name=found.name or self._steps,
            submit=found.submit or found.eligible or found.start,
            # Beside anything else that gives the run time, `walltime` is the limit asked for.
            run_time=found.run_time or (ABSENT if has_span else found.walltime),
            time_limit=found.time_limit
            or (found.walltime if found.run_time or has_span else ABSENT),
            walltime=ABSENT,
            priority=ABSENT if is_sacct else found.priority,
            nodes=found.nodes if found.gres_per_node else ABSENT,
        )
        self._walltime_is_run_time = columns.run_time == found.walltime != ABSENT
        self._cpus = table.column(*_SACCT_CPUS) if is_sacct else ABSENT
        amounts = self._find_amounts()
        hint = _SACCT_HINT if is_sacct else ""
        table.require(f"the submit time, such as submit{hint}", columns.submit)
        table.require(
            f"the run time, such as {'Elapsed' if is_sacct else 'runtime'}, or start and end{hint}",
            columns.run_time,
            has_span,
        )
        lists = [getattr(columns, fact) for fact in RESOURCE_LISTS]
        table.require(f"a resource, such as cpus or memory{hint}", self._cpus, *amounts, *lists)
        if is_sacct:
            cores = [amount for amount in amounts if amount.kind == VCORE]
            tres = columns.tres or columns.requested_tres
            table.require(f"NCPUS, AllocCPUS or AllocTRES{hint}", self._cpus, tres, *cores)
        self._amounts = Amounts(table, amounts) if amounts else None

        self._has_sacct_titles = is_sacct and columns.name.title.isalpha()
        used = {*columns, self._cpus, *(amount.column for amount in amounts)}
        unused = [column.title for column in table.columns if column not in used]
        self.ignored = () if self._has_sacct_titles else tuple(unused)
        has_ids = key(columns.name.title) in JOB_IDS or columns.name == self._steps != ABSENT
        self.has_job_ids = has_ids and not any(map(_PART_OF_A_JOB.search, map(key, self.ignored)))

        times = [columns.submit, columns.eligible, columns.start, columns.end]
        self._day_first = table.is_day_first(times)
        self._units = {c: UNITS.get(key(c.title), SECOND) for c in (*times, columns.run_time)}
        self._parse_run_time = (
            slurm.elapsed
            if is_sacct and key(columns.run_time.title) in ("elapsed", "elapsedraw")
            else partial(
                cells.duration,
                unit=self._units[columns.run_time],
                dot_may_group=table.dot_may_group,
            )
        )
        if not self._has_sacct_titles:
            self._refuse_dates_as_numbers()

    def _find_amounts(self) -> list[Amount]:
        """What was requested gives way to what was allocated."""
        amounts = [
            amount
            for column in self._table.columns
            if (amount := _amount(column))
            and not (self._is_sacct and key(column.title) in _SACCT_NO_AMOUNTS)
        ]
        allocated = {a.kind for a in amounts if "req" not in key(a.column.title)}
        return [a for a in amounts if "req" not in key(a.column.title) or a.kind not in allocated]

    def _refuse_dates_as_numbers(self) -> None:
        title = self._columns.submit.title
        if re.split(r"[\W_]+", title.lower().rstrip(")]"))[-1] in cells.TIME_UNITS:
            return
        texts = map(self._columns.submit.text, self._table.ahead())
        times = (text for text in texts if not cells.is_missing(text))
        if (first := next(times, None)) and all(
            map(_DATE_AS_NUMBER.fullmatch, chain([first], times))
        ):
            raise LineError(
                self._table.header.line,
                f"{title!r:.60} is ambiguous: numbers such as {first:.40} may be seconds or dates; "
                "write dates like 2026-03-01T09:30:00, or end the title with _s",
            )

    def reading(self) -> Reading:
        numbered = ((line, (n, row)) for n, (line, row) in enumerate(self._table.rows, start=1))
        return Reading(
            "sacct" if self._is_sacct else "csv",
            parse_each(numbered, lambda pair: self._parse(*pair)),
            ignored_columns=self.ignored,
            has_job_ids=self.has_job_ids,
            warnings=self.warnings,
        )

    def _parse(self, number: int, row: Row) -> Parsed:
        columns = self._columns
        if self._is_step(row):
            return Skip.STEP
        submit, start = self._instant(columns.submit, row), self._instant(columns.start, row)
        run_time = self._run_time(row, start)
        self._check_walltime(row, submit, run_time)
        self._check_id(row)
        resources = self._resources(row)
        if run_time <= 0:
            return Skip.ENDS_BEFORE_START if run_time else Skip.NO_RUN_TIME
        if not resources or (self._is_sacct and VCORE not in resources):
            return Skip.NO_RESOURCES
        if submit is None:
            return Skip.NO_SUBMIT_TIME
        job = self._job(number, row, submit, start, run_time, resources)
        if slurm.COMPONENT.fullmatch(job.name):
            self.warnings["the components of a heterogeneous job run apart, not as a gang"] = None
        return job

    def _check_walltime(self, row: Row, submit: int | None, run_time: int) -> None:
        """One that does not fit between a job's submission and its end can only be a limit."""
        if not self._walltime_is_run_time or submit is None:
            return
        try:
            end = self._instant(self._columns.end, row)
        except InputError:
            return  # nothing else rests on this cell
        if end is not None and 0 < end - submit < run_time - _CLOCK_SLACK:
            raise InputError(
                f"{self._columns.run_time.title!r:.60} is longer than the time from submission to "
                "end, so it is a limit and the run time is unknown; add a column start or runtime"
            )

    def _check_id(self, row: Row) -> None:
        if self._has_sacct_titles and "[" not in self._columns.name.text(row):
            self._columns.name.required(row, slurm.job_id)

    def _job(
        self,
        number: int,
        row: Row,
        submit: int,
        start: int | None,
        run_time: int,
        resources: Resources,
    ) -> Job:
        columns = self._columns
        eligible = self._instant(columns.eligible, row) or submit
        if start is not None:
            eligible = min(eligible, start)
        return Job(
            name=columns.name.optional(row, cells.name) or f"job-{number}",
            submit=submit,
            held=max(eligible - submit, 0),
            recorded_start=max(submit, eligible) if start is None else start,
            run_time=run_time,
            resources=resources,
            user=columns.user.optional(row, cells.name) or UNKNOWN_USER,
            group=columns.group.optional(row, cells.name),
            queue=columns.queue.optional(row, cells.name),
            priority=columns.priority.optional(row, _priority) or 0,
            node_selector=columns.selector.optional(row, _selector) or None,
            may_span_nodes=columns.may_span_nodes.optional(row, _yes_or_no) is not False,
            time_limit=self._lenient(columns.time_limit, row, self._time_limit),
        )

    def _lenient(self, column: Column, row: Row, parse: Callable[[str], _Value]) -> _Value | None:
        """A fact that changes no job's times or size is not worth refusing the file for."""
        try:
            return column.optional(row, parse)
        except InputError as error:
            if column not in self._unreadable:
                self._unreadable.add(column)
                self.warnings[f"{error}; such cells are left out"] = None
            return None

    def _time_limit(self, text: str) -> int | None:
        if key(text) in _NO_LIMIT:
            return None
        title = key(self._columns.time_limit.title)
        if self._is_sacct and title == "timelimit" and not cells.is_number(text):
            limit = slurm.elapsed(text)
        else:
            unit = MINUTE if self._is_sacct and title == "timelimit" else UNITS[title]
            limit = cells.duration(text, unit, self._table.dot_may_group)
        return limit if limit and limit <= LONGEST_DURATION else None

    def _is_step(self, row: Row) -> bool:
        if self._steps:
            return bool(slurm.STEP.fullmatch(self._steps.text(row)))
        step = slurm.STEP.fullmatch(self._columns.name.text(row))
        return bool(step and step[2] in slurm.STEP_NAMES)

    def _resources(self, row: Row) -> Resources:
        """Each type comes from the best column that has it, which is the last one here."""
        columns = self._columns
        allocated = columns.tres.optional(row, slurm.tres)
        resources = {} if allocated else columns.requested_tres.optional(row, slurm.tres) or {}
        gres = columns.gres.optional(row, slurm.gres)
        per_node = None if gres else columns.gres_per_node.optional(row, slurm.gres)
        if per_node and per_node.keys() - {*resources, *(allocated or ())}:
            resources = self._requested_gres(row) | resources
        cpus = self._cpus.optional(row, slurm.scaled)
        return canonical(
            resources
            | (gres or {})
            | (self._amounts.of(row) if self._amounts else {})
            | ({VCORE: cpus * MILLI} if cpus else {})
            | (allocated or {})
        )

    def _requested_gres(self, row: Row) -> Resources:
        column = self._columns.gres_per_node
        if not (nodes := self._columns.nodes.optional(row, slurm.scaled)):
            warning = f"{column.title} counts for each node; with no NNodes, a job is given one"
            self.warnings[warning] = None
        return column.required(row, lambda text: slurm.gres(text, nodes or 1))

    def _run_time(self, row: Row, start: int | None) -> int:
        if (given := self._columns.run_time.optional(row, self._parse_run_time)) is not None:
            return given
        if start is None or (end := self._instant(self._columns.end, row)) is None:
            return 0
        return end - start

    def _instant(self, column: Column, row: Row, fold: int = 0) -> int | None:
        def parse(text: str) -> int:
            if not cells.is_number(text):
                return dates.instant(text, self._day_first, self._zone, fold)
            seconds = cells.number(text, self._table.dot_may_group) * self._units[column] / SECOND
            instant = parse_instant(f"{seconds:f}")
            if self._has_sacct_titles and instant < _EARLIEST_SACCT_TIME:
                raise InputError(f"{text!r:.60} is neither a date nor a Unix time")
            return instant

        return column.optional(row, parse)


def _column_with_steps(table: Table, name: Column) -> Column:
    """The column of Slurm's job ids, under whatever title, if it lists steps beside their jobs.

    `12.0` alone is no step: HTCondor numbers its jobs so.
    """
    rows = list(islice(table.ahead(), _ROWS_SEARCHED_FOR_STEPS))
    for column in table.columns:
        texts = set(map(column.text, rows))
        for step in filter(None, map(slurm.STEP.fullmatch, texts)):
            is_numbered = column == name and step[2].isdigit() and step[1] in texts
            if is_numbered or step[2] in slurm.STEP_NAMES:
                return column
    return ABSENT


def _priority(text: str) -> int:
    if not -(2**31) <= (priority := cells.whole(text)) < 2**31:
        raise InputError(f"{text!r:.60} does not fit in 32 bits")
    return priority


def _selector(text: str) -> dict[str, list[str]]:
    return {name: cells.choices(values) for name, values in cells.pairs(text).items()}


def _yes_or_no(text: str) -> bool:
    if text.lower() not in _YES_NO:
        raise InputError(f"{text!r:.60} is neither yes nor no")
    return _YES_NO[text.lower()]
