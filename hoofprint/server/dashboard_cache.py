"""The dashboards' history at any event, from checkpoints that a reading process keeps."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from hoofprint.eventstore import EventStore, Row
from hoofprint.server.dashboard_history import DashboardHistory, read_on

_FIRST_SPACING = 5000  # events between checkpoints
_MOST_CHECKPOINTS = 64
_RECENT = 8
_MOST_FOR_FIRST_SCRAPE = 20_000  # events


class DashboardHistoryCache:
    """Reads the log once, then only what is new. Use it from one thread at a time."""

    def __init__(self, store: EventStore) -> None:
        self._store = store
        self._background: Future[DashboardHistory] | None = None
        self._clear()

    def at(self, seq: int) -> DashboardHistory:
        if background := self._background:
            self._background = None
            background.result()
        self._clear_if_rewound()
        return self._read_to(seq)

    def if_ready(self, seq: int) -> DashboardHistory | None:
        """None while a long log is read for the first time, which happens in the background."""
        if not self._background:
            self._clear_if_rewound()
            if not self._furthest and seq > _MOST_FOR_FIRST_SCRAPE:
                thread = ThreadPoolExecutor(1)
                self._background = thread.submit(self._read_to, seq)
                thread.shutdown(wait=False)
        return None if self._background and not self._background.done() else self.at(seq)

    def _clear(self) -> None:
        self._spacing = _FIRST_SPACING
        self._checkpoints = [DashboardHistory(0, {}, {}, ())]
        self._recent: deque[DashboardHistory] = deque(maxlen=_RECENT)
        self._furthest: Row | None = None

    def _clear_if_rewound(self) -> None:
        """After a failover, the log may have other events under the same numbers."""
        if self._furthest and self._store.row(self._furthest.seq) != self._furthest:
            self._clear()

    def _read_to(self, seq: int) -> DashboardHistory:
        if not self._furthest or seq > self._furthest.seq:
            self._furthest = self._store.row(seq)
        while (due := self._checkpoints[-1].seq + self._spacing) <= seq:
            self._checkpoints.append(read_on(self._store, self._nearest(due), due))
            if len(self._checkpoints) > _MOST_CHECKPOINTS:
                del self._checkpoints[1::2]
                self._spacing *= 2
        history = self._nearest(seq)
        if history.seq < seq:
            history = read_on(self._store, history, seq)
            self._recent.append(history)
        return history

    def _nearest(self, seq: int) -> DashboardHistory:
        earlier = (known for known in (*self._checkpoints, *self._recent) if known.seq <= seq)
        return max(earlier, key=lambda known: known.seq)
