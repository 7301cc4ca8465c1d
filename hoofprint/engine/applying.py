"""Applying a file of commands."""

from collections.abc import Iterable
from contextlib import suppress

from hoofprint.domain.commands import Command
from hoofprint.domain.errors import InputError
from hoofprint.engine.engine import Engine, wall_clock
from hoofprint.engine.time_jumps import find_time_jump
from hoofprint.eventstore import StoreError, open_store
from hoofprint.files.command_file import CommandFile
from hoofprint.output.answers import Answer
from hoofprint.scheduler.intake import Outcome


class Rejected(Answer, frozen=True):
    line: int
    seq: int
    reason: str


class Conflict(Answer, frozen=True):
    """The command's `id` belongs to another command, so it was not applied."""

    line: int
    seq: int  # of the other one


class Applied(Answer, frozen=True):
    commands: int
    repeated: int
    events: int
    seq: int
    rejected: list[Rejected]
    conflicts: list[Conflict]


def refuse_time_jump(file: CommandFile, location: str) -> None:
    """Before the log is opened for writing, which would create it."""
    jump = find_time_jump(file.times, wall_clock())
    if jump:
        with suppress(StoreError), open_store(location) as store:
            jump = find_time_jump(file.times, max(wall_clock(), store.head().at))
    if jump:
        index, problem = jump
        advice = "Correct the time, or give --allow-time-jump."
        raise InputError(f"{file.name}:{file.lines[index]}: {problem}. {advice}")


def apply_file(engine: Engine, commands: Iterable[Command], lines: Iterable[int]) -> Applied:
    result = engine.apply(commands)
    return summarise(lines, result.outcomes, result.upto - result.after, result.upto)


def summarise(lines: Iterable[int], outcomes: list[Outcome], events: int, seq: int) -> Applied:
    numbered = list(zip(lines, outcomes, strict=True))
    return Applied(
        commands=len(outcomes),
        repeated=sum(outcome.repeated for outcome in outcomes),
        events=events,
        seq=seq,
        rejected=[Rejected(n, o.seq, o.rejection) for n, o in numbered if o.rejection is not None],
        conflicts=[Conflict(n, o.seq) for n, o in numbered if o.conflict],
    )
