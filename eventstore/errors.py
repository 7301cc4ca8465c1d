"""What can go wrong with a log."""

from hoofprint.domain.errors import HoofprintError


class StoreError(HoofprintError):
    def __init__(self, reason: str, location: str | None = None) -> None:
        super().__init__(f"{location}: {reason}" if location else reason)
        self.reason = reason


class LogMoved(StoreError):
    """Another writer appended first. Nothing was written: catch up, and decide again."""


class NotLeader(StoreError):
    """A server holds the log, or this one has lost it. Nothing was written."""


class DamagedLog(StoreError):
    """The database answers, but what it holds cannot be read."""


class LockedLog(StoreError):
    def __init__(self, location: str) -> None:
        super().__init__("the log is locked by another writer; try again later", location)


def reason_of(error: Exception) -> str:
    """Without the log's location, which is no business of a client."""
    return error.reason if isinstance(error, StoreError) else str(error)
