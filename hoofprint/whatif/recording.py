"""One reading of the log: where the replay starts, what it must know ahead, and what happened."""

from collections.abc import Iterator
from typing import Any, TypeVar, cast

from hoofprint.domain import events as ev
from hoofprint.domain.errors import InputError
from hoofprint.engine.replay import state_at
from hoofprint.kubernetes.differences import SOURCE as KUBERNETES
from hoofprint.projections.state import EMPTY_CLUSTER
from hoofprint.query.moments import Period
from hoofprint.query.provenance import provenance
from hoofprint.query.scope import Scope
from hoofprint.simulator.job_spec import job_spec_of
from hoofprint.simulator.outcomes import Outcomes
from hoofprint.whatif.lives import Life, Lives

E = TypeVar("E", bound=ev.Event)


class Recording:
    def __init__(self, scope: Scope, *, keep_jobs: bool) -> None:
        self.scope = scope = _whole_instants(scope)
        period = scope.period
        self.stops_at_end = period.ending == "named"
        self.state = state_at(scope.store, period.after)  # where the replay starts
        self.cluster = cluster = self.state.partitions.get(scope.partition, EMPTY_CLUSTER)
        self.provenance = provenance(scope.store, self.state, period.start, period.upto)
        self.observed = self.provenance.history == "observed"
        self.is_trace = self.observed and self.provenance.source not in (None, KUBERNETES)
        self.rules = ev.RULES_VERSION if self.observed else self._first_rules()
        self.stops = {
            key: self._event(ev.Event, seq)
            for key, seq in sorted(cluster.workload.unconfirmed.items(), key=lambda entry: entry[1])
        }
        live = sorted(app.seq for app in cluster.apps.values() if app.live)
        self.apps = [self._event(ev.AppSubmitted, seq) for seq in live]
        self.configurations: list[ev.Configured] = []  # those that the period brought
        self.lives = Lives(observed=self.observed)
        self._keep_jobs, self._started = keep_jobs, self._started_before(exactly=keep_jobs)
        self.outcomes = self.new_outcomes()
        self._resume_lives()
        self._read()
        # A simulation's period ends with its last job, and any other's when the log's does.
        self.runs_to_end = self.stops_at_end or bool(self.lives.by_seq)
        if self.runs_to_end:
            self.outcomes.end = period.end

    def new_outcomes(self) -> Outcomes:
        outcomes = Outcomes(self.scope.period.start, keep_jobs=self._keep_jobs)
        specs = {record.app: spec for record in self.apps if (spec := job_spec_of(record))}
        outcomes.resume(self.cluster, specs, self._started)
        return outcomes

    def lives_in_period(self) -> Iterator[Life]:
        upto = self.scope.period.upto
        return (life for seq, life in self.lives.by_seq.items() if seq <= upto)

    def _started_before(self, *, exactly: bool) -> dict[str, int]:
        """When live applications first had a real allocation. Only `--app` needs the exact time."""
        apps = [self.cluster.apps[record.app] for record in self.apps]
        started = {app.name: app.at for app in apps if app.real_allocated and not exactly}
        unsure = {app.name: app.seq for app in apps if app.peak and app.name not in started}
        after = min(unsure.values(), default=self.state.seq)
        events = self.scope.events(after, self.state.seq, ["ask_allocated", "swap_completed"])
        for event in cast(Iterator[ev.AskEvent], events):
            if not event.placeholder and event.seq > unsure.get(event.app, event.seq):
                started.setdefault(event.app, event.at)
        return started

    def _resume_lives(self) -> None:
        for record in self.apps:
            if not job_spec_of(record):
                self.lives.resume_app(record.app)
                for key in self.cluster.apps[record.app].asks:
                    ask = self.cluster.asks[key]
                    added = self._event(ev.AskAdded, ask.seq)
                    self.lives.resume_ask(added, ask, self.stops.get(key))

    def _read(self) -> None:
        """Run times are read past the end of the period, where the log knows them."""
        scope, period = self.scope, self.scope.period
        event: Any
        for event in scope.store.events(period.after, max(scope.horizon, period.upto)):
            if event.seq > period.upto and not self.lives.by_seq:
                break
            if getattr(event, "partition", scope.partition) == scope.partition:
                self.lives.read(event)
                if event.seq <= period.upto:
                    self.outcomes.read([event])
                    if type(event) is ev.Configured:
                        self.configurations.append(event)
            if event.last:
                self.lives.end_batch()

    def _first_rules(self) -> int:
        period = self.scope.period
        return self._event(ev.Event, min(period.after + 1, period.upto)).rules

    def _event(self, _: type[E], seq: int) -> E:
        return cast(E, next(self.scope.store.events(seq - 1, seq)))


def _whole_instants(scope: Scope) -> Scope:
    """The replay never starts or stops between two events of one instant."""
    store, period = scope.store, scope.period
    if not period.upto:
        raise InputError("the log is empty, so there is nothing to replay")
    upto = min(store.seq_at(period.end), scope.horizon)
    whole = Period(store.seq_at(period.start - 1), upto, period.start, period.end, period.ending)
    return scope._replace(period=whole)
