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


def measure_waits(jobs: Iterable[Job], start: int) -> Waits:
    outcomes: Counter[str] = Counter()
    by_queue: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
    longest: list[tuple[int, int, Job]] = []
    waiting = 0
    for job in jobs:
        outcomes[shown_outcome(job)] += 1
        if job.started is not None and job.started >= start:
            by_queue[str(job.queue)].append(job.wait)
        elif job.started is None and job.outcome in ("Accepted", "Resuming", "Running"):
            waiting += 1
        else:
            continue
        if job.wait:
            keep = heapq.heappush if len(longest) < _LONGEST else heapq.heappushpop
            keep(longest, (job.wait, -job.seq, job))
    return Waits(
        outcomes,
        waiting,
        sorted(wait for waits in by_queue.values() for wait in waits),
        {queue: sorted(waits) for queue, waits in by_queue.items()},
        [job for *_, job in sorted(longest, reverse=True)],
    )
