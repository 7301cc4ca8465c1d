"""The commands that take one job from one phase to the next."""

from collections.abc import Iterator
from itertools import chain, count
from typing import Any

from hoofprint.domain import commands as cmd
from hoofprint.domain.commands import C, Command, trusted_command
from hoofprint.recorder.nodes import shares_of
from hoofprint.recorder.open_jobs import IDENTITY_TAG, LoggedJob
from hoofprint.simulator.naming import legal_groups, legal_queues, legal_users
from hoofprint.traces.history import Entry, History
from hoofprint.traces.model import Run


def end_id(entry: Entry) -> str:
    """The `id` of a job's last command. A row with other times is not taken for the same run."""
    return f"{entry.identity}+{entry.run.last_seen - entry.run.job.submit}"


class JobCommands:
    def __init__(self, history: History, partition: str, taken: set[str]) -> None:
        self.names = {
            "user": legal_users(history.users),
            "group": legal_groups(history.groups),
            "queue": legal_queues(history.queues),
        }
        self._partition, self._taken = partition, taken
        self._has_nodes = history.reading.names_nodes

    def command(self, kind: type[C], at: int, **fields: Any) -> C:
        return trusted_command(kind, at=at, partition=self._partition, **fields)

    def submit(self, logged: LoggedJob, entry: Entry, at: int, id_is_free: bool) -> Command:
        job, account = entry.run.job, entry.run.account
        names = chain([job.name], (f"{job.name}#{n}" for n in count(2)))
        logged.app = next(name for name in names if name not in self._taken)
        self._taken.add(logged.app)
        user = self.names["user"][job.user]
        groups = dict.fromkeys(self.names["group"][g] for g in (job.group, account) if g)
        queue = self.names["queue"][job.queue] if job.queue else None
        tags = {
            "account": account,
            IDENTITY_TAG: None if id_is_free and at == job.submit else entry.identity,
            "namespace": queue or user,
        }
        return self.command(
            cmd.AddApp,
            at,
            id=entry.identity if id_is_free else None,
            app=logged.app,
            user=user,
            groups=tuple(groups),
            queue=queue,
            tags={name: value for name, value in tags.items() if value},
        )

    def wait(self, logged: LoggedJob, run: Run, at: int) -> Iterator[Command]:
        if logged.keys:
            yield self.command(cmd.Release, at, app=logged.app)
        logged.phase = "waiting"
        yield from self._asks(logged, run, at)

    def start(self, logged: LoggedJob, run: Run, at: int) -> Iterator[Command]:
        """A job that waited in an earlier export had no nodes then, and may have other asks."""
        before = logged.keys
        logged.phase, logged.started = "running", True
        yield from self._asks(logged, run, at)
        for key in before[len(logged.keys) :]:
            yield self.command(cmd.Release, at, app=logged.app, key=key)

    def end(self, logged: LoggedJob, entry: Entry | None, at: int) -> Iterator[Command]:
        """Removing the application frees its name, and leaves no timer to move the log's time."""
        yield self.command(cmd.Release, at, app=logged.app, result=entry and entry.run.result)
        yield self.command(cmd.RemoveApp, at, app=logged.app, id=entry and end_id(entry))
        logged.phase = "ended"
        self._taken.remove(logged.app)

    def _asks(self, logged: LoggedJob, run: Run, at: int) -> Iterator[Command]:
        job, shares = run.job, shares_of(run)
        logged.keys = [f"{logged.app}/{number}" for number in range(1, len(shares) + 1)]
        for key, (node, share) in zip(logged.keys, shares, strict=True):
            yield self.command(
                cmd.AddAsk,
                at,
                app=logged.app,
                key=key,
                resources=share,
                node=node if logged.phase == "running" else None,
                priority=job.priority,
                node_selector=job.node_selector if self._has_nodes else None,
                expected_s=job.time_limit,
                held_s=max(job.arrival - at, 0) or None,
            )
