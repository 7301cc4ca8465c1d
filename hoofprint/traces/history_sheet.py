"""A table of jobs, read for what happened to each: also those that never ran or have not ended."""

from datetime import UTC, tzinfo

from msgspec.structs import replace

from hoofprint.domain.quantities import MILLI, VCORE
from hoofprint.traces import cells, ranges, slurm, states
from hoofprint.traces.model import STILL_HELD, Parsed, Phase, Reading, Run, Skip
from hoofprint.traces.nodes import MAX_NODES
from hoofprint.traces.sheet import Sheet
from hoofprint.traces.table import Column, Row, Table

_NO_NODES = "none assigned"
_STATES_NAMED = 5
_SUBMITTED_TWICE = (
    "some jobs were submitted in the hour that came twice when the clocks went back, and may be "
    "recorded an hour early; export times in UTC"
)


class HistorySheet(Sheet):
    def __init__(self, table: Table, is_sacct: bool, zone: tzinfo = UTC) -> None:
        super().__init__(table, is_sacct, zone)
        self._state = table.column("state", "jobstate", "status", "result", "outcome")
        self._node_list = table.column("nodelist", "node", "nodename", "host", "hostname")
        self._account = table.column("account", "project")
        self._suspended = table.column("suspended")
        self._cluster = table.column("cluster")
        self._requested_cpus = table.column("reqcpus")
        self._node_count = table.column("reqnodes", "nnodes")
        used = (self._state, self._node_list, self._account, self._suspended, self._cluster)
        self.ignored = tuple(t for t in self.ignored if t not in {c.title for c in used})
        self._unknown_states: set[str] = set()

    def reading(self) -> Reading:
        return replace(super().reading(), names_nodes=bool(self._node_list))

    def _parse(self, number: int, row: Row) -> Parsed:
        columns = self._columns
        if self._is_step(row):
            return Skip.STEP
        self._check_id(row)
        state = self._state_of(row)
        elapsed = columns.run_time.optional(row, self._parse_run_time)
        submit, start, end = self._times(row, elapsed)
        resources = self._resources(row)
        if VCORE not in resources and (cpus := self._requested_cpus.optional(row, slurm.scaled)):
            resources = dict(sorted({**resources, VCORE: cpus * MILLI}.items()))
        if not resources:
            return Skip.NO_RESOURCES
        if submit is None:
            return Skip.NO_SUBMIT_TIME
        wait_is_known = columns.submit != columns.start and (start, end) != (None, None)
        started = bool(elapsed) or self._has_started(row, state, start, end)
        phase = self._phase(state, started, elapsed, end)
        if not started:
            start = submit if phase != "ended" else max(submit, end or start or submit)
        elif start is None and end is not None:
            start = max(submit, end - (elapsed or 0))
        span = None if start is None or end is None or not started else end - start
        if elapsed is None and span is None and started and phase == "ended":
            return Skip.NO_RUN_TIME
        suspended = self._suspended.optional(row, lambda text: slurm.elapsed(text) or 0) or 0
        if (run_time := (span - suspended if span else 0) if elapsed is None else elapsed) < 0:
            return Skip.ENDS_BEFORE_START
        job = self._job(number, row, submit, start, run_time, resources)
        if not started and columns.eligible:
            eligible = self._instant(columns.eligible, row)
            if phase == "waiting":  # it may become eligible only after the export
                job = replace(
                    job, held=STILL_HELD if eligible is None else max(eligible - submit, 0)
                )
            elif eligible is None:
                job = replace(job, held=job.recorded_start - submit)
        return Run(
            job,
            states.result_of(state) if phase == "ended" else None,
            phase,
            started,
            wait_is_known=wait_is_known or phase == "waiting",
            suspended=suspended * started if span is None else max(span - run_time, 0),
            account=self._account.optional(row, cells.name),
            cluster=self._cluster.optional(row, cells.name),
            node_list=self._lenient(self._node_list, row, _node_list) if started else None,
            nodes_wanted=1 if started or not self._node_list else self._nodes_wanted(row),
        )

    def _nodes_wanted(self, row: Row) -> int:
        listed = self._columns.requested_tres.optional(row, lambda text: cells.pairs(text.lower()))
        text = (listed or {}).get("node") or self._node_count.text(row)
        return min(max(int(text[:7]), 1), MAX_NODES) if text.isdecimal() else 1

    def _state_of(self, row: Row) -> str:
        text = self._state.text(row)
        state = "" if cells.is_missing(text) else states.word_of(text)
        if state not in states.KNOWN and len(self._unknown_states) < _STATES_NAMED:
            self._unknown_states.add(state)
            self.warnings[f"the state {text!r:.40} is not known, so its jobs have no result"] = None
        return state

    def _has_started(self, row: Row, state: str, start: int | None, end: int | None) -> bool:
        """Of a job with no run time. Old versions of Slurm give a cancelled one Start = End."""
        nodes = self._node_list.text(row).lower()
        if state in states.WAITING or nodes.startswith("none a"):
            return False
        if start is None:
            return not self._columns.start and states.result_of(state) != "cancelled"
        return bool(nodes) or start != end or states.result_of(state) != "cancelled"

    def _phase(self, state: str, started: bool, elapsed: int | None, end: int | None) -> Phase:
        if state in states.WAITING or state in states.SUSPENDED:
            return "waiting"
        if state not in states.RUNNING or (end is not None and not self._is_sacct):
            is_over = states.result_of(state) or state in states.REQUEUED or end is not None
            # sacct's Elapsed grows while a job runs; elsewhere a run time is final.
            has_run_time = elapsed is not None and not self._is_sacct
            if is_over or has_run_time or not self._columns.end:
                return "ended"
        return "running" if started else "waiting"

    def _times(self, row: Row, elapsed: int | None) -> tuple[int | None, int | None, int | None]:
        """Submit, start and end. A local time that came twice is the one that fits the others."""
        columns = self._columns
        submits, starts, ends = (
            self._meanings(c, row) for c in (columns.submit, columns.start, columns.end)
        )
        if len(starts) == len(ends) == len(submits) == 1:
            return submits[0], starts[0], ends[0]
        submit = submits[0]

        def misfit(start: int | None, end: int | None) -> tuple[bool, bool, int]:
            early = start is not None and submit is not None and start < submit
            if start is None or end is None:
                return early, False, 0
            return early, end < start, 0 if elapsed is None else abs(end - start - elapsed)

        start, end = min(((s, e) for s in starts for e in ends), key=lambda pair: misfit(*pair))
        if len(submits) > 1:
            self.warnings[_SUBMITTED_TWICE] = None
        return submit, start, end

    def _meanings(self, column: Column, row: Row) -> list[int | None]:
        first = self._instant(column, row)
        second = first if self._zone is UTC else self._instant(column, row, fold=1)
        return [first, second] if first and second and first < second else [first]


def _node_list(text: str) -> str | None:
    if text.lower() in (_NO_NODES, "(unknown)"):
        return None
    ranges.node_names(text)  # refuses what it cannot expand
    return text
