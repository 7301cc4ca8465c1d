"""A batch in the making. Each event is folded as it is written, so decisions see its effect."""

from collections.abc import Hashable
from typing import Any, TypeVar

from hoofprint.domain.codec import assemble, blank
from hoofprint.domain.commands import Command
from hoofprint.domain.events import AppEvent, AskEvent, Event, PartitionEvent
from hoofprint.projections.state import Cluster, State, evolve, evolve_cluster
from hoofprint.projections.workload import App, Ask, Series

E = TypeVar("E", bound=Event)
P = TypeVar("P", bound=PartitionEvent)
A = TypeVar("A", bound=AppEvent)
K = TypeVar("K", bound=AskEvent)


class Rejection(Exception):
    """A command makes no sense in this state. Raise it before writing any event."""


class Batch:
    def __init__(self, state: State, now: int, *, actor: str | None) -> None:
        """`actor` is for commands that name none. A batch without one fires deadlines."""
        self.now = now
        self.actor = actor
        self.seq = state.seq
        self.events: list[Event] = []
        self.transactions: dict[str, PartitionTransaction] = {}
        self._adopt(state)

    def signature(self, command: Command) -> dict[str, Any]:
        """What makes an event the record of this command."""
        return {"actor": command.actor or self.actor, "id": command.id, "cause": None}

    def append(self, kind: type[E], values: dict[str, Any]) -> E:
        self.seq = values["seq"] = self.seq + 1
        values["at"] = self.now
        event = assemble(kind, values)
        self.events.append(event)
        return event

    def write(self, kind: type[E], fields: dict[str, Any]) -> E:
        """Write an event that changes no state."""
        return self.append(kind, blank(kind) | fields)

    def emit(self, kind: type[E], /, **fields: Any) -> E:
        """Write an event that changes which partitions there are."""
        before = self.state()
        event = self.write(kind, fields)
        self._adopt(evolve(before, event))
        return event

    def state(self) -> State:
        clusters = {name: txn.cluster for name, txn in self.transactions.items()}
        return State(self.seq, self.now, clusters, self._configuration)

    def close(self) -> list[Event]:
        self.transactions = {}  # they point back here, and a cycle would keep the batch in memory
        if self.events:
            last = self.events[-1]
            self.events[-1] = assemble(type(last), vars(last) | {"last": True})
        return self.events

    def _adopt(self, state: State) -> None:
        self._configuration = state.configuration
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
        self.cluster = cluster
        self.cause: int | None = None  # of the events that follow, unless they name their own
        self.unseen: list[PartitionEvent] = []  # by the agenda
        self.vacated: set[str] = set()  # queues that may be empty now
        self.repeated: set[Hashable] = set()  # series that have had their try in this batch
        self.hopeless: set[Hashable] = set()  # kinds of ask that have just failed to preempt
        self.hopeless_until = 0  # the last event; any further one may give them hope

    def emit(self, kind: type[P], /, **fields: Any) -> P:
        return self._apply(kind, blank(kind), fields)

    def emit_app(self, kind: type[A], app: App, /, **fields: Any) -> A:
        return self._apply(kind, _about(kind, app), fields)

    def emit_ask(self, kind: type[K], ask: Ask, /, **fields: Any) -> K:
        values = _about(kind, self.cluster.workload.apps[ask.app])
        values["key"] = ask.key
        values["resources"] = ask.resources
        values["placeholder"] = ask.placeholder
        return self._apply(kind, values, fields)

    def is_due(self, series: Series, owner: Hashable) -> bool:
        """Whether the series repeats right now. Repeats fire before the commands of an instant."""
        return (
            self.batch.actor is None
            and self.now > series.since
            and (self.now - series.since) % series.period == 0
            and owner not in self.repeated
        )

    def _apply(self, kind: type[P], values: dict[str, Any], fields: dict[str, Any]) -> P:
        values["partition"] = self.name
        values["cause"] = self.cause
        values.update(fields)
        event = self.batch.append(kind, values)
        self.cluster = evolve_cluster(self.cluster, event)
        self.unseen.append(event)
        return event


def _about(kind: type[AppEvent], app: App) -> dict[str, Any]:
    values = blank(kind)
    values["app"] = app.name
    values["queue"] = app.queue
    values["user"] = app.user
    values["group"] = app.group
    return values
