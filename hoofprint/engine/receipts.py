"""Makes a command with an `id` happen once: sent again, it gets its first outcome."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from hoofprint.domain.commands import Command
from hoofprint.domain.events import AppSubmitted, CommandRecord
from hoofprint.eventstore import EventStore
from hoofprint.scheduler.intake import Conflicting, Outcome, refusal
from hoofprint.scheduler.recorded_commands import is_record_of, is_same_command

_IDS_PER_LOOKUP = 1000
_EVENTS_PER_READ = 2000
_VERDICTS = "app_placed", "app_rejected"


class Stored(NamedTuple):
    record: CommandRecord
    outcome: Outcome


@dataclass(slots=True)
class Receipt:
    command: Command
    first: "Receipt | Stored | None" = None  # the earlier one with the same `id`
    outcome: Outcome | None = None

    def read(self) -> Outcome:
        if (first := self.first) is None:
            assert self.outcome
            return self.outcome
        assert first.outcome
        if isinstance(first, Stored):
            same = is_record_of(first.record, self.command)
        else:
            same = is_same_command(first.command, self.command)
        return (Outcome if same else Conflicting)(first.outcome.seq, first.outcome.rejection, True)


class Receipts:
    def __init__(self, store: EventStore) -> None:
        self._store = store
        self._uncommitted: dict[str, Receipt] = {}

    def issue(self, commands: Iterable[Command]) -> Iterator[Receipt]:
        remaining = iter(commands)
        while chunk := list(islice(remaining, _IDS_PER_LOOKUP)):
            known = self._known({c.id for c in chunk if c.id is not None})
            for command in chunk:
                if command.id is None:
                    yield Receipt(command)
                elif first := known.get(command.id):
                    yield Receipt(command, first)
                else:
                    known[command.id] = self._uncommitted[command.id] = receipt = Receipt(command)
                    yield receipt

    def committed(self) -> None:
        """Every command that has been decided is in the store now."""
        self._uncommitted = {id_: r for id_, r in self._uncommitted.items() if r.outcome is None}

    def _known(self, ids: set[str]) -> dict[str, Receipt | Stored]:
        known: dict[str, Receipt | Stored] = {
            i: self._uncommitted[i] for i in ids & self._uncommitted.keys()
        }
        seqs = sorted(self._store.find_commands(ids).values()) if ids else []
        for _, near in groupby(seqs, key=lambda seq: seq // _EVENTS_PER_READ):
            known.update(self._stored(set(near)))
        return known

    def _stored(self, seqs: set[int]) -> Iterator[tuple[str, Stored]]:
        """An application's verdict comes a little after its record."""
        record, last = None, max(seqs)
        for event in self._store.events(min(seqs) - 1):
            if event.seq in seqs and isinstance(event, CommandRecord):
                record = event
            undecided = isinstance(record, AppSubmitted) and event.type not in _VERDICTS
            if record and record.id is not None and not undecided:
                yield record.id, Stored(record, Outcome(record.seq, refusal(event)))
                record = None
            if record is None and event.seq >= last:
                return
