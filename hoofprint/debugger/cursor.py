"""Where the debugger stands, and its moves. A move that is interrupted leaves it where it was."""

import re
from itertools import islice

from hoofprint.debugger.recent_states import RecentStates
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import Event
from hoofprint.eventstore import EventStore
from hoofprint.output.zones import local
from hoofprint.projections.state import EMPTY_CLUSTER, Cluster, State
from hoofprint.query.moments import Moment, batch_ends, find_moment, read_span, time_of
from hoofprint.query.names import check_partition, find_partition

_COUNT = re.compile(r"\d{1,18}", re.ASCII)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d.*", re.ASCII)


class Cursor:
    def __init__(self, store: EventStore, at: str | None, partition: str | None) -> None:
        self.store = store
        self.states = RecentStates(store)
        self.moment = self.previous = self._settle(find_moment(store, at))
        if partition is None:
            known = self.state if self.state.partitions else self.states.state(store.head().seq)
            partition = find_partition(known, None)[0]
        elif partition not in self.state.partitions:
            check_partition(store, partition)
        self.partition = partition

    @property
    def state(self) -> State:
        return self.states.state(self.moment.seq)

    @property
    def cluster(self) -> Cluster:
        return self.state.partitions.get(self.partition, EMPTY_CLUSTER)

    @property
    def event(self) -> Event | None:
        """The one just applied; None before the first."""
        seq = self.moment.seq
        return next(self.store.events(seq - 1, seq)) if seq else None

    def locate(self, text: str) -> Moment:
        """As `--at` reads it; also `start`, `end`, and a time of the cursor's day."""
        if text.lower() in ("start", "end"):
            return find_moment(self.store, "0" if text.lower() == "start" else None)
        if _TIME_OF_DAY.fullmatch(text):
            hour, _, rest = text.partition(":")
            text = f"{local(self._now()):%Y-%m-%d}T{hour:0>2}:{rest}"
        return find_moment(self.store, text)

    def go(self, moment: Moment) -> None:
        self.previous, self.moment = self.moment, self._settle(moment)

    def go_to_event(self, seq: int) -> None:
        self.go(Moment(max(0, min(seq, self.store.head().seq)), 0))

    def step(self, distance: str, direction: int) -> None:
        """By a number of events, or by a span of time such as `5m`."""
        if (span := read_span(distance)) is None:
            self.go_to_event(
                self.moment.seq + direction * _count(distance, ", or a span such as 5m")
            )
        elif span:
            instant = self._now() + direction * span
            self.go(Moment(self.store.seq_at(instant), instant))

    def step_batches(self, distance: str, direction: int) -> None:
        """To the end of a later or an earlier batch."""
        wanted, seq = _count(distance), self.moment.seq
        if direction > 0:
            ends, edge = batch_ends(self.store, seq, None), self.store.head().seq
        else:
            ends, edge = batch_ends(self.store, 0, seq - 1, reverse=True), 0
        self.go_to_event(next(islice(ends, wanted - 1, None), edge) if wanted else seq)

    def _settle(self, moment: Moment) -> Moment:
        state = self.states.state(moment.seq)
        return Moment(state.seq, time_of(self.store, moment, state) if state.seq else 0)

    def _now(self) -> int:
        """Before the first event, time starts at that event."""
        first = None if self.moment.seq else self.store.row(1)
        return first.at if first else self.moment.at


def _count(text: str, alternative: str = "") -> int:
    if text and not _COUNT.fullmatch(text):
        raise InputError(f"expected a number{alternative}, but found '{text:.60}'")
    return int(text or 1)
