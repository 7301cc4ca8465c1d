"""How each recorded ask ended, which must be known before it is replayed."""

from typing import Any

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import RETIRED
from hoofprint.simulator.asks import Ending
from hoofprint.simulator.manager import ACTOR


class Endings:
    """Simulated jobs need none: their tag says how long they run."""

    TYPES = (
        *("ask_added", "ask_allocated", "swap_completed", "allocation_released", "ask_withdrawn"),
        *("victim_marked", "release_demanded", "swap_started", "app_state_changed", "app_removed"),
    )

    def __init__(self) -> None:
        self.by_seq: dict[int, Ending] = {}  # of the ask's arrival
        self.never_ran = 0  # real asks, as are the next
        self.preempted = 0
        self._open: dict[str, Ending] = {}
        self._started: dict[str, int] = {}
        self._stopped: dict[str, int] = {}
        self._cut_short: dict[
            str, list[tuple[Ending, int]]
        ] = {}  # and their starts, by application

    @property
    def unended(self) -> int:
        return len(self._open)

    def open(self, key: str, seq: int, started: int | None = None) -> None:
        self.by_seq[seq] = self._open[key] = Ending()
        if started is not None:
            self._started[key] = started

    def stop(self, key: str, at: int, *, preempted: bool) -> None:
        if ending := self._open.get(key):
            ending.was_stopped, ending.was_preempted, self._stopped[key] = True, preempted, at
            self.preempted += preempted

    def read(self, event: Any) -> None:
        kind = type(event)
        if kind is ev.AskAdded and event.actor != ACTOR:
            self.open(event.key, event.seq)
        elif kind is ev.SwapStarted:
            self.stop(event.placeholder_key, event.at, preempted=False)
        elif kind is ev.VictimMarked or kind is ev.ReleaseDemanded:
            self.stop(event.key, event.at, preempted=kind is ev.VictimMarked)
        elif kind is ev.AskAllocated or kind is ev.SwapCompleted:
            if event.key in self._open:
                self._started[event.key] = event.at
        elif kind is ev.AllocationReleased and (ending := self._open.pop(event.key, None)):
            started = self._started.pop(event.key)
            if ending.was_stopped:
                ending.grace = event.at - self._stopped.pop(event.key)
            if not ending.was_stopped:
                ending.run_time = event.at - started
            elif not event.placeholder:
                self._cut_short.setdefault(event.app, []).append((ending, started))
        elif kind is ev.AppRemoved or (kind is ev.AppStateChanged and event.state in RETIRED):
            for victim, started in self._cut_short.pop(event.app, ()):
                victim.run_time = event.at - started
        elif kind is ev.AskWithdrawn and (ending := self._open.pop(event.key, None)):
            self.never_ran += not event.placeholder
            timed_out = event.announce
            ending.withdrawn = None if event.placeholder and timed_out else event.at
