"""The words that `usage`, `jobs` and `bill` take. This module stays cheap to import."""

from typing import Final

USAGE_BY = ("user", "group", "queue", "app")
ORDERS = ("submitted", "wait", "run")
SPLITS: Final = ("month", "day", "period")
OUTCOMES = (
    *("Completed", "Failed", "Rejected", "Removed", "Preempted"),
    *("Cancelled", "Timeout", "NodeLost"),
    *("New", "Accepted", "Running", "Resuming", "Completing", "Failing"),
)
