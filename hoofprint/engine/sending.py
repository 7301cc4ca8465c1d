"""Sending commands to a running server, in place of applying them to a database."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from hoofprint.domain.commands import Command, dump_command
from hoofprint.domain.errors import HoofprintError, InputError
from hoofprint.engine.applying import Applied, summarise
from hoofprint.eventstore import EventStore, StoreError
from hoofprint.eventstore.client import Refused
from hoofprint.eventstore.remote import RemoteStore
from hoofprint.files.command_file import CommandFile
from hoofprint.scheduler.intake import Conflicting, Outcome

_UNKNOWN = "may or may not have been applied; a command with an `id` can safely be sent again"


class _Outcome(msgspec.Struct):
    seq: int
    reason: str | None
    repeated: bool
    conflict: bool = False


class _Answer(msgspec.Struct):
    seq: int
    outcomes: list[_Outcome]


class PartlyApplied(HoofprintError):
    """A later request failed, after earlier ones were committed."""

    def __init__(self, message: str, applied: Applied) -> None:
        super().__init__(message)
        self.applied = applied


def send_command(store: EventStore, command: Command, actor: str) -> Outcome:
    assert isinstance(store, RemoteStore)
    try:
        (outcome,), _ = _send(store, [_encoded(command, actor)])
    except Refused:
        raise
    except StoreError as error:
        raise StoreError(f"{error}. The command may or may not have been applied.") from None
    return outcome


def send_file(store: EventStore, file: CommandFile, actor: str) -> Applied:
    """In as few requests as the server's limits allow. Each is one commit."""
    assert isinstance(store, RemoteStore)
    _check(file, actor, store.greeting.max_bytes)
    outcomes: list[Outcome] = []
    events, seq = 0, 0 if len(file) else store.head().seq
    for part in _parts(store, (_encoded(command, actor) for command in file)):
        try:
            answered, seq = _send(store, part)
        except StoreError as error:
            message = f"{error}. {_what_was_written(file, len(outcomes), len(part), error)}"
            if not outcomes:
                raise StoreError(message) from None
            applied = summarise(file.lines[: len(outcomes)], outcomes, events, seq)
            raise PartlyApplied(message, applied) from None
        outcomes += answered
        events += next((seq - it.seq + 1 for it in answered if not it.repeated), 0)
    return summarise(file.lines, outcomes, events, seq)


def _check(file: CommandFile, actor: str, max_bytes: int) -> None:
    """So that a line which the server would refuse stops the file before any of it is sent."""
    for line, command in zip(file.lines, file, strict=True):
        if command.at is not None:
            raise InputError(f"{file.name}:{line}: at: the server keeps the time; leave this out")
        if len(_encoded(command, actor)) + len(b"[]") > max_bytes:
            raise InputError(f"{file.name}:{line}: the server takes at most {max_bytes:,} bytes")


def _encoded(command: Command, actor: str) -> bytes:
    return msgspec.json.encode({"actor": actor} | dump_command(command))


def _parts(store: RemoteStore, commands: Iterable[bytes]) -> Iterator[list[bytes]]:
    part: list[bytes] = []
    size = 1  # of the array, in which a comma or a bracket follows each command
    for command in commands:
        size += len(command) + 1
        if part and (len(part) == store.greeting.max_commands or size > store.greeting.max_bytes):
            yield part
            part, size = [], len(command) + 2
        part.append(command)
    if part:
        yield part


def _send(store: RemoteStore, commands: Sequence[bytes]) -> tuple[list[Outcome], int]:
    answer = store.client.write("/v1/commands", _Answer, b"[%b]" % b",".join(commands))
    return [
        (Conflicting if it.conflict else Outcome)(it.seq, it.reason, it.repeated)
        for it in answer.outcomes
    ], answer.seq


def _what_was_written(file: CommandFile, done: int, sent: int, error: StoreError) -> str:
    first, last = file.lines[done], file.lines[done + sent - 1]
    before = f"The lines before line {first} of {file.name} were applied. " if done else ""
    if isinstance(error, Refused):
        return f"{before}Nothing {'else ' if done else ''}was written."
    after = " The later lines were not sent." if done + sent < len(file) else ""
    return f"{before}Lines {first} to {last} {_UNKNOWN}.{after}"
