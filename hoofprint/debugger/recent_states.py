"""The state at any event, cheap near the one that was asked for last."""

from collections import deque

from hoofprint.domain.errors import InputError
from hoofprint.engine.replay import nearest_snapshot, replay
from hoofprint.eventstore import EventStore
from hoofprint.eventstore.chain import Row
from hoofprint.projections.state import INITIAL, State

_STRIDE = 500
_CHECKPOINTS = 100
_WORTH_A_SNAPSHOT = 5 * _STRIDE


class RecentStates:
    """States share most of their memory, so it keeps the latest ones, and every 500th before."""

    def __init__(self, store: EventStore) -> None:
        self._store = store
        self._forget()

    def _forget(self) -> None:
        self._furthest: Row | None = None  # the last event that any kept state includes
        self._recent = deque([INITIAL], maxlen=_STRIDE + 1)  # consecutive
        self._checkpoints = deque([INITIAL], maxlen=_CHECKPOINTS)  # oldest first

    def state(self, seq: int) -> State:
        # A restore or a failover can rewind a log, which may then grow with other events.
        if self._furthest and self._store.row(self._furthest.seq) != self._furthest:
            self._forget()
        if not self._recent[0].seq <= seq <= self._recent[-1].seq:
            self._replay_to(seq)
        return self._recent[seq - self._recent[0].seq]

    def _replay_to(self, seq: int) -> None:
        if seq > (self._furthest.seq if self._furthest else 0):
            if (row := self._store.row(seq)) is None:
                raise InputError(f"the log was rewound, and has no event {seq} now; try goto end")
            self._furthest = row
        kept = (state for state in (*self._checkpoints, self._recent[-1]) if state.seq <= seq)
        nearest = max(kept, key=lambda state: state.seq, default=None)
        start = nearest or INITIAL
        if seq - start.seq > _WORTH_A_SNAPSHOT:
            start = nearest_snapshot(self._store, seq, start)
        if start is not nearest:  # the old checkpoints would share no memory with it
            self._checkpoints = deque([start], maxlen=_CHECKPOINTS)
        if start is not self._recent[-1]:
            self._recent = deque([start], maxlen=_STRIDE + 1)
        for _, state in replay(self._store.events(start.seq, seq), start):
            self._recent.append(state)
            if state.seq >= self._checkpoints[-1].seq + _STRIDE:
                self._checkpoints.append(state)
