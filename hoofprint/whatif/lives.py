"""What became of each recorded ask, which must be known before it is replayed."""

from dataclasses import dataclass, field
from typing import Any

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import RETIRED
from hoofprint.domain.time import MINUTE
from hoofprint.projections.workload import Ask
from hoofprint.simulator.job_spec import job_spec_of

RETRY_WINDOW = 5 * MINUTE  # after a victim has stopped


@dataclass(slots=True, eq=False)
class Life:
    """One life of a key."""

    record: ev.AskAdded
    starts: tuple[int, ...] = ()  # several if it was unbound
    stops: tuple[int, ...] = ()  # when the scheduler told it to stop; several if it was spared
    ended: int | None = None
    ended_by: ev.CommandRecord | None = None  # None if the scheduler withdrew it
    run_time: int | None = None  # if it ran and ended; a victim's lasts until its application ends
    was_stopped: bool = False  # by the scheduler: preempted, swapped or timed out
    was_preempted: bool = False
    retry: "Life | None" = None
    retry_of: "Life | None" = None
    gang: "Gang | None" = None  # of which it is a placeholder or a member

    @property
    def work(self) -> int | None:
        """How long it runs if nothing stops it: for a victim, as long as its last retry did."""
        last = self
        while last.retry:
            last = last.retry
        if last is self or self.ended is None or last.ended is None:
            return last.run_time
        start = self.starts[-1]
        if last.run_time is None and last.starts:
            return None
        return max(self.ended - start, last.run_time or last.ended - start)


@dataclass(slots=True, eq=False)
class Gang:
    """Members that were sent only once their placeholders were held, and so depend on them."""

    placeholders: list[Life]
    members: list[Life] = field(default_factory=list)

    @property
    def gathered(self) -> int:
        return max(life.starts[0] for life in self.placeholders)


@dataclass(slots=True)
class _App:
    placeholders: dict[str, Life] = field(default_factory=dict)  # those that have not ended
    victims: dict[Life, None] = field(default_factory=dict)  # those that may yet be retried
    cut_short: list[Life] = field(default_factory=list)
    gang: Gang | None = None


