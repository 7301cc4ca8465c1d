"""A plain CSV of jobs, with the column names that people give it."""

import re
from collections.abc import Iterator
from itertools import chain

from hoofprint.domain.commands import MAX_ENTRIES
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import SECOND, parse_instant
from hoofprint.traces import cells, dates
from hoofprint.traces.amounts import Amount, Amounts, named_amount
from hoofprint.traces.lines import LineError, parse_each
from hoofprint.traces.model import UNKNOWN_USER, Job, Reading, Skip
from hoofprint.traces.table import Column, Header, Row, Table, key


def _timed(*stems: str) -> dict[str, int]:
    """Each key that such a column may have, best first, with the unit of its bare numbers."""
    units = {"": SECOND, "utc": SECOND, **cells.TIME_UNITS}
    return {
        stem + ending + unit: size
        for stem in stems
        for ending in ("", "time", "at", "date", "timestamp")
        for unit, size in units.items()
    }


_START = _timed("start", "started", "begin")
_SUBMIT = _timed("submit", "submitted", "submission", "arrival", "created", "creation", "queued")
_END = _timed("end", "ended", "finish", "finished", "completion", "completed")
# `walltime` comes last, because beside another of these it is the limit that was asked for.
_RUN_TIME = _timed("runtime", "duration", "elapsed", "walltime")
# A spreadsheet's count of days for the years 1982 to 2064, or a date such as 20260301.
_DATE_AS_NUMBER = re.compile(r"[345]\d{4}([.,]\d+)?|(19|20)\d\d(0[1-9]|1[012])[0-3]\d(\d{6})?")
_YES_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def needs_missing(header: Header) -> int:
    """How many of a job's three needs (submit time, run time, a resource) have no column."""
    keys = header.keys
    return [
        any(k in _SUBMIT or k in _START for k in keys),
        any(k in _RUN_TIME or k in _END for k in keys),
        any(_amount(Column(title, 0)) for title in header.titles[:MAX_ENTRIES]),
    ].count(False)


def _amount(column: Column) -> Amount | None:
    domain, slash, _ = column.title.partition("/")
    if slash and "." in domain and " " not in column.title:
        return Amount(column, column.title.lower())
    return named_amount(column)


def read(table: Table) -> Reading:
    sheet = _Sheet(table)
    return Reading("csv", sheet.jobs(), ignored_columns=sheet.ignored)


class _Sheet:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._name = table.column("jobid", "id", "job", "name", "jobname", "app", "pod")
        self._submit = table.column(*_SUBMIT, *_START)
        self._start = table.column(*_START)
        self._end = table.column(*_END)
        self._run_time = table.column(*_RUN_TIME)
        self._user = table.column("user", "username", "owner", "userid", "uid")
        self._group = table.column("group", "groupname", "account", "project", "team")
        self._queue = table.column("queue", "queuename", "partition")
        self._priority = table.column("priority", "prio")
        self._selector = table.column("nodeselector", "selector")
        self._spans = table.column("mayspannodes")
        used = {column for column in vars(self).values() if isinstance(column, Column)}
        table.require("the submit time, such as submit", self._submit)
        table.require(
            "the run time, such as runtime, or start and end",
            self._run_time,
            self._start and self._end,
        )
        amounts = [amount for column in table.columns if (amount := _amount(column))]
        self._amounts = Amounts(table, amounts)
        used.update(amount.column for amount in amounts)
        self.ignored = tuple(column.title for column in table.columns if column not in used)
        self._day_first = table.is_day_first([self._submit, self._start, self._end])
        self._refuse_dates_as_numbers()
        self._units = {
            column: (_SUBMIT | _START | _END | _RUN_TIME).get(key(column.title), SECOND)
            for column in (self._submit, self._start, self._end, self._run_time)
        }

    def _refuse_dates_as_numbers(self) -> None:
        title = self._submit.title
        if re.split(r"[\W_]+", title.lower().rstrip(")]"))[-1] in cells.TIME_UNITS:
            return
        times = filter(None, map(self._submit.text, self._table.ahead()))
        if (first := next(times, None)) and all(
            map(_DATE_AS_NUMBER.fullmatch, chain([first], times))
        ):
            raise LineError(
                self._table.header.line,
                f"{title!r:.60} is ambiguous: numbers such as {first:.40} may be seconds or dates; "
                "write dates like 2026-03-01T09:30:00, or end the title with _s",
            )

    def jobs(self) -> Iterator[tuple[int, Job | Skip]]:
        numbered = ((line, (n, row)) for n, (line, row) in enumerate(self._table.rows, start=1))
        return parse_each(numbered, lambda pair: self._job(*pair))

    def _job(self, number: int, row: Row) -> Job | Skip:
        submit, start = self._instant(self._submit, row), self._instant(self._start, row)
        run_time = self._duration(row, start)
        resources = self._amounts.of(row)
        if not run_time:
            return Skip.NO_RUN_TIME
        if not resources:
            return Skip.NO_RESOURCES
        if submit is None:
            return Skip.NO_SUBMIT_TIME
        return Job(
            name=self._name.optional(row, cells.name) or f"job-{number}",
            submit=submit,
            recorded_start=submit if start is None else start,
            run_time=run_time,
            resources=resources,
            user=self._user.optional(row, cells.name) or UNKNOWN_USER,
            group=self._group.optional(row, cells.name),
            queue=self._queue.optional(row, cells.name),
            priority=self._priority.optional(row, _priority) or 0,
            node_selector=self._selector.optional(row, _selector) or None,
            may_span_nodes=self._spans.optional(row, _yes_or_no) is not False,
        )

    def _duration(self, row: Row, start: int | None) -> int:
        unit, dot_may_group = self._units[self._run_time], self._table.dot_may_group
        given = self._run_time.optional(row, lambda text: cells.duration(text, unit, dot_may_group))
        if given is not None:
            return given
        if start is None or (end := self._instant(self._end, row)) is None:
            return 0
        if end < start:
            raise InputError("the job ends before it starts")
        return end - start

    def _instant(self, column: Column, row: Row) -> int | None:
        def parse(text: str) -> int:
            if not cells.is_number(text):
                return dates.instant(text, self._day_first)
            seconds = cells.number(text, self._table.dot_may_group) * self._units[column] / SECOND
            return parse_instant(f"{seconds:f}")

        return column.optional(row, parse)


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
