"""A batch in the making. Each event is folded as it is written, so decisions see its effect.

Build an event from one of the headers here and its own fields, so that mypy checks them all:
`txn.emit(NodeReserved(**txn.about_ask(ask), node=name))`.
"""

from collections.abc import Hashable
from functools import cached_property
from typing import Generic, TypedDict, TypeVar

from msgspec.structs import replace

from hoofprint.domain.commands import Command
from hoofprint.domain.events import RULES_VERSION, Event, PartitionEvent
from hoofprint.domain.resources import Resources
from hoofprint.projections.state import Cluster, State, evolve, evolve_cluster
from hoofprint.projections.workload import App, Ask, Series

T = TypeVar("T")


class Rejection(Exception):
    """A command makes no sense in this state. Raise it before writing any event."""


class Header(TypedDict):
    seq: int
    at: int
    cause: int | None
    rules: int


class RecordHeader(Header):
    actor: str
    id: str | None


class PartitionHeader(Header):
    partition: str


class PartitionRecordHeader(RecordHeader, PartitionHeader): ...


class AppFields(TypedDict):
    app: str
    queue: str
    user: str
    group: str | None


class AppHeader(PartitionHeader, AppFields): ...


class AskHeader(AppHeader):
    key: str
    resources: Resources
    placeholder: bool


def app_fields(app: App) -> AppFields:
    return {"app": app.name, "queue": app.queue, "user": app.user, "group": app.group}


class Memo(Generic[T]):
    """Findings that spare repeated work. A new event drops them, unless `holds_until` follows."""

    def __init__(self) -> None:
        self._found: dict[Hashable, T] = {}
        self._seq = 0

    def as_of(self, seq: int) -> dict[Hashable, T]:
        if seq != self._seq:
            self._found, self._seq = {}, seq
        return self._found

    def holds_until(self, seq: int) -> None:
        self._seq = seq


class Batch:
    def __init__(
        self, state: State, now: int, *, actor: str | None, rules: int = RULES_VERSION
    ) -> None:
        """`actor` is for commands that name none. A batch without one fires deadlines."""
        self.now = now
        self.actor = actor
        self.rules = rules
        self.seq = state.seq
        self.events: list[Event] = []
        self.transactions: dict[str, PartitionTransaction] = {}
        self._adopt(state)

    def header(self, cause: int | None) -> Header:
        return {"seq": self.seq + 1, "at": self.now, "cause": cause, "rules": self.rules}

    def record(self, command: Command) -> RecordHeader:
        """For the first event of a command."""
        return {**self.header(None), "actor": command.actor or self.actor or "", "id": command.id}

    def emit(self, event: Event) -> int:
        """Write an event that is not about the inside of one partition. Gives its `seq`."""
        after = evolve(self.state(), event)
        self.seq = event.seq
        self.events.append(event)
        self._adopt(after)
        return event.seq

    def state(self) -> State:
        clusters = {name: txn.cluster for name, txn in self.transactions.items()}
        return State(self.seq, self.now, clusters, self._configuration, self.rules, self.origin)

    def close(self) -> list[Event]:
        self.transactions = {}  # they point back here, and a cycle would keep the batch in memory
        if self.events:
            self.events[-1] = replace(self.events[-1], last=True)
        return self.events

    def _adopt(self, state: State) -> None:
        self._configuration, self.origin = state.configuration, state.origin
        known, self.transactions = self.transactions, {}
        for name, cluster in state.partitions.items():
            self.transactions[name] = known.get(name) or PartitionTransaction(self, name, cluster)
            self.transactions[name].cluster = cluster


class PartitionTransaction:
    """One partition's part of a batch."""

    def __init__(self, batch: Batch, name: str, cluster: Cluster) -> None:
        self.batch = batch
        self.name = name
        self.now = batch.now
        self.rules = batch.rules
        self.cluster = cluster
        self.cause: int | None = None  # of the events that follow, unless they name their own
        self.unseen: list[PartitionEvent] = []  # by the scheduler's cache
        self.vacated: set[str] = set()  # queues that may be empty now
        self.repeated: set[Hashable] = set()  # series that have had their try in this batch

    @cached_property
    def hopeless(self) -> Memo[bool]:
        """Kinds of ask that have just failed to preempt."""
        return Memo()

    @cached_property
    def reach(self) -> Memo[list[Resources] | None]:
        """The most room that such asks could make on each node, whatever their size."""
        return Memo()

    @cached_property
    def must_move(self) -> Memo[bool]:
        """Kinds of real ask that suit the node of none of their placeholders."""
        return Memo()

    @property
    def observes(self) -> bool:
        return self.batch.origin.mode == "observe"

    def emit(self, event: PartitionEvent) -> int:
        """Write and fold the event. Gives its `seq`."""
        batch = self.batch
        batch.seq = event.seq
        batch.events.append(event)
        self.cluster = evolve_cluster(self.cluster, event)
        self.unseen.append(event)
        return event.seq

    def header(self, cause: int | None = None) -> PartitionHeader:
        return {**self.batch.header(cause or self.cause), "partition": self.name}

    def record(self, command: Command) -> PartitionRecordHeader:
        """For the first event of a command."""
        return {
            "seq": self.batch.seq + 1,
            "at": self.now,
            "cause": None,
            "rules": self.rules,
            "partition": self.name,
            "actor": command.actor or self.batch.actor or "",
            "id": command.id,
        }

    def about_app(self, app: App, cause: int | None = None) -> AppHeader:
        return {
            "seq": self.batch.seq + 1,
            "at": self.now,
            "cause": cause or self.cause,
            "rules": self.rules,
            "partition": self.name,
            **app_fields(app),
        }

    def about_ask(self, ask: Ask, cause: int | None = None) -> AskHeader:
        app = self.cluster.workload.apps[ask.app]
        return {  # spelled out, because most events are made here
            "seq": self.batch.seq + 1,
            "at": self.now,
            "cause": cause or self.cause,
            "rules": self.rules,
            "partition": self.name,
            "app": app.name,
            "queue": app.queue,
            "user": app.user,
            "group": app.group,
            "key": ask.key,
            "resources": ask.resources,
            "placeholder": ask.placeholder,
        }

    def is_due(self, series: Series, owner: Hashable) -> bool:
        """Whether the series repeats right now. Repeats fire before the commands of an instant."""
        return (
            self.batch.actor is None
            and self.now > series.since
            and (self.now - series.since) % series.period == 0
            and owner not in self.repeated
        )
