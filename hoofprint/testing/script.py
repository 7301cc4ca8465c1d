"""Writes a history batch by batch, looking at the state that it has led to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hoofprint.domain.commands import AddNode, parse_command
from hoofprint.domain.config import load_config, load_config_file
from hoofprint.domain.errors import InputError
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import DAY, HOUR, MILLISECOND, SECOND, parse_instant
from hoofprint.projections.state import EMPTY_CLUSTER
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.choices import Choices
from hoofprint.testing.configs import edited_config, random_config
from hoofprint.testing.filter_generators import FilterGenerators
from hoofprint.testing.generators import Generators
from hoofprint.testing.own_nodes import on_own_nodes
from hoofprint.testing.parts import Command
from hoofprint.testing.population import RANDOM_POPULATION, Population, population_for, sized_for

ACTOR = "tester"

Generator = Callable[[Any], list[Command]]  # a method of `Generators`, or of a subclass

_USUAL: tuple[Generator, ...] = (
    Generators.tick,
    *(Generators.job, Generators.more_asks, Generators.release, Generators.confirm) * 2,
    *(
        Generators.gang_member,
        Generators.gang_member,
        Generators.interrupt,
        Generators.finish,
        Generators.change_node,
    ),
    *(
        Generators.pinned_ask,
        Generators.recover,
        Generators.resize,
        Generators.foreign,
        Generators.nonsense,
    ),
)
# Each history dwells on something. An even mix rarely gets far into anything.
_THEMES: tuple[tuple[Generator, ...], ...] = (
    (Generators.job, Generators.release) * 3,
    (
        Generators.gang,
        Generators.gang_member,
        Generators.gang_member,
        Generators.interrupt,
        Generators.interrupt,
    )
    * 7,
    (
        Generators.gang,
        Generators.gang_member,
        Generators.gang_member,
        Generators.confirm,
        Generators.interrupt,
    )
    * 4,
    (
        Generators.gang,
        Generators.early_end,
        Generators.late_placeholder,
        Generators.gang_member,
        Generators.finish,
    )
    * 2,
    (Generators.flood, Generators.claim, Generators.tick, Generators.confirm, Generators.interrupt)
    * 3,
    (
        Generators.claim,
        Generators.flood,
        Generators.job,
        Generators.add_node,
        Generators.tick,
        Generators.confirm,
    )
    * 2,
    (
        Generators.pinned_ask,
        Generators.change_node,
        Generators.add_node,
        Generators.foreign,
        Generators.interrupt,
    )
    * 2,
)
_WITH_FILTERS: tuple[Generator, ...] = (
    FilterGenerators.relabel_node,
    FilterGenerators.label_namespace,
    FilterGenerators.stopping,
    *(FilterGenerators.amend, FilterGenerators.unbind, FilterGenerators.spare) * 2,
)

# The rules' own delays, so that commands often meet a deadline in the same instant.
_SHORT_WAITS = (*(n * SECOND for n in (1, 1, 1, 2, 2, 5, 15, 30)), MILLISECOND)
_LONG_WAITS = (900 * SECOND, 2 * HOUR, 2 * HOUR + 2 * SECOND, 3 * DAY)
LONGEST_WAIT = max(_LONG_WAITS)


class Script(NamedTuple):
    """What stays the same throughout one history."""

    opening: list[Command]
    population: Population
    mix: tuple[Generator, ...]
    reloads: bool
    generators: type[Generators] = Generators
    nodes: dict[str, list[Command]] | None = None  # the user's own, by partition
    configs: tuple[str, ...] = ()  # the user's own, to reload

    @classmethod
    def begin(
        cls,
        choices: Choices,
        config: str | None,
        *,
        filters: bool = False,
        nodes: Sequence[Mapping[str, Any]] = (),
        reloads: Sequence[str] = (),
    ) -> "Script":
        """`filters` adds facts, and commands such as `unbind` that users' checks don't expect."""
        kind = FilterGenerators if filters else Generators
        others = [load_config_file(text) for text in reloads]
        if config is None and not others:
            loaded, population = load_config(random_config(choices)), RANDOM_POPULATION
        else:
            loaded = others[0] if config is None else load_config_file(config)
            settings = [each for known in (loaded, *others) for each in known.partitions.values()]
            population = population_for(choices, settings)
        opening: list[Command] = [{"op": "configure", "config": loaded.text}]
        own: dict[str, list[Command]] = {}
        added = [{"op": "add_node", **node} for node in nodes]
        parsed = [command for command in map(parse_command, added) if isinstance(command, AddNode)]
        for node, command in zip(added, parsed, strict=True):
            if command.partition not in loaded.partitions:
                raise InputError(f"node {command.node}: there is no partition {command.partition}")
            own.setdefault(command.partition, []).append(node)
        if own:
            population = sized_for(population, [command.resources for command in parsed])
        for partition in () if own else loaded.partitions:
            generators = kind(choices, population, EMPTY_CLUSTER)
            for _ in range(choices.pick((1, 2, 2, 3, 3, 4, 12))):
                opening += _addressed(generators.add_node(), partition)
        mix = _USUAL + choices.pick(_THEMES) + (_WITH_FILTERS if filters else ())
        configs = tuple(known.text for known in (loaded, *others)) if others else ()
        edits = config is None and not others
        return cls(timed(opening + added, 0), population, mix, edits, kind, own or None, configs)

    def next_batch(
        self, choices: Choices, scheduler: Scheduler, longest_wait: int = LONGEST_WAIT
    ) -> list[Command]:
        """It is later than the last, or a file of both would be read as one batch."""
        state = scheduler.state
        at = state.at + min(_wait(choices, scheduler), longest_wait)
        partition = choices.pick(list(state.partitions))
        generators = self.generators(choices, self.population, state.partitions[partition])
        batch: list[Command] = []
        swapping = any(ask.partner for ask in state.partitions[partition].asks.values())
        if swapping and choices.one_in(2):
            batch += _addressed(generators.interrupt(), partition)  # a swap is soon over otherwise
        for _ in range(choices.pick((1, 1, 1, 2, 2, 3))):
            if self.reloads and state.configuration and choices.one_in(16):
                config = edited_config(choices, state.configuration.text)
                batch.append({"op": "configure", "config": config})
            elif self.configs and choices.one_in(12):
                batch.append({"op": "configure", "config": choices.pick(self.configs)})
            else:
                batch += _addressed(
                    getattr(generators, choices.pick(self.mix).__name__)(), partition
                )
        if self.nodes:
            own = self.nodes.get(partition, [])
            batch = list(on_own_nodes(batch, own, choices, state.partitions[partition]))
        return timed(batch or generators.tick(), at)

    def batches(
        self, choices: Choices, scheduler: Scheduler, steps: int
    ) -> Iterator[list[Command]]:
        """Play each on `scheduler` before asking for the next."""
        yield self.opening
        for _ in range(steps):
            yield self.next_batch(choices, scheduler)


def play(scheduler: Scheduler, batch: list[Command]) -> None:
    now = parse_instant(batch[0]["at"])
    for _ in scheduler.advance(now):
        pass
    scheduler.decide(map(parse_command, batch), now, ACTOR)


def _wait(choices: Choices, scheduler: Scheduler) -> int:
    wait = choices.pick((*_SHORT_WAITS * 5, *(None,) * 6, *_LONG_WAITS))
    if wait is None and (deadline := scheduler.next_deadline()) is not None:
        return max(1, deadline - scheduler.state.at - choices.one_in(4))  # or just short of it
    return wait or SECOND


def _addressed(commands: list[Command], partition: str) -> list[Command]:
    address = {} if partition == DEFAULT_PARTITION else {"partition": partition}
    return [address | command for command in commands]


def timed(commands: list[Command], at: int) -> list[Command]:
    return [{"at": in_seconds(at), **command} for command in commands]


def in_seconds(instant: int) -> float:
    return instant / SECOND if instant % SECOND else instant // SECOND
