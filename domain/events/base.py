"""The envelope, and the fields that several events share."""

from typing import TYPE_CHECKING, Literal

from hoofprint.domain.fact import Fact
from hoofprint.domain.resources import Resources

RULES_VERSION = 2
"""Raise this when the same commands could lead to other events. docs/scheduling.md lists them."""


class Event(Fact, frozen=True, kw_only=True):
    """Something that happened. Times and durations are microseconds; amounts are base units."""

    seq: int
    at: int
    type: str
    version: Literal[1] = 1  # of this type's fields
    cause: int | None = None  # the `seq` of the event that it follows from
    rules: int = 1  # the version of the rules that decided its batch
    last: bool = False  # of its batch


class CommandRecord(Event, frozen=True, kw_only=True):
    """The first event of a command. The command can be recovered from it."""

    if TYPE_CHECKING:  # a Struct has fields from one base only, so the subclasses hold these
        actor: str
        id: str | None = None


class GlobalRecord(CommandRecord, frozen=True, kw_only=True):
    actor: str
    id: str | None = None


class PartitionEvent(Event, frozen=True, kw_only=True):
    partition: str


class QueueEvent(PartitionEvent, frozen=True, kw_only=True):
    queue: str


class AppEvent(PartitionEvent, frozen=True, kw_only=True):
    app: str
    queue: str
    user: str
    group: str | None  # the one that is charged, once that is fixed


class AskEvent(AppEvent, frozen=True, kw_only=True):
    key: str
    resources: Resources
    placeholder: bool


class PartitionRecord(PartitionEvent, CommandRecord, frozen=True, kw_only=True):
    actor: str
    id: str | None = None


class AppRecord(AppEvent, CommandRecord, frozen=True, kw_only=True):
    actor: str
    id: str | None = None


class AskRecord(AskEvent, CommandRecord, frozen=True, kw_only=True):
    actor: str
    id: str | None = None
