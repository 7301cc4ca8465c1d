"""What `record` says when it is done."""

from datetime import datetime

from msgspec import field

from hoofprint.output.answers import Answer


class LateRow(Answer, frozen=True):
    """It tells of something before the log's end, where nothing can be added."""

    job: str
    line: int
    at: datetime  # of the earliest fact that was lost or moved
    recorded: bool  # in part, from the log's end on


class Recorded(Answer, frozen=True, kw_only=True):
    jobs: int  # that this call added to the log
    skipped: int
    events: int  # that this call wrote
    seq: int  # of the log's last event
    log: str
    format: str
    time: datetime | None  # the log's, now; None if it is empty
    running: int  # applications that are open at that time
    waiting: int
    continued: int = 0  # jobs that were open in the log, and that the file has too
    known: int = 0  # jobs that the log had already
    later: int = 0  # jobs submitted after `--until`
    skipped_reasons: dict[str, int] = field(default_factory=dict)
    late: list[LateRow] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)  # left open, with no word of them
    superseded: list[str] = field(default_factory=list)  # ended when their id came again
    rejected: list[str] = field(default_factory=list)  # why each command was refused
    renamed: dict[str, dict[str, str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
