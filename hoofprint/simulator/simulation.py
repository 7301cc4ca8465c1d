"""A trace, a machine and a configuration, checked and ready to run."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import attrgetter

from hoofprint.domain import commands as cmd
from hoofprint.domain.commands import MAX_TEXT_LENGTH, Command
from hoofprint.domain.config import LoadedConfig, load_config
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import Event
from hoofprint.domain.resources import canonical
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import LONGEST_DURATION
from hoofprint.engine.engine import Engine
from hoofprint.simulator.drivers import Logged
from hoofprint.simulator.job_spec import JobSpec, as_tag
from hoofprint.simulator.jobs import JobTracker, Owner, SimulatedJob
from hoofprint.simulator.manager import Arrival, ResourceManager
from hoofprint.simulator.naming import legal_groups, legal_queues, legal_users, user_queue
from hoofprint.traces import Job, NodeSpec, Trace

# A listed queue costs no events. The others are created and removed as their users come and go.
_MOST_QUEUES_LISTED = 1000
_ROOM_FOR_RESTARTS = 200  # characters that a gang's tag can gain
_DEFAULT_CONFIG = """\
partitions:
  - name: default
    placementrules:
      - name: user
        create: true
    queues:
      - name: root
        submitacl: "*"
        queues:
"""


class Simulation:
    def __init__(
        self, trace: Trace, nodes: list[NodeSpec], config: LoadedConfig | None, grace: int
    ) -> None:
        self.trace, self.nodes, self.tracker, self._grace = trace, nodes, JobTracker(), grace
        users, groups, queues, kinds = set(), set(), set(), set[str]()
        self._has_selectors = False
        for job in trace.jobs():
            users.add(job.user)
            groups.add(job.group or "")
            queues.add(job.queue or "")
            kinds.update(job.resources)
            self._has_selectors |= bool(job.node_selector)
            if job.node_selector or len(job.resources) > 3:
                self._check_size(job)
        self._lacking = kinds.difference(*(node.resources for node in nodes))
        self.names = {
            "user": legal_users(users),
            "group": legal_groups(groups - {""}),
            "queue": legal_queues(queues - {""}),
        }
        self.config = config or queue_per_user(list(self.names["user"].values()))
        first = next(iter(self.config.partitions))
        self.partition = DEFAULT_PARTITION if DEFAULT_PARTITION in self.config.partitions else first

    def warnings(self) -> Iterator[str]:
        yield from self.trace.warnings
        if self.trace.ignored_columns:
            yield f"these columns are ignored: {', '.join(self.trace.ignored_columns)}"
        if self._lacking:
            yield f"jobs ask for {', '.join(sorted(self._lacking))}, which no node has"
        if self._has_selectors and not any(node.attributes for node in self.nodes):
            yield "jobs have node selectors, and no node has attributes; list some with --nodes"
        if len(self.config.partitions) > 1:
            yield f"all jobs and nodes go to the partition {self.partition}"

    def run(self, engine: Engine, report: Callable[[int], None]) -> Iterator[list[Event]]:
        """Each batch. All are committed once the last has been read. `report` counts ended jobs."""
        start = next((job.arrival for job in self.trace.jobs()), 0)
        manager = ResourceManager(Logged(engine), self.partition, start)
        yield from manager.open_with(self._set_up(manager))
        for number, events in enumerate(manager.run(self._arrivals(manager))):
            if not number % 500:
                report(self.tracker.finished + self.tracker.unschedulable.total())
            yield events
        engine.commit()

    def _arrivals(self, manager: ResourceManager) -> Iterator[Arrival]:
        for at, jobs in groupby(self.trace.jobs(), key=attrgetter("arrival")):
            yield Arrival(at, partial(self._submit, manager, list(jobs)))

    def _set_up(self, manager: ResourceManager) -> list[Command]:
        commands: list[Command] = [manager.command(cmd.Configure, config=self.config.text)]
        for node in self.nodes:
            size, attributes = canonical(node.resources), dict(sorted(node.attributes.items()))
            commands.append(
                manager.command(cmd.AddNode, node=node.name, resources=size, attributes=attributes)
            )
        return commands

    def _submit(self, manager: ResourceManager, jobs: list[Job]) -> list[Command]:
        controllers = (
            SimulatedJob(job.name, self._owner(job), self._spec(job), self.tracker, job.arrival)
            for job in jobs
        )
        return [controller.submit(manager) for controller in controllers]

    def _owner(self, job: Job) -> Owner:
        user = self.names["user"][job.user]
        groups = (self.names["group"][job.group],) if job.group else ()
        queue = self.names["queue"][job.queue] if job.queue else None
        return Owner(user, groups, queue, {"namespace": queue or user})

    def _spec(self, job: Job) -> JobSpec:
        selector = dict(sorted(job.node_selector.items())) if job.node_selector else None
        size = canonical(job.resources)
        limit = min(job.time_limit, LONGEST_DURATION) if job.time_limit else None
        return JobSpec(
            job.run_time, size, job.priority, selector, job.may_span_nodes, self._grace, limit
        )

    def _check_size(self, job: Job) -> None:
        if len(as_tag(self._spec(job))) > MAX_TEXT_LENGTH - _ROOM_FOR_RESTARTS:
            raise InputError(
                f"the resources and selector of job {job.name} are longer than the limit of "
                f"{MAX_TEXT_LENGTH - _ROOM_FOR_RESTARTS:,} characters"
            )


def queue_per_user(users: list[str]) -> LoadedConfig:
    names = sorted({user_queue(user) for user in users} - {"root"})[:_MOST_QUEUES_LISTED]
    queues = "".join(f"          - name: {json.dumps(name)}\n" for name in names)
    return load_config(_DEFAULT_CONFIG + queues)
