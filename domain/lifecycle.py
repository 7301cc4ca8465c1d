"""The states of applications, queues and asks, and the moves between them."""

from typing import Literal

AppState = Literal[
    "New",
    "Accepted",
    "Running",
    "Resuming",
    "Completing",
    "Failing",
    "Completed",
    "Failed",
    "Rejected",
    "Expired",
]
QueueState = Literal["Active", "Draining"]
AskState = Literal["pending", "allocated", "replacing"]
ReleaseReason = Literal[
    "STOPPED_BY_RM", "TIMEOUT", "PREEMPTED_BY_SCHEDULER", "PLACEHOLDER_REPLACED"
]
GangStyle = Literal["Soft", "Hard"]
Mode = Literal["decide", "pause", "observe"]
JobResult = Literal["succeeded", "failed", "cancelled", "timeout", "preempted", "node_lost"]
StopCause = Literal["deleted", "evicted", "preempted"]

APP_TRANSITIONS: dict[AppState, tuple[AppState, ...]] = {
    "New": ("Accepted",),
    "Accepted": ("Running", "Completing", "Resuming", "Failing"),
    "Running": ("Completing",),
    "Resuming": ("Accepted", "Running"),
    "Completing": ("Running", "Completed"),
    "Failing": ("Failed",),
    "Completed": ("Expired",),
    "Failed": ("Expired",),
    "Rejected": ("Expired",),
    "Expired": (),
}

ENDED: frozenset[AppState] = frozenset({"Completed", "Failed", "Rejected", "Expired"})
"""An application in one of these states has left its queue, and its name is free."""

RETIRED: frozenset[AppState] = ENDED | {"Completing"}
"""An application in one of these states holds no slot, in its queues or under its user."""
