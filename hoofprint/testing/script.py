"""Writes a history batch by batch, looking at the state that it has led to."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from domain.commands import parse_command
from domain.config import load_config, load_config_file
from domain.settings import DEFAULT_PARTITION
from domain.time import DAY, HOUR, MILLISECOND, SECOND, parse_instant
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.cast import RANDOM_CAST, Cast, cast_for
from hoofprint.testing.configs import edited_config, random_config
from hoofprint.testing.dice import Dice
from hoofprint.testing.moves import Moves
from hoofprint.testing.parts import Command
from projections.state import EMPTY_CLUSTER

ACTOR = "tester"

Move = Callable[[Moves], list[Command]]

_USUAL: tuple[Move, ...] = (
    Moves.tick,
    *(Moves.job, Moves.more_asks, Moves.release, Moves.confirm) * 2,
    *(Moves.gang_member, Moves.gang_member, Moves.interrupt, Moves.finish, Moves.change_node),
    *(Moves.pinned_ask, Moves.recover, Moves.resize, Moves.foreign, Moves.nonsense),
)
# Each history dwells on something. An even mix rarely gets far into anything.
_THEMES: tuple[tuple[Move, ...], ...] = (
    (Moves.job, Moves.release) * 3,
    (Moves.gang, Moves.gang_member, Moves.gang_member, Moves.interrupt, Moves.interrupt) * 7,
    (Moves.gang, Moves.gang_member, Moves.gang_member, Moves.confirm, Moves.interrupt) * 4,
    (Moves.gang, Moves.early_end, Moves.late_placeholder, Moves.gang_member, Moves.finish) * 2,
    (Moves.flood, Moves.claim, Moves.tick, Moves.confirm, Moves.interrupt) * 3,
    (Moves.claim, Moves.flood, Moves.job, Moves.add_node, Moves.tick, Moves.confirm) * 2,
    (Moves.pinned_ask, Moves.change_node, Moves.add_node, Moves.foreign, Moves.interrupt) * 2,
)

# The rules' own delays, so that commands often meet a deadline in the same instant.
_SHORT_WAITS = (*(n * SECOND for n in (1, 1, 1, 2, 2, 5, 15, 30)), MILLISECOND)
_LONG_WAITS = (900 * SECOND, 2 * HOUR, 2 * HOUR + 2 * SECOND, 3 * DAY)
LONGEST_WAIT = max(_LONG_WAITS)


class Script(NamedTuple):
    """What stays the same throughout one history."""

    opening: list[Command]
    cast: Cast
    repertoire: tuple[Move, ...]
    reloads: bool

    @classmethod
    def begin(cls, dice: Dice, config: str | None) -> "Script":
        if config is None:
            loaded, cast = load_config(random_config(dice)), RANDOM_CAST
        else:
            loaded = load_config_file(config)
            cast = cast_for(dice, loaded.partitions.values())
        opening: list[Command] = [{"op": "configure", "config": loaded.text}]
        for partition in loaded.partitions:
            moves = Moves(dice, cast, EMPTY_CLUSTER)
            for _ in range(dice.pick((1, 2, 2, 3, 3, 4, 12))):
                opening += _addressed(moves.add_node(), partition)
        return cls(timed(opening, 0), cast, _USUAL + dice.pick(_THEMES), config is None)

    def next_batch(
        self, dice: Dice, scheduler: Scheduler, longest_wait: int = LONGEST_WAIT
    ) -> list[Command]:
        """It is later than the last, or a file of both would be read as one batch."""
        state = scheduler.state
        at = state.at + min(_wait(dice, scheduler), longest_wait)
        partition = dice.pick(list(state.partitions))
        moves = Moves(dice, self.cast, state.partitions[partition])
        batch: list[Command] = []
        if any(ask.partner for ask in state.partitions[partition].asks.values()) and dice.one_in(2):
            batch += _addressed(moves.interrupt(), partition)  # a swap is soon over otherwise
        for _ in range(dice.pick((1, 1, 1, 2, 2, 3))):
            if self.reloads and state.configuration and dice.one_in(16):
                config = edited_config(dice, state.configuration.text)
                batch.append({"op": "configure", "config": config})
            else:
                batch += _addressed(dice.pick(self.repertoire)(moves), partition)
        return timed(batch or moves.tick(), at)

    def batches(self, dice: Dice, scheduler: Scheduler, steps: int) -> Iterator[list[Command]]:
        """Play each on `scheduler` before asking for the next."""
        yield self.opening
        for _ in range(steps):
            yield self.next_batch(dice, scheduler)


def play(scheduler: Scheduler, batch: list[Command]) -> None:
    now = parse_instant(batch[0]["at"])
    for _ in scheduler.advance(now):
        pass
    scheduler.decide(map(parse_command, batch), now, ACTOR)


def _wait(dice: Dice, scheduler: Scheduler) -> int:
    wait = dice.pick((*_SHORT_WAITS * 5, *(None,) * 6, *_LONG_WAITS))
    if wait is None and (deadline := scheduler.next_deadline()) is not None:
        return max(1, deadline - scheduler.state.at - dice.one_in(4))  # or just short of it
    return wait or SECOND


def _addressed(commands: list[Command], partition: str) -> list[Command]:
    address = {} if partition == DEFAULT_PARTITION else {"partition": partition}
    return [address | command for command in commands]


def timed(commands: list[Command], at: int) -> list[Command]:
    return [{"at": in_seconds(at), **command} for command in commands]


def in_seconds(instant: int) -> float:
    return instant / SECOND if instant % SECOND else instant // SECOND
