"""How an ask ended, and what the ends of its asks make of an application."""

from dataclasses import dataclass, field
from typing import Literal

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import JobResult

_WORST_FIRST: tuple[JobResult, ...] = (
    *("failed", "timeout", "preempted", "node_lost", "cancelled", "succeeded"),
)


class Causes:
    """Reads the commands that end asks. What follows from one comes before the next."""

    TYPES = ("release_received", "node_removal_requested")
    NEEDLES = ('"result":"', '"node_removal_requested"')
    """The payload of each that tells something holds one of these."""

    def __init__(self) -> None:
        self.latest: ev.ReleaseReceived | ev.NodeRemovalRequested | None = None

    def result(self, end: ev.AllocationReleased | ev.AskWithdrawn) -> JobResult | None:
        """What the release said, or else what the log shows."""
        command = self.latest
        if type(command) is ev.ReleaseReceived and command.seq == end.cause and command.result:
            return command.result
        ended_by = self.ended_by(end) if type(end) is ev.AllocationReleased else None
        return ended_by if ended_by == "preempted" or ended_by == "node_lost" else None

    def ended_by(
        self, end: ev.AllocationReleased
    ) -> Literal["released", "preempted", "node_lost", "unbound"]:
        if not end.ends_ask:
            return "unbound"
        if end.victim or end.reason == "PREEMPTED_BY_SCHEDULER":
            return "preempted"
        lost = type(self.latest) is ev.NodeRemovalRequested and self.latest.seq == end.cause
        return "node_lost" if lost else "released"


@dataclass(slots=True)
class Results:
    """Of one application. A failure counts unless it is retried; else its last asks decide."""

    failures: dict[str | None, JobResult] = field(default_factory=dict)  # by key
    last: set[JobResult | None] = field(default_factory=set)
    last_at: int = -1

    def ended(self, key: str | None, at: int, result: JobResult | None) -> None:
        if at > self.last_at:
            self.last, self.last_at = set(), at
        if result in ("failed", "timeout"):
            self.failures[key] = result
        else:
            self.last.add(result)

    def asked(self, event: ev.AskAdded) -> None:
        if self.failures:
            self.failures.pop(None, None)  # the whole application's
            self.failures.pop(event.key, None)
            if event.details and event.details.retry_of:
                self.failures.pop(event.details.retry_of, None)

    def started(self) -> None:
        self.last.clear()

    def overall(self) -> JobResult | None:
        found = self.last.union(self.failures.values())
        return next((result for result in _WORST_FIRST if result in found), None)
