"""Follows a log, and checks all that can be checked for the cost of what each event changes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from hoofprint.domain import events as ev
from hoofprint.domain.settings import lineage
from hoofprint.projections.invariants.causes import CAUSES, OUTCOMES
from hoofprint.projections.invariants.legality import check_event
from hoofprint.projections.invariants.settled import unsettled
from hoofprint.projections.queues import Queues
from hoofprint.projections.state import INITIAL, State, evolve


@dataclass(frozen=True, slots=True)
class _Traits:
    """What follows from an event's class, so that it is worked out only once."""

    is_command: bool
    outcomes: tuple[type[ev.Event], ...]
    is_called_for: Callable[[Any, ev.Event | None], bool] | None
    names_partition: bool
    names_queue: bool
    names_app: bool
    names_node: bool
    names_ask: bool


class _TraitsByKind(dict[type[ev.Event], _Traits]):
    def __missing__(self, kind: type[ev.Event]) -> _Traits:
        self[kind] = traits = _Traits(
            is_command=issubclass(kind, ev.CommandRecord),
            outcomes=OUTCOMES.get(kind, ()),
            is_called_for=CAUSES.get(kind),
            names_partition=issubclass(kind, ev.PartitionEvent),
            names_queue="queue" in kind.__struct_fields__,
            names_app=issubclass(kind, ev.AppEvent | ev.AppSubmitted | ev.AppRejected),
            names_node="node" in kind.__struct_fields__,
            names_ask=issubclass(kind, ev.AskEvent),
        )
        return traits


_TRAITS = _TraitsByKind()


class _Touched:
    """The names of the records that a batch has changed in one partition."""

    __slots__ = ("apps", "asks", "nodes", "queues")

    def __init__(self) -> None:
        self.apps: set[str] = set()
        self.asks: set[str] = set()
        self.nodes: set[str] = set()
        self.queues: set[str] = set()


class Inspector:
    """`state` must be that at the end of a batch. After a problem, give it no more events."""

    def __init__(self, state: State = INITIAL) -> None:
        self.state = self.settled = state  # after the last good event, and batch
        self._previous: ev.Event | None = None  # these two are of the open batch
        self._command: ev.Event | None = None
        self._awaited: tuple[type[ev.Event], ...] = ()
        self._partitions = set(state.partitions)  # those that the configuration names
        self._unmarked: Queues | None = None  # before the first victim of a preemption
        self._touched: dict[str, _Touched] = defaultdict(_Touched)

    def inspect(self, event: ev.Event) -> str | None:
        """Fold the event into `state`, or say why it is illegal or leaves its batch unsettled."""
        return self.follow([event])

    def follow(self, events: Iterable[ev.Event]) -> str | None:
        """As `inspect` for each, up to the first problem."""
        state = self.state
        for event in events:
            traits = _TRAITS[type(event)]
            if problem := check_event(state, event):
                return problem
            if state is not self.settled and (event.at != state.at or event.rules != state.rules):
                return "its time or rules version is not that of its batch"
            if problem := self._out_of_place(event, traits):
                return problem
            state = evolve(state, event)
            if traits.names_partition:
                self._note(event, traits)
            elif type(event) is ev.Configured:
                self._note_configuration(event, state)
            if event.last:
                if problem := self._unanswered() if self._awaited else self._unsettled(state):
                    return f"at the end of its batch, {problem}"
                self.settled, self._previous, self._command = state, None, None
                self._touched.clear()
            else:
                self._previous = event
            self.state = state
        return None

    def _out_of_place(self, event: ev.Event, traits: _Traits) -> str | None:
        if traits.is_command:
            if self._awaited:
                return self._unanswered()
            self._command, self._awaited = event, traits.outcomes
            return None
        if traits.is_called_for and not traits.is_called_for(event, self._command):
            return "no command calls for it"
        if type(event) in self._awaited:
            self._awaited = ()
        elif type(event) is ev.PlaceholderTimerFired:
            self._command = event
        elif type(event) is ev.SwapCompleted:
            return _not_after_its_release(event, self._previous)
        elif type(event) is ev.VictimMarked:
            return self._false_evidence(event)
        return None

    def _unanswered(self) -> str:
        assert self._command
        return f"the command of event {self._command.seq} has no outcome"

    def _false_evidence(self, event: ev.VictimMarked) -> str | None:
        previous, queues = self._previous, self._unmarked
        if not (queues and type(previous) is ev.VictimMarked and previous.cause == event.cause):
            queues = self._unmarked = self.state.partitions[event.partition].queues
        for said in (event.claimant, event.donor):
            queue = queues[said.queue]
            known = queue.allocated, queue.preempting, queue.settings.guaranteed, queue.max
            if (said.allocated, said.preempting, said.guaranteed, said.max) != known:
                return f"its figures for queue {queue.path} are not those of the queue"
        return None

    def _note_configuration(self, event: ev.Configured, after: State) -> None:
        self._partitions = set(event.partitions)
        for name, cluster in after.partitions.items():
            self._touched[name].queues.update(cluster.queues)

    def _note(self, event: Any, traits: _Traits) -> None:
        """`state` is still the one before the event."""
        partition = event.partition
        touched = self._touched[partition]
        if traits.names_queue and (queue := event.queue) and queue not in touched.queues:
            touched.queues.update(lineage(queue))
        if traits.names_app:
            touched.apps.add(event.app)
        if traits.names_node and (node := event.node):
            touched.nodes.add(node)
        if traits.names_ask:
            touched.asks.add(key := event.key)
            if ask := self.state.partitions[partition].workload.asks.get(key):
                if ask.partner is not None:
                    touched.asks.add(ask.partner)
                if ask.reservation:
                    touched.nodes.add(ask.reservation.node)

    def _unsettled(self, state: State) -> str | None:
        problems: list[str] = []
        for name, touched in self._touched.items():
            if cluster := state.partitions.get(name):
                if name not in self._partitions:
                    problems.append(f"partition {name} is not configured, but was not removed")
                problems += unsettled(
                    cluster, touched.apps, touched.asks, touched.nodes, touched.queues
                )
        return min(problems) if problems else None


def _not_after_its_release(event: ev.SwapCompleted, previous: ev.Event | None) -> str | None:
    if type(previous) is not ev.AllocationReleased or previous.key != event.placeholder_key:
        return f"it does not follow the release of placeholder {event.placeholder_key}"
    if (previous.node, previous.group) != (event.placeholder_node, event.group):
        return f"it misnames the node or group of placeholder {event.placeholder_key}"
    return None
