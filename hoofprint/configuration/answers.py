"""What a log answers about its configurations. Reading one needs no parser."""

from datetime import datetime

from hoofprint.domain.settings import PartitionSettings
from hoofprint.output.answers import Answer
from hoofprint.output.diff.records import Change


class Configuration(Answer, frozen=True):
    """The configuration in force: the event that set it, as `log --json` shows that."""

    seq: int
    at: datetime
    type: str
    version: int
    cause: int | None
    rules: int
    last: bool
    actor: str
    id: str | None
    text: str
    partitions: dict[str, PartitionSettings]  # the text's settings, resolved
    reason: str | None


class ConfigRevision(Answer, frozen=True):
    """A configuration that was set, or an attempt that was rejected."""

    seq: int
    at: datetime
    actor: str
    accepted: bool
    reason: str | None  # why it was rejected
    diff: list[str]  # against the text then in force
    first: bool  # whether none was in force
    queue_changes: dict[str, Change]
    stated_reason: str | None  # why its actor made the change
