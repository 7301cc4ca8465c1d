"""When the passing of time alone may change something."""

from bisect import bisect_right, insort
from collections.abc import Iterator
from heapq import heapify, heappop, heappush

from hoofprint.projections.workload import Series
from hoofprint.scheduler.cache.sorted_list import unsort


class Timers:
    """At most one time for each name."""

    def __init__(self) -> None:
        self.times: dict[str, int] = {}
        self._heap: list[tuple[int, str]] = []  # with entries that `times` has overtaken

    def set(self, name: str, time: int | None) -> None:
        if time is None:
            if self.times.pop(name, None) is not None and not self.times:
                self._heap.clear()
        elif self.times.get(name) != time:
            self.times[name] = time
            heappush(self._heap, (time, name))

    def earliest(self) -> int:
        """There must be one."""
        if len(self._heap) > 2 * len(self.times) + 64:
            self._heap = [(time, name) for name, time in self.times.items()]
            heapify(self._heap)
        while self.times.get(self._heap[0][1]) != self._heap[0][0]:
            heappop(self._heap)
        return self._heap[0][0]

    def take_due(self, now: int) -> list[str]:
        due = []
        while self._heap and self._heap[0][0] <= now:
            time, name = heappop(self._heap)
            if self.times.get(name) == time:
                del self.times[name]
                due.append(name)
        return due


class Repeats:
    """The running series of one kind, by period and phase."""

    def __init__(self) -> None:
        self.series: dict[str, Series] = {}
        self._phases: dict[int, list[int]] = {}
        self._names: dict[tuple[int, int], set[str]] = {}

    def set(self, name: str, series: Series | None) -> None:
        old = self.series.get(name)
        if old is series:
            return
        if old:
            del self.series[name]
            slot = period, phase = old.period, old.since % old.period
            self._names[slot].remove(name)
            if not self._names[slot]:
                del self._names[slot]
                unsort(self._phases[period], phase)
                if not self._phases[period]:
                    del self._phases[period]
        if series:
            self.series[name] = series
            slot = period, phase = series.period, series.since % series.period
            if slot not in self._names:
                insort(self._phases.setdefault(period, []), phase)
            self._names.setdefault(slot, set()).add(name)

    def due(self, now: int) -> list[str]:
        """In no particular order."""
        return [
            name for period in self._phases for name in self._names.get((period, now % period), ())
        ]

    def worthwhile(self, now: int, last_change: int) -> Iterator[int]:
        """The next repeat of each period, unless it would meet the same state as the one before."""
        for period, phases in self._phases.items():
            after = bisect_right(phases, now % period)
            phase = phases[after] if after < len(phases) else phases[0] + period
            if (time := now - now % period + phase) <= last_change + period:
                yield time
