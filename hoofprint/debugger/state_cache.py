"""The state at any event, cheap near the one that was asked for last."""

from collections import deque

from hoofprint.engine.replay import nearest_snapshot, replay
from hoofprint.eventstore import EventStore
from hoofprint.projections.state import INITIAL, State

_STRIDE = 500
_LANDMARKS = 100
_WORTH_A_SNAPSHOT = 5 * _STRIDE


class StateCache:
    """States share most of their memory, so it keeps the latest ones, and every 500th before."""

    def __init__(self, store: EventStore) -> None:
        self._store = store
        self._recent = deque([INITIAL], maxlen=_STRIDE + 1)  # consecutive
        self._landmarks = deque([INITIAL], maxlen=_LANDMARKS)  # oldest first

    def state(self, seq: int) -> State:
        if not self._recent[0].seq <= seq <= self._recent[-1].seq:
            self._wind(seq)
        return self._recent[seq - self._recent[0].seq]

    def _wind(self, seq: int) -> None:
        kept = (state for state in (*self._landmarks, self._recent[-1]) if state.seq <= seq)
        nearest = max(kept, key=lambda state: state.seq, default=None)
        start = nearest or INITIAL
        if seq - start.seq > _WORTH_A_SNAPSHOT:
            start = nearest_snapshot(self._store, seq, start)
        if start is not nearest:  # the old landmarks would share no memory with it
            self._landmarks = deque([start], maxlen=_LANDMARKS)
        if start is not self._recent[-1]:
            self._recent = deque([start], maxlen=_STRIDE + 1)
        for _, state in replay(self._store.events(start.seq, seq), start):
            self._recent.append(state)
            if state.seq >= self._landmarks[-1].seq + _STRIDE:
                self._landmarks.append(state)
