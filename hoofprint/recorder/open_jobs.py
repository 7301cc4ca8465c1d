"""The jobs that an earlier `record` left open in a log."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from hoofprint.domain import events as ev
from hoofprint.eventstore import EventStore
from hoofprint.projections.workload import App, Workload
from hoofprint.traces.model import Phase

IDENTITY_TAG = "hoofprint/recorded-late"
"""On a job that was recorded after its submission. It holds the job's name and real submit time."""


@dataclass(slots=True)
class LoggedJob:
    """A job as the log has it, once the commands that were made so far are applied."""

    app: str = ""  # empty until it is submitted
    phase: Phase = "waiting"
    keys: list[str] = field(default_factory=list)
    started: bool = False
    eligible: int = 0  # as its asks say


class OpenJobs:
    def __init__(self, store: EventStore, workload: Workload | None, now: int) -> None:
        self._store, self._now = store, now
        self._apps = (
            {app.name: app for app in workload.apps.values() if app.live} if workload else {}
        )
        self.names = set(self._apps)
        self.by_identity: dict[str, LoggedJob] = {}
        for app in sorted(self._apps.values(), key=lambda app: app.seq):
            record = next(store.events(app.seq - 1, app.seq))
            assert workload and isinstance(record, ev.AppSubmitted)
            if identity := record.tags.get(IDENTITY_TAG, record.id):
                self.by_identity[identity] = _logged(app, workload)

    def run_time(self, app: str) -> int:
        """For how long the log has had it running."""
        return self._run_times[app]

    @cached_property
    def _run_times(self) -> Counter[str]:
        """Only suspended jobs need this pass. All of a job's asks start and stop together."""
        times, since = Counter[str](), dict[str, int]()
        first = min(app.seq for app in self._apps.values())
        for event in self._store.events(first, types=["ask_allocated", "allocation_released"]):
            assert isinstance(event, ev.AskEvent)
            if (app := self._apps.get(event.app)) and event.seq > app.seq:
                if isinstance(event, ev.AskAllocated):
                    since.setdefault(app.name, event.at)
                else:
                    times[app.name] += event.at - since.pop(app.name, event.at)
        times.update({name: self._now - at for name, at in since.items()})
        return times


def _logged(app: App, workload: Workload) -> LoggedJob:
    asks = sorted((workload.asks[key] for key in app.asks), key=lambda ask: ask.seq)
    eligible = (a.at + (a.details.held or 0) for a in asks if a.details and a.details.held)
    return LoggedJob(
        app.name,
        "running" if app.allocated else "waiting",
        [ask.key for ask in asks],
        started=bool(app.peak),
        eligible=max(eligible, default=app.at),
    )
