"""A log's commands as arrivals for a virtual resource manager."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.commands import Command
from hoofprint.domain.events.base import AskRecord
from hoofprint.simulator.drivers import Unlogged
from hoofprint.simulator.job_spec import JobSpec, job_spec_of
from hoofprint.simulator.jobs import JobTracker, Owner, SimulatedJob
from hoofprint.simulator.manager import ACTOR, Arrival, ResourceManager
from hoofprint.whatif.changes import Edits
from hoofprint.whatif.controllers import AskController, ReplayedApp, ask_of, resend
from hoofprint.whatif.lives import Gang, Life
from hoofprint.whatif.recording import Recording


class Demand:
    """An ask or application may now still run when its name is reused. The name then gains #seq."""

    def __init__(
        self, recording: Recording, edits: Edits, manager: ResourceManager, driver: Unlogged
    ) -> None:
        self.tracker = JobTracker()
        self._recording, self._edits, self._manager = recording, edits, manager
        self._driver = driver
        self._lives = recording.lives
        self._apps: dict[str, ReplayedApp] = {}  # the latest of each recorded name
        self._named_apps: dict[str, ReplayedApp] = {}  # by its name in the replay
        self._asks: dict[str, AskController] = {}  # as are these two, for keys
        self._named_asks: dict[str, AskController] = {}
        self._controllers: dict[Life, AskController] = {}
        self._settled = Counter[Gang]()  # placeholders
        self._on_time: set[Gang] = set()

    def resume(self) -> list[Command]:
        """Take over what is in the cluster. Returns what must be sent first."""
        manager, recording, commands = self._manager, self._recording, list[Command]()
        manager.stopped_at |= {key: stop.at for key, stop in recording.stops.items()}
        for record in recording.apps:
            if spec := job_spec_of(record):
                self._job(record, spec).resume(manager)
                continue
            app = self._new_app(record, record.app)
            for key in recording.cluster.apps[app.name].asks:
                ask = recording.cluster.asks[key]
                life = self._lives.by_seq[ask.seq]
                self._asks[key] = controller = self._control(life, app)
                controller.ask = controller.ask.model_copy(update={"resources": ask.resources})
                controller.stopped_from_outside = bool(ask.releasing) and not life.stops
                if ask.state == "pending" and self._eligible(life) > manager.now:
                    controller.send_at = self._eligible(life)
                    commands.append(manager.command(cmd.Release, app=app.name, key=key))
                else:
                    controller.take_over(ask)
        return commands

    def arrivals(self) -> Iterator[Arrival]:
        """One for each recorded batch that brought something, under that batch's rules."""
        scope, records = self._recording.scope, list[ev.CommandRecord]()
        rules, at = self._driver.rules, scope.period.start
        for event in scope.store.events(scope.period.after, scope.period.upto):
            if event.rules > rules:
                rules = event.rules
                yield Arrival(at, partial(self._use_rules, rules))
            if isinstance(event, ev.CommandRecord) and self._is_input(event):
                records.append(event)
            at = event.at
            if event.last and records:
                scope.progress(event.seq)
                yield Arrival(at, partial(self._commands, records))
                records = []

    def _use_rules(self, rules: int) -> list[Command]:
        self._driver.use_rules(rules)
        return []

    def _is_input(self, record: Any) -> bool:
        kind, partition = type(record), self._recording.scope.partition
        if kind is ev.CommandRejected or getattr(record, "partition", partition) != partition:
            return False
        if kind is ev.AppSubmitted:
            return not ((spec := job_spec_of(record)) and spec.restarts)
        if kind is ev.ModeSet:
            return not self._recording.observed
        if kind is ev.AskAdded:
            return record.seq in self._lives.by_seq
        is_ending = kind in (ev.ReleaseReceived, ev.ConfirmReceived, ev.AppRemovalRequested)
        if is_ending and record.actor == ACTOR:  # a simulated job ends itself
            return record.seq in self._lives.ended_by
        return True

    def _commands(self, records: list[ev.CommandRecord]) -> list[Command]:
        return [command for record in records for command in self._replay(record)]

    def _replay(self, record: ev.CommandRecord) -> list[Command]:
        match record:
            case ev.AppSubmitted():
                return [self._submit(record)]
            case ev.AskAdded():
                return self._ask(self._lives.by_seq[record.seq])
            case ev.AskResized():
                return self._resize(record)
            case ev.ReleaseReceived(app=str()) | ev.AppRemovalRequested():
                return self._end_asks(record)
            case ev.ConfirmReceived():
                return self._confirm(record)
            case ev.NodeRemovalRequested():
                self._lose_node(record)
            case ev.StopReported():
                return self._report_stop(record)
            case ev.UnbindRequested() if not self._started_as_recorded(record.key):
                return []
            case AskRecord():
                return self._about_ask(record)
        return self._edits.apply(resend(record, self._manager), self._manager)

    def _about_ask(self, record: AskRecord) -> list[Command]:
        """Any other command about an ask is sent whole, at its time."""
        controller = self._asks.get(record.key)
        if controller is None or controller.done:
            return []
        command = resend(record, self._manager, key=controller.key)
        if command.op == "amend":
            if command.facts is not None:
                controller.ask = controller.ask.model_copy(update={"facts": command.facts})
            if self._recording.observed:  # the message is the other scheduler's
                command = command.model_copy(update={"message": None})
        return [command] if controller.is_sent else []

    def _started_as_recorded(self, key: str) -> bool:
        """False if it runs at another time now, so that what befell that start does not apply."""
        controller = self._asks.get(key)
        if not controller or controller.done or not controller.is_sent:
            return False
        ask = self._manager.cluster.asks.get(controller.key)
        return ask is None or ask.allocated_at in (None, *controller.life.starts)

    def _submit(self, record: ev.AppSubmitted) -> Command:
        if spec := job_spec_of(record):
            self._apps.pop(record.app, None)
            return self._job(record, spec).submit(self._manager)
        name = record.app
        if (other := self._named_apps.get(name)) and (other.asks or other.is_live(self._manager)):
            name = f"{name[: cmd.MAX_NAME_LENGTH - 21]}#{record.seq}"
        return self._new_app(record, name).submit(self._manager)

    def _new_app(self, record: ev.AppSubmitted, name: str) -> ReplayedApp:
        self._apps[record.app] = self._named_apps[name] = app = ReplayedApp(name, record)
        return app

    def _ask(self, life: Life) -> list[Command]:
        key, victim = life.record.key, life.retry_of and self._controllers.get(life.retry_of)
        if life.retry_of and not (victim and victim.stopped_as_recorded):
            self._asks.pop(key, None)
            return []  # its cause did not happen so, and the victim does the work
        known = self._controllers.get(life)
        self._asks[key] = controller = known or self._control(life, self._apps[life.record.app])
        if known:
            return []
        if life.gang and not life.record.placeholder and life.gang not in self._on_time:
            return []
        controller.send_at = self._eligible(life)
        return controller.send(self._manager) if controller.send_at <= self._manager.now else []

    def _eligible(self, life: Life) -> int:
        record = life.record
        is_held = self._recording.observed and not self._node_of(life)
        return record.at + ((is_held and record.details and record.details.held) or 0)

    def _node_of(self, life: Life) -> str | None:
        """In a trace, a job that comes with its nodes is only one that did not have to wait."""
        return None if self._recording.is_trace else self._edits.kept(life.record.reported_node)

    def _control(self, life: Life, app: ReplayedApp) -> AskController:
        key, node = life.record.key, self._node_of(life)
        if (other := self._named_asks.get(key)) and not other.done:
            key = f"{key[: cmd.MAX_NAME_LENGTH - 21]}#{life.record.seq}"
        ask = ask_of(life, self._manager, app=app.name, key=key, node=node)
        if self._recording.observed:
            ask = ask.model_copy(update={"held_s": None})  # it is sent only once it is eligible
        self._controllers[life] = self._named_asks[key] = controller = AskController(app, life, ask)
        if life.gang and life.record.placeholder:
            controller.on_settled = partial(self._gather, life.gang, app)
        self._manager.register(controller)
        return controller

    def _gather(self, gang: Gang, app: ReplayedApp) -> None:
        """Members follow the last placeholder by as long as they did."""
        self._settled[gang] += 1
        if self._settled[gang] < len(gang.placeholders):
            return
        gathered = max(self._controllers[life].settled_at or 0 for life in gang.placeholders)
        if gathered == gang.gathered:
            self._on_time.add(gang)
            return
        for life in gang.members:
            member = self._controllers.get(life) or self._control(life, app)
            member.send_at = self._eligible(life) + gathered - gang.gathered
            self._manager.wake(member.app, member.key)

    def _resize(self, record: ev.AskResized) -> list[Command]:
        controller = self._asks.get(record.key)
        if controller is None or controller.done or record.app not in self._apps:
            return []
        controller.ask = controller.ask.model_copy(update={"resources": record.resources})
        observed = self._recording.observed
        if not controller.is_sent or (observed and not record.growth):
            return []
        node = None if observed else self._edits.kept(record.reported_node)
        return [resend(record, self._manager, app=controller.app, key=controller.key, node=node)]

    def _due(self, record: ev.CommandRecord) -> list[AskController]:
        """The asks that the command ended in the log, and is to end in the replay too."""
        found = map(self._controllers.get, self._lives.ended_by.get(record.seq, ()))
        live = [controller for controller in found if controller and not controller.done]
        for controller in live:
            controller.is_on_its_own = not controller.ends_as_recorded(self._manager)
        return [controller for controller in live if not controller.is_on_its_own]

    def _end_asks(self, record: ev.ReleaseReceived | ev.AppRemovalRequested) -> list[Command]:
        manager, app = self._manager, self._apps.get(record.app or "")
        if app is None:  # someone ended a simulated job
            return []
        due = self._due(record)
        for controller in due:
            controller.finish(manager)
        sent = [controller for controller in due if controller.is_sent]
        if isinstance(record, ev.AppRemovalRequested):
            app.removal = record
            return app.remove_if_done(manager) or [c.release(manager) for c in sent]
        if record.key is None and all(c.is_overdue for c in app.asks) and app.is_live(manager):
            return [resend(record, manager, app=app.name)]
        return [resend(record, manager, app=app.name, key=c.key) for c in sent]

    def _confirm(self, record: ev.ConfirmReceived) -> list[Command]:
        manager, due = self._manager, self._due(record)
        for controller in due:
            controller.finish(manager)
        stopping = (self._named_asks.get(key) for key in manager.cluster.workload.unconfirmed)
        ran_out = [c for c in due if not (c.stopped_as_recorded or c.stopped_from_outside)]
        commands = [c.release(manager) for c in ran_out if c.is_sent]
        if record.key is None and all(c and c.done for c in stopping):
            return [*commands, resend(record, manager)]
        return commands + [resend(record, manager, key=c.key) for c in due if c not in ran_out]

    def _lose_node(self, record: ev.NodeRemovalRequested) -> None:
        for controller in self._due(record):
            ask = self._manager.cluster.asks.get(controller.key)
            if not controller.is_sent or (ask and ask.node == record.node and ask.allocated_at):
                controller.finish(self._manager)
            else:
                controller.is_overdue = True
                self._manager.wake(controller.app, controller.key)

    def _report_stop(self, record: ev.StopReported) -> list[Command]:
        """Another scheduler's preemption is a decision, and hoofprint now makes those."""
        is_preemption = record.stop_cause == "preempted"
        if not self._started_as_recorded(record.key) or (
            is_preemption and self._recording.observed
        ):
            return []
        controller = self._asks[record.key]
        ask = self._manager.cluster.asks.get(controller.key)
        if ask and ask.allocated_at is None and controller.life.starts:
            return []  # it starts later now, and its run time includes the stop
        if is_preemption and not (ask and (ask.releasing or ask.allocated_at is None)):
            controller.stopped_from_outside = True
        return [resend(record, self._manager, key=controller.key)]

    def _job(self, record: ev.AppSubmitted, spec: JobSpec) -> SimulatedJob:
        owner = Owner(record.user, record.groups, record.requested_queue, record.tags)
        return SimulatedJob(record.app, owner, spec, self.tracker, record.at)
