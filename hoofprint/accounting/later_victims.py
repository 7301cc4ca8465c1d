"""Which of the allocations that outlive a period are preempted afterwards.

The log after the period may be of any length, so it is crossed from snapshot to snapshot. Events
are read only between two that show both the end of such an allocation and a preemption.
"""

from typing import Any

from hoofprint.domain import events as ev
from hoofprint.engine.replay import nearest_snapshot
from hoofprint.projections.state import EMPTY_CLUSTER, State
from hoofprint.query.scope import Scope

_TYPES = ("victim_marked", "victim_spared", "allocation_released")


def later_victims(scope: Scope, running: dict[str, bool]) -> set[str]:
    """`running` says of each key whether it is a victim at the period's end."""
    if not running:
        return set()
    search = _Search(scope, running)
    latest = scope.before
    if scope.horizon > scope.period.upto:
        latest = nearest_snapshot(scope.store, scope.horizon, latest)
    search.cross(scope.before, latest)
    search.read(max(latest.seq, scope.period.upto), scope.horizon)
    return search.victims | {key for key, victim in search.running.items() if victim}


class _Search:
    def __init__(self, scope: Scope, running: dict[str, bool]) -> None:
        self._scope = scope
        self.running = dict(running)
        self.victims: set[str] = set()  # of those that have ended

    def cross(self, earlier: State, later: State) -> None:
        scope, period = self._scope, self._scope.period
        after = max(earlier.seq, period.upto)
        if not self.running or later.seq <= after:
            return
        first, last = (s.partitions.get(scope.partition, EMPTY_CLUSTER) for s in (earlier, later))
        survivors = {
            key: ask.victim
            for key in self.running
            if (ask := last.asks.get(key)) and ask.state == "allocated"
            if ask.seq <= period.upto and (ask.allocated_at or 0) <= period.end
        }
        ended = self.running.keys() - survivors.keys()
        calm = (
            first.partition.preemptions == last.partition.preemptions
            and first.partition.releases < last.partition.releases  # else it was removed
            and not any(self.running[key] for key in ended)
        )
        if calm or not ended:
            self.running = survivors
        elif (middle := nearest_snapshot(scope.store, (after + later.seq) // 2)).seq > after:
            self.cross(earlier, middle)
            self.cross(middle, later)
        else:
            self.read(after, later.seq)

    def read(self, after: int, upto: int) -> None:
        event: Any
        for event in self._scope.events(after, upto, _TYPES) if self.running else ():
            if event.key not in self.running:
                continue
            if type(event) is not ev.AllocationReleased:
                self.running[event.key] = type(event) is ev.VictimMarked
            elif self.running.pop(event.key):
                self.victims.add(event.key)
            if not self.running:
                return
