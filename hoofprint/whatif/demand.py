"""A log's inputs as arrivals for a virtual resource manager, which sends the endings itself."""

from collections.abc import Iterator
from functools import partial
from typing import Any, TypeVar, cast

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.commands import Command
from hoofprint.projections.workload import App
from hoofprint.query.scope import Scope
from hoofprint.scheduler.recorded_commands import recover_command
from hoofprint.simulator.asks import AskController, RemovalController
from hoofprint.simulator.job_spec import JobSpec, job_spec_of
from hoofprint.simulator.jobs import JobTracker, Owner, SimulatedJob
from hoofprint.simulator.manager import ACTOR, Arrival, ResourceManager
from hoofprint.whatif.endings import Endings

E = TypeVar("E", bound=ev.Event)
C = TypeVar("C", cmd.AddApp, cmd.AddAsk)

_OF_THE_CLUSTER = (ev.NodeAdded, ev.NodeUpdated, ev.NodeRemovalRequested, ev.ForeignAllocated)
_OF_AN_APP = (ev.AskAdded, ev.AskResized, ev.AppRemovalRequested)


class Demand:
    """An ask or application may now still run when its name is reused, so names gain `#seq`."""

    def __init__(self, scope: Scope, manager: ResourceManager, endings: Endings) -> None:
        self.tracker = JobTracker()
        self._scope, self._manager, self._endings = scope, manager, endings
        self._apps: dict[str, cmd.AddApp] = {}  # by recorded name
        self._asks: dict[str, AskController] = {}  # by recorded key
        self._just_added: set[str] = set()  # applications that the cluster does not show yet

    def resume(self) -> dict[str, JobSpec]:
        """Take over what is in the cluster. Returns the simulated jobs among it."""
        manager, simulated = self._manager, {}
        cluster = manager.cluster
        for key, seq in sorted(cluster.workload.unconfirmed.items(), key=lambda entry: entry[1]):
            manager.stopped_at[key] = self._event(ev.Event, seq).at
        for app in sorted((a for a in cluster.apps.values() if a.live), key=lambda app: app.seq):
            record = self._event(ev.AppSubmitted, app.seq)
            if spec := job_spec_of(record):
                simulated[app.name] = spec
                self._job(record, spec).resume(manager)
            else:
                self._resume_app(record, app)
        return simulated

    def arrivals(self) -> Iterator[Arrival]:
        """One for each recorded batch that brought something."""
        scope, records = self._scope, list[Any]()
        for event in scope.store.events(scope.period.after, scope.period.upto):
            if _is_input(event) and cast(ev.PartitionEvent, event).partition == scope.partition:
                records.append(event)
            if event.last and records:
                scope.progress(event.seq)
                yield Arrival(event.at, partial(self._commands, records))
                records = []

    def _commands(self, records: list[Any]) -> list[Command]:
        self._just_added.clear()
        return [command for record in records for command in self._replay(record)]

    def _replay(self, record: Any) -> list[Command]:
        if type(record) is ev.AppSubmitted:
            if spec := job_spec_of(record):
                return [self._job(record, spec).submit(self._manager)]
            name = f"{record.app}#{record.seq}"
            self._apps[record.app] = add = _recover(cmd.AddApp, record, app=name)
            self._just_added.add(name)
            return [add]
        if not isinstance(record, _OF_AN_APP):
            return [recover_command(record)]
        if (app := self._apps.get(record.app)) is None:  # someone added to a simulated job
            return []
        if isinstance(record, ev.AskAdded):
            return self._ask(record, app)
        if isinstance(record, ev.AskResized):
            return self._resize(record)
        self._manager.register(RemovalController(app.app))
        return []

    def _ask(self, record: ev.AskAdded, app: cmd.AddApp) -> list[Command]:
        ask = _recover(cmd.AddAsk, record, app=app.app, key=f"{record.key}#{record.seq}")
        self._register(record, ask)
        known = self._manager.cluster.apps.get(app.app)
        if app.app in self._just_added or (known and known.state != "Completed"):
            return [ask]
        self._just_added.add(app.app)  # it ran sooner than it did, and has completed meanwhile
        return [app.model_copy(update={"at": record.at, "gang": None}), ask]

    def _resize(self, record: ev.AskResized) -> list[Command]:
        controller = self._asks.get(record.key)
        if controller is None or controller.done:
            return []
        controller.ask = controller.ask.model_copy(update={"resources": record.resources})
        return [controller.ask.model_copy(update={"at": record.at, "node": record.reported_node})]

    def _resume_app(self, record: ev.AppSubmitted, app: App) -> None:
        self._apps[app.name] = _recover(cmd.AddApp, record)
        for key in app.asks:
            ask = self._manager.cluster.asks[key]
            self._endings.open(key, ask.seq, ask.allocated_at)
            if ask.releasing:
                self._endings.stop(key, self._manager.stopped_at[key], preempted=ask.victim)
            added = self._event(ev.AskAdded, ask.seq)
            self._register(added, _recover(cmd.AddAsk, added, resources=ask.resources))

    def _register(self, record: ev.AskAdded, ask: cmd.AddAsk) -> None:
        ending = self._endings.by_seq.get(record.seq)
        if ending is not None:
            self._asks[record.key] = controller = AskController(ask, ending)
            self._manager.register(controller)

    def _job(self, record: ev.AppSubmitted, spec: JobSpec) -> SimulatedJob:
        owner = Owner(record.user, record.groups, record.requested_queue, record.tags)
        return SimulatedJob(record.app, owner, spec, self.tracker, record.at)

    def _event(self, _: type[E], seq: int) -> E:
        return cast(E, next(self._scope.store.events(seq - 1, seq)))


def _is_input(event: Any) -> bool:
    kind = type(event)
    if kind is ev.AppSubmitted:
        return not ((spec := job_spec_of(event)) and spec.restarts)
    if kind is ev.ReleaseReceived:
        return event.app is None and event.key is not None  # of a foreign allocation
    return kind in _OF_THE_CLUSTER or (kind in _OF_AN_APP and event.actor != ACTOR)


def _recover(_: type[C], record: ev.CommandRecord, **changes: Any) -> C:
    return cast(C, recover_command(record).model_copy(update=changes))
