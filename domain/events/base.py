"""The envelope, and the fields that several events share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from hoofprint.domain.resources import Resources

RULES_VERSION = 1
"""Raise this when the same commands could lead to other events."""


class Fact(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)


class Event(Fact):
    """Something that happened. Times and durations are microseconds; amounts are base units."""

    seq: int
    at: int
    type: str
    version: Literal[1] = 1  # of this type's fields
    cause: int | None = None  # the `seq` of the event that it follows from
    rules: int = RULES_VERSION
    last: bool = False  # of its batch


class CommandRecord(Event):
    """The first event of a command. The command can be recovered from it."""

    actor: str
    id: str | None = None


class PartitionEvent(Event):
    partition: str


class QueueEvent(PartitionEvent):
    queue: str


class AppEvent(PartitionEvent):
    app: str
    queue: str
    user: str
    group: str | None  # the one that is charged, once that is fixed


class AskEvent(AppEvent):
    key: str
    resources: Resources
    placeholder: bool
