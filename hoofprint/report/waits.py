"""How long applications waited for their first real allocation."""

import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hoofprint.accounting.job_records import Job, shown_outcome

_LONGEST = 8


class Waits(NamedTuple):
    """Of those that started in the period. `longest` also has those that are yet to start."""

    outcomes: Counter[str]  # of all that were alive in it
    waiting: int  # at its end
    overall: Sequence[int]  # sorted
    by_queue: dict[str, Sequence[int]]
    longest: list[Job]


class WaitTally:
    def __init__(self, start: int) -> None:
        self._start, self._waiting = start, 0
        self._outcomes: Counter[str] = Counter()
        self._by_queue: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        self._longest: list[tuple[int, int, Job]] = []

    def add(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._outcomes[shown_outcome(job)] += 1
            if job.started is not None and job.started >= self._start:
                self._by_queue[str(job.queue)].append(job.wait)
            elif job.started is None and job.outcome in ("Accepted", "Resuming", "Running"):
                self._waiting += 1
            else:
                continue
            if job.wait:
                keep = heapq.heappush if len(self._longest) < _LONGEST else heapq.heappushpop
                keep(self._longest, (job.wait, -job.seq, job))

    def finish(self) -> Waits:
        return Waits(
            self._outcomes,
            self._waiting,
            sorted(wait for waits in self._by_queue.values() for wait in waits),
            {queue: sorted(waits) for queue, waits in self._by_queue.items()},
            [job for *_, job in sorted(self._longest, reverse=True)],
        )