class Lives:
    """Reads one partition's events. Simulated jobs have none: their tag says how long they run."""

    def __init__(self, *, observed: bool) -> None:
        self.by_seq: dict[int, Life] = {}  # of the ask's arrival
        self.ended_by: dict[int, list[Life]] = {}  # by the `seq` of the command
        self._observed = observed
        self._latest: dict[str, Life] = {}  # by key
        self._apps: dict[str, _App] = {}
        self._just_started: set[Life] = set()  # in this batch
        self._command: Any = None  # the last that was read

    def resume_app(self, name: str) -> None:
        self._apps[name] = _App()

    def resume_ask(self, record: ev.AskAdded, ask: Ask, stop: ev.Event | None) -> None:
        life = self._open(record)
        life.starts = () if ask.allocated_at is None else (ask.allocated_at,)
        if stop:
            self._stop(life, stop)

    def read(self, event: Any) -> None:
        kind = type(event)
        if isinstance(event, ev.CommandRecord):
            self._command = event
        if kind is ev.AppSubmitted:
            self._retire(self._apps.pop(event.app, None), event.at)
            if not job_spec_of(event):
                self._apps[event.app] = _App()
        elif kind is ev.AppRemoved or (kind is ev.AppStateChanged and event.state in RETIRED):
            self._retire(self._apps.get(event.app), event.at)
        elif kind is ev.AskAdded:
            if event.app in self._apps:
                self._add(event)
            else:
                self._latest.pop(event.key, None)
        elif kind is ev.SwapStarted:
            if placeholder := self._latest.get(event.placeholder_key):
                self._stop(placeholder, event)
        elif life := self._latest.get(getattr(event, "key", "")):
            self._follow(life, event)

    def end_batch(self) -> None:
        self._just_started.clear()

    def _follow(self, life: Life, event: Any) -> None:
        kind = type(event)
        if kind is ev.AskAllocated or kind is ev.SwapCompleted:
            life.starts += (event.at,)
            self._just_started.add(life)
        elif kind is ev.VictimMarked or kind is ev.ReleaseDemanded:
            self._stop(life, event)
        elif kind is ev.VictimSpared:
            self._spare(life)
        elif kind is ev.AllocationReleased and event.reason != "UNBOUND":
            self._end(life, event.at, self._command)
            self._count_run(life, event)
        elif kind is ev.AskWithdrawn:
            self._end(life, event.at, None if event.announce else self._command)
        elif kind is ev.StopReported and self._observed and event.stop_cause == "preempted":
            life.was_preempted = bool(life.starts)  # the cause may be reported after the end
            if life.was_preempted and life.record.app in self._apps and not life.retry:
                self._apps[life.record.app].victims[life] = None

    def _open(self, record: ev.AskAdded) -> Life:
        self.by_seq[record.seq] = self._latest[record.key] = life = Life(record)
        if record.placeholder:
            self._apps[record.app].placeholders[record.key] = life
        return life

    def _add(self, record: ev.AskAdded) -> None:
        app = self._apps[record.app]
        victim = None if record.placeholder else self._retried(app, record)
        life = self._open(record)
        if victim:
            victim.retry, life.retry_of = life, victim
            app.victims.pop(victim, None)
        elif record.task_group and not record.placeholder and not record.reported_node:
            app.gang = app.gang or self._gathered(list(app.placeholders.values()))
            if app.gang:
                life.gang = app.gang
                app.gang.members.append(life)

    def _gathered(self, placeholders: list[Life]) -> Gang | None:
        if not placeholders or any(not p.starts or p in self._just_started for p in placeholders):
            return None
        gang = Gang(placeholders)
        for placeholder in placeholders:
            placeholder.gang = gang
        return gang

    def _retried(self, app: _App, record: ev.AskAdded) -> Life | None:
        """The victim that it names or, failing that, the oldest recent one that it resembles."""
        if named := record.details and record.details.retry_of:
            victim = self._latest.get(named)
            is_open = victim and victim.was_preempted and not victim.retry
            return victim if victim and is_open and victim.record.app == record.app else None
        for victim in list(app.victims):
            if victim.ended is not None and record.at - victim.ended > RETRY_WINDOW:
                del app.victims[victim]
            elif _shape(victim.record) == _shape(record):
                return victim
        return None

    def _stop(self, life: Life, event: ev.Event) -> None:
        is_victim = isinstance(event, ev.VictimMarked)
        if isinstance(event, ev.VictimMarked) and event.kind == "observed" and not self._observed:
            return  # no configuration of ours would have spared it
        life.stops += (event.at,)
        life.was_stopped, life.was_preempted = True, is_victim
        if is_victim and not life.record.placeholder:
            self._apps[life.record.app].victims[life] = None

    def _spare(self, life: Life) -> None:
        life.was_stopped = life.was_preempted = False
        self._apps[life.record.app].victims.pop(life, None)
        if life.retry:  # the two then ran side by side
            life.retry.retry_of = None
            life.retry = None

    def _end(self, life: Life, at: int, command: ev.CommandRecord | None) -> None:
        life.ended, life.ended_by = at, command
        self._apps[life.record.app].placeholders.pop(life.record.key, None)
        if command:
            self.ended_by.setdefault(command.seq, []).append(life)

    def _count_run(self, life: Life, event: ev.AllocationReleased) -> None:
        app = self._apps[event.app]
        if self._observed and getattr(self._command, "result", None) == "preempted":
            life.was_preempted = True
            if not life.retry:
                app.victims[life] = None
        if life.was_preempted and not event.placeholder:
            app.cut_short.append(life)
        elif not life.was_stopped and (self._observed or life not in self._just_started):
            life.run_time = event.at - life.starts[-1]

    def _retire(self, app: _App | None, at: int) -> None:
        while app and app.cut_short:
            victim = app.cut_short.pop()
            victim.run_time = at - victim.starts[-1]


def _shape(ask: ev.AskAdded) -> tuple[object, ...]:
    return ask.resources, ask.priority, ask.task_group, ask.placeholder
