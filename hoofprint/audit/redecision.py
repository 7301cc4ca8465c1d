"""Re-decidable: the recorded inputs produce exactly the recorded decisions."""

from collections.abc import Iterable
from itertools import zip_longest

from hoofprint.audit.verdicts import HOLDS, Verdict
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import RULES_VERSION, CommandRecord, Event
from hoofprint.domain.time import LATEST_INSTANT
from hoofprint.projections.state import State
from hoofprint.scheduler.recorded_commands import recover_command
from hoofprint.scheduler.scheduler import Scheduler


class Redecision:
    """Keeps a state of its own, which only its own decisions change."""

    def __init__(self, start: State, rules: int) -> None:
        self.verdict = HOLDS
        self.batches = 0
        self._scheduler = Scheduler(start, rules)
        self._batch: list[Event] = []

    @property
    def state(self) -> State:
        return self._scheduler.state

    def take(self, events: Iterable[Event]) -> None:
        for event in events:
            if self.verdict is not HOLDS:
                return
            self._batch.append(event)
            if event.last or event.at != self._batch[0].at:
                self._close_batch()

    def fail(self, verdict: Verdict) -> None:
        if self.verdict is HOLDS:
            self.verdict = verdict

    def finish(self) -> None:
        if self._batch:
            self.fail(Verdict(self._batch[-1].seq + 1, "it is missing from its batch"))

    def _close_batch(self) -> None:
        batch, self._batch = self._batch, []
        if mislabelled := self._check_labels(batch):
            self.verdict = mislabelled
            return
        if batch[0].rules != self._scheduler.rules:
            self._scheduler = Scheduler(self._scheduler.state, batch[0].rules)
        try:
            self.verdict = self._decide_again(batch)
            self.batches += self.verdict is HOLDS
        except Exception as error:  # a forger may write what the scheduler never meets
            self.verdict = Verdict(batch[0].seq, f"its batch cannot be decided ({error!r:.80})")

    def _check_labels(self, batch: list[Event]) -> Verdict | None:
        """A forger must not escape by naming rules that cannot be run."""
        for event in batch:
            if event.rules != batch[0].rules:
                problem = f"but its batch began under version {batch[0].rules}"
            elif event.rules > RULES_VERSION:
                problem = "which this hoofprint does not know: it is forged, or from a newer one"
            elif event.rules < self._scheduler.rules:
                problem = f"but the log had reached version {self._scheduler.rules}"
            else:
                continue
            return Verdict(event.seq, f"it names version {event.rules} of the rules, {problem}")
        return None

    def _decide_again(self, batch: list[Event]) -> Verdict:
        scheduler, now = self._scheduler, batch[0].at
        if not scheduler.state.at <= now < LATEST_INSTANT:
            return Verdict(batch[0].seq, "its time goes back, or is no date")
        if fired := next(scheduler.advance(now), None):
            return _compare(batch, fired)
        commands, lost = [], HOLDS
        for record in (event for event in batch if isinstance(event, CommandRecord)):
            try:
                commands.append(recover_command(record))
            except InputError as error:
                lost = Verdict(record.seq, f"{record.type}: it records no valid command: {error}")
                break
        decided = scheduler.decide(commands, now, "")[0] if commands else []
        verdict = _compare(batch, decided)
        return lost if lost.seq == verdict.seq else verdict


def _compare(recorded: list[Event], decided: list[Event]) -> Verdict:
    if recorded == decided:
        return HOLDS
    for seq, (said, due) in enumerate(zip_longest(recorded, decided), recorded[0].seq):
        if said is None:
            return Verdict(seq, f"the rules give {_name(due)} here, in the batch before")
        if due is None:
            return Verdict(seq, f"the log has {_name(said)}, and the rules give nothing")
        if type(said) is not type(due):
            return Verdict(seq, f"the log has {_name(said)}, and the rules give {_name(due)}")
        if said != due:
            fields = [name for name, value in vars(due).items() if vars(said)[name] != value]
            if fields == ["last"] and len(recorded) != len(decided):
                continue  # one batch is longer, and the next event says how
            differences = (
                f"{name} is {vars(said)[name]!r:.80}, and the rules give {vars(due)[name]!r:.80}"
                for name in fields[:3]
            )
            return Verdict(seq, f"{_name(said)}: {'; '.join(differences)}")
    return HOLDS


def _name(event: Event) -> str:
    fields = vars(event)
    subject = next(filter(None, map(fields.get, ("key", "app", "node", "queue"))), None)
    return f"{event.type} of {subject}" if subject else event.type
