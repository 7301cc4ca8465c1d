"""Puts what happened to all jobs in order of time, from where the log ends."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, count, islice

from hoofprint.domain.commands import Command
from hoofprint.domain.time import HOUR, parse_instant, to_datetime
from hoofprint.eventstore import EventStore
from hoofprint.recorder.answers import LateRow
from hoofprint.recorder.job_commands import JobCommands, end_id
from hoofprint.recorder.open_jobs import LoggedJob, OpenJobs
from hoofprint.recorder.phases import Change, changes_of
from hoofprint.traces.history import Entry, History
from hoofprint.traces.model import STILL_HELD, Job

_ROWS_PER_LOOKUP = 400
_LONGEST_EXPORT = HOUR  # a running job that was last seen earlier comes from an older export


@dataclass
class Tally:
    """See `Recorded`."""

    jobs: int = 0
    continued: int = 0
    known: int = 0
    late: list[LateRow] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    superseded: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _Scheduled:
    logged: LoggedJob
    entry: Entry | None  # None if only the log has the job
    changes: list[Change]  # those to come
    id_is_free: bool = True


class Timeline:
    """Holds only the jobs that have been submitted and have not ended."""

    def __init__(
        self,
        history: History,
        store: EventStore,
        open_jobs: OpenJobs,
        make: JobCommands,
        span: tuple[int, int],
    ) -> None:
        """`span` is from the log's time to the last moment to record, both included."""
        self.tally = Tally()
        self._history, self._store, self._open, self._make = history, store, open_jobs, make
        self._since, self._until = span
        self._heap: list[tuple[int, bool, int, _Scheduled]] = []
        self._order = count()

    def commands(self) -> Iterator[Command]:
        earlier = self._history.entries(upto=self._since)
        while chunk := list(islice(earlier, _ROWS_PER_LOOKUP)):
            ids = chain(map(end_id, chunk), (entry.identity for entry in chunk))
            used = self._store.find_commands(list(ids))
            for entry in chunk:
                self._compare_with_log(entry, entry.identity in used, end_id(entry) in used)
        for identity, logged in self._open.by_identity.items():
            self._carry_unlisted(identity, logged)
        for entry in self._history.entries(self._since, self._until):
            yield from self._due(entry.run.job.submit - 1)
            self._schedule(LoggedJob(), entry, changes_of(entry.run))
        yield from self._due(self._until)

    def _compare_with_log(self, entry: Entry, was_submitted: bool, has_ended: bool) -> None:
        run = entry.run
        if has_ended and run.phase == "ended":
            self.tally.known += 1
        elif logged := self._open.by_identity.pop(entry.identity, None):
            self._continue(logged, entry)
        elif was_submitted and run.phase != "ended":  # from an export older than the log
            self.tally.known += 1
        elif run.job.submit == self._since:
            self._schedule(LoggedJob(), entry, changes_of(run), not was_submitted)
        elif run.phase == "ended" and run.last_seen <= self._since:
            self._report_late(entry, run.job.submit, recorded=False)
        else:
            self._report_late(entry, run.job.submit, recorded=True)
            present, coming = self._split(changes_of(run))
            self._schedule(LoggedJob(), entry, [present, *coming], not was_submitted)

    def _continue(self, logged: LoggedJob, entry: Entry) -> None:
        run, since = entry.run, self._since
        self.tally.continued += 1
        is_news = run.phase == "ended" or run.last_seen > since or run.started > logged.started
        pause = None
        if logged.started and is_news and (run.suspended or run.phase == "waiting"):
            left = run.job.run_time - self._open.run_time(logged.app)
            pause = since + max(left, 0) if run.job.recorded_start <= since else None
        present, coming = self._split(changes_of(run, pause))
        if is_news and present.phase != logged.phase:
            was_suspended = pause is not None and present.phase != "ended"
            if present.at < since and not was_suspended:
                self._report_late(entry, present.at, recorded=True)
            coming.insert(0, present)
        elif not logged.started and self._hold_has_changed(logged, run.job):
            coming.insert(0, present)  # only a new ask can say so
        self._schedule(logged, entry, coming)

    def _hold_has_changed(self, logged: LoggedJob, job: Job) -> bool:
        is_current = max(job.arrival, logged.eligible) > self._since
        return is_current and job.held != STILL_HELD and job.arrival != logged.eligible

    def _split(self, changes: list[Change]) -> tuple[Change, list[Change]]:
        """The change that holds at the log's time, and the later ones."""
        past = sum(change.at <= self._since for change in changes)
        return changes[past - 1], changes[past:]

    def _report_late(self, entry: Entry, at: int, *, recorded: bool) -> None:
        self.tally.late.append(LateRow(entry.run.job.name, entry.line, to_datetime(at), recorded))

    def _carry_unlisted(self, identity: str, logged: LoggedJob) -> None:
        name, _, submitted = identity.rpartition("@")
        if name and self._supersede(logged, name, parse_instant(submitted.partition("#")[0])):
            return
        if self._until > self._since:
            self.tally.unlisted.append(logged.app)

    def _supersede(self, logged: LoggedJob, name: str, last_seen: int) -> bool:
        """Without --duplicates, sacct hides a requeued job's earlier run, and so its end."""
        again = self._history.next_submission(name, last_seen)
        if again is None or again > self._until:
            return False
        self.tally.superseded.append(name)
        self._push(_Scheduled(logged, None, [Change(again, "ended")]))
        return True

    def _schedule(
        self, logged: LoggedJob, entry: Entry, changes: list[Change], id_is_free: bool = True
    ) -> None:
        self._push(_Scheduled(logged, entry, changes, id_is_free))
        run = entry.run
        if run.phase == "ended":
            return
        if not self._supersede(logged, run.job.name, run.last_seen) and run.phase == "running":
            is_stale = run.job.run_time and run.last_seen < self._until - _LONGEST_EXPORT
            if is_stale and self._until > self._since:
                self.tally.unlisted.append(run.job.name)

    def _push(self, job: _Scheduled) -> None:
        if job.changes:
            at, phase = job.changes[0]
            # At one instant ends come first, unless the job is not in the log yet.
            is_later = phase != "ended" or not job.logged.app
            heapq.heappush(self._heap, (max(at, self._since), is_later, next(self._order), job))

    def _due(self, upto: int) -> Iterator[Command]:
        while self._heap and self._heap[0][0] <= upto:
            at, _, _, job = heapq.heappop(self._heap)
            logged, entry, phase = job.logged, job.entry, job.changes.pop(0).phase
            if logged.phase == "ended":
                continue
            if entry and not logged.app:
                self.tally.jobs += 1
                yield self._make.submit(logged, entry, at, job.id_is_free)
            if entry is None or phase == "ended":
                yield from self._make.end(logged, entry, at)
            elif phase == "running":
                yield from self._make.start(logged, entry.run, at)
            else:
                yield from self._make.wait(logged, entry.run, at)
            self._push(job)
