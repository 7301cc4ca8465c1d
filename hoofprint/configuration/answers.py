"""What the `config` commands answer."""

from datetime import datetime

from hoofprint.domain.config import Problem
from hoofprint.output.answers import Answer

QueueFields = dict[str, bool | int | str | dict[str, int] | None]


class ConfigCheck(Answer, frozen=True):
    valid: bool
    problems: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    queues: dict[str, list[str]]  # the paths, by partition
    file: str


class QueueChange(Answer, frozen=True):
    """A side on which the queue is absent is None. Otherwise both hold just what differs."""

    before: QueueFields | None
    after: QueueFields | None


class ConfigRevision(Answer, frozen=True):
    """A configuration that was set, or an attempt that was rejected."""

    seq: int
    at: datetime
    actor: str
    accepted: bool
    reason: str | None  # why it was rejected
    diff: list[str]  # against the text then in force
    first: bool  # whether none was in force
    queue_changes: dict[str, QueueChange]
    stated_reason: str | None  # why its actor made the change


class ConfigSet(ConfigRevision, frozen=True):
    """With the fields of `ConfigCheck`."""

    valid: bool
    problems: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    queues: dict[str, list[str]]
    file: str
