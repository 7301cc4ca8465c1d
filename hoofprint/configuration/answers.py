"""What the `config` commands answer."""

from datetime import datetime

from hoofprint.domain.config import Problem
from hoofprint.domain.settings import PartitionSettings
from hoofprint.output.answers import Answer
from hoofprint.output.diff.records import Change


class ConfigCheck(Answer, frozen=True):
    valid: bool
    problems: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    queues: dict[str, list[str]]  # the paths, by partition
    file: str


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


class ConfigSet(ConfigRevision, frozen=True):
    """With the fields of `ConfigCheck`."""

    valid: bool
    problems: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    queues: dict[str, list[str]]
    file: str
