"""What a job's state says, in the words of Slurm, Kubernetes and other batch systems."""

import re
from functools import lru_cache

from hoofprint.domain.lifecycle import JobResult

WAITING = {"pending", "pd", "queued", "waiting", "held", "requeue_hold", "requeue_fed"}
RUNNING = {"running", "r", "completing", "cg", "configuring", "cf"}
SUSPENDED = {"suspended", "s"}
REQUEUED = {"requeued", "rq", "resizing", "rs"}  # this run is over, and another row has the next

_WORDS: dict[JobResult, str] = {
    "succeeded": "completed cd complete succeeded success ok done pass passed",
    "failed": "failed f fail failure error out_of_memory out_of_me oom oomkilled",
    "cancelled": "cancelled ca canceled killed revoked rv",
    "timeout": "timeout to timed_out deadline dl",
    "preempted": "preempted pr evicted",
    "node_lost": "node_fail nf boot_fail bf node_lost",
}
_RESULTS = {word: result for result, words in _WORDS.items() for word in words.split()}
KNOWN = {"", *WAITING, *RUNNING, *SUSPENDED, *REQUEUED, *_RESULTS}


@lru_cache(maxsize=256)
def word_of(state: str) -> str:
    """`CANCELLED by 501` and, from aligned columns, `CANCELLED+` are both `cancelled`."""
    return re.sub(r"[ -]", "_", re.sub(r" by .*|\+$", "", state[:80].lower()))


def result_of(state: str) -> JobResult | None:
    return _RESULTS.get(word_of(state))
