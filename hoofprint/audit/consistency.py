"""Consistent: every event is legal, totals match a recount, and snapshots equal the replay."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from hoofprint.audit.snapshots import (
    StoredSnapshots,
    data_digest,
    differing_projections,
    is_same_state,
)
from hoofprint.audit.splitting import Stretch
from hoofprint.audit.verdicts import HOLDS, Verdict
from hoofprint.domain.events import Event
from hoofprint.engine.replay import replay, size_of
from hoofprint.eventstore import EventStore
from hoofprint.projections.invariants import Inspector, check_state, check_totals
from hoofprint.projections.state import State

_FEWEST_BETWEEN_RECOUNTS = 2000
_EVENTS_PER_RECORD = 8  # a recount costs about as much for each record as a replay for each event
_PROBES = 8  # recounts in each round of the search for the first bad event


class Consistency:
    def __init__(self, store: EventStore, start: State, stretch: Stretch) -> None:
        self.verdict = HOLDS
        self.snapshots: dict[int, str] = {}  # the digest of each that equals the replay
        self._store, self._stretch = store, stretch
        self._stored = StoredSnapshots(store, stretch.upto)
        self._inspector = Inspector(start)
        self._counted = start  # at the last recount
        self._next_recount = _recount_after(start)
        before_repeat = [stretch.repeat - 1] if stretch.repeat else []
        self._stops = sorted({*stretch.snapshots, *stretch.cuts, *before_repeat, stretch.upto})

    @property
    def state(self) -> State:
        return self._inspector.state

    @property
    def is_settled(self) -> bool:
        return self._inspector.state is self._inspector.settled

    def take(self, events: Sequence[Event]) -> None:
        while events and self.verdict is HOLDS:
            count = self._next_stop(events) - self.state.seq
            self._follow(events[:count])
            events = events[count:]

    def _next_stop(self, events: Sequence[Event]) -> int:
        """The first event after which the whole state may have to be checked."""
        seq = self.state.seq
        stop = self._stops[bisect_right(self._stops, seq)]
        overdue = events[max(0, self._next_recount - seq - 1) : stop - seq]
        return next((event.seq for event in overdue if event.last), stop)

    def _follow(self, run: Sequence[Event]) -> None:
        problem: str | None = "an earlier command has the same id"
        if run[0].seq != self._stretch.repeat:
            try:
                problem = self._inspector.follow(run)
            except Exception as error:  # a forger may write what no check foresees
                problem = f"it cannot be replayed ({error!r:.80})"
        seq = self.state.seq
        if problem:
            bad = run[seq + 1 - run[0].seq]
            self.fail(Verdict(bad.seq, f"{bad.type}: {problem}"))
            return
        if self.is_settled and (seq >= self._next_recount or seq in self._stretch.cuts):
            self._recount()
        if seq in self._stretch.snapshots:
            self._compare_snapshot(self.state)

    def fail(self, verdict: Verdict) -> None:
        """An earlier event may have made a total wrong since the last recount."""
        self.finish()
        if self.verdict is HOLDS:
            self.verdict = verdict

    def finish(self) -> None:
        if self.verdict is HOLDS:
            self._recount()

    def _recount(self) -> None:
        legal, settled = self._inspector.state, self._inspector.settled
        if check_state(settled) or (legal is not settled and check_totals(legal)):
            unsettled = not check_totals(legal)
            self.verdict = self._first_bad(check_state if unsettled else check_totals)
        self._counted = settled
        self._next_recount = _recount_after(settled)

    def _first_bad(self, check: Callable[[State], list[str]]) -> Verdict:
        """Replay from the last recount, with ever closer ones."""
        whole_batches = check is check_state
        good, bad = self._counted, self._inspector.settled if whole_batches else self.state
        stride = bad.seq - good.seq
        while stride > 1:
            stride = max(1, min(stride, bad.seq - good.seq) // _PROBES)
            for event, state in replay(self._store.events(good.seq, bad.seq - 1), good):
                if state.seq - good.seq >= stride and (event.last or not whole_batches):
                    if check(state):
                        bad = state
                        break
                    good = state
        return Verdict(bad.seq, "after it, " + "; ".join(check(bad)[:3]))

    def _compare_snapshot(self, state: State) -> None:
        if (found := self._stored.at(state.seq)) is None:
            return
        stored, data = found
        if is_same_state(stored, state):
            self.snapshots[state.seq] = data_digest(data)
        else:
            where = ", ".join(differing_projections(stored, state)) or "time or configuration"
            problem = f"its snapshot differs from the replay in {where}; `rebuild` remakes it"
            self.fail(Verdict(state.seq, problem))


def _recount_after(state: State) -> int:
    return state.seq + max(_FEWEST_BETWEEN_RECOUNTS, _EVENTS_PER_RECORD * size_of(state))
