"""Makes a command with an `id` happen once: sent again, it gets its first outcome."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from hoofprint.domain.commands import Command
from hoofprint.eventstore import EventStore
from hoofprint.scheduler.intake import Outcome, refusal

_IDS_PER_LOOKUP = 1000


@dataclass(slots=True)
class Receipt:
    command: Command
    first: "Receipt | None" = None  # the earlier one with the same `id`
    outcome: Outcome | None = None

    def read(self) -> Outcome:
        if self.first:
            return self.first.read()._replace(repeated=True)
        assert self.outcome
        return self.outcome


class Receipts:
    def __init__(self, store: EventStore) -> None:
        self._store = store
        self._uncommitted: dict[str, Receipt] = {}

    def issue(self, commands: Iterable[Command]) -> Iterator[Receipt]:
        remaining = iter(commands)
        while chunk := list(islice(remaining, _IDS_PER_LOOKUP)):
            known = self._known({c.id: c for c in chunk if c.id is not None})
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

    def _known(self, commands: dict[str, Command]) -> dict[str, Receipt]:
        known = {id_: self._uncommitted[id_] for id_ in commands if id_ in self._uncommitted}
        if commands and (records := self._store.find_commands(commands.keys())):
            refusals = self._refusals(min(records.values()), max(records.values()))
            for id_, seq in records.items():
                known[id_] = Receipt(commands[id_], outcome=Outcome(seq, refusals.get(seq)))
        return known

    def _refusals(self, first: int, last: int) -> dict[int, str | None]:
        """By the `seq` of the record. An application's verdict comes a little after its record."""
        refusals = {}
        verdicts = "command_rejected", "app_rejected", "app_placed"
        for event in self._store.events(first - 1, types=verdicts):
            refusals[event.cause or event.seq] = refusal(event)
            if event.seq >= last:
                break
        return refusals
