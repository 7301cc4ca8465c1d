"""Who appears in a history, and how large things are. Both follow from the configuration."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hoofprint.domain.quantities import MAX_AMOUNT, MILLI, VCORE
from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import WILDCARD, PartitionSettings, PlacementRule, QueueSettings
from hoofprint.testing.choices import Choices
from hoofprint.testing.configs import GROUPS, USERS

_UNITS_TO_A_BOUND = 4
_LARGEST_UNIT = MAX_AMOUNT // 64  # so that a node of many units is still a legal amount


class Population(NamedTuple):
    users: tuple[str, ...]
    groups: tuple[str, ...]
    tags: tuple[str, ...]  # those that placement rules read
    unit: Resources  # asks and nodes are small multiples of this


RANDOM_POPULATION = Population(USERS, GROUPS, ("namespace",), {VCORE: MILLI, "memory": 1, "gpu": 1})


def population_for(choices: Choices, partitions: Iterable[PartitionSettings]) -> Population:
    """The names in a user's own file, at a scale where a few asks reach one of its bounds."""
    users, groups, tags = {USERS[0]}, {GROUPS[0]}, set()
    bounds: dict[str, set[int]] = defaultdict(set)
    for partition in partitions:
        for queue in partition.queues.values():
            users.update(queue.submit_acl.users, queue.admin_acl.users, queue.user_limits)
            groups.update(queue.submit_acl.groups, queue.admin_acl.groups, queue.group_limits)
            for kind, amount in _bounds(queue):
                bounds[kind].add(amount)
        for rule in _with_parents(partition.placement_rules):
            users.update(rule.filter.users.names if rule.filter.users else ())
            groups.update(rule.filter.groups.names if rule.filter.groups else ())
            if rule.name == "tag":
                tags.add(rule.value)
    percentile = choices.pick(range(0, 100, 10))
    unit = {VCORE: MILLI, "memory": 2**30}
    for kind, amounts in sorted(bounds.items()):
        if ranked := sorted(amounts - {0}):
            bound = ranked[len(ranked) * percentile // 100]
            unit[kind] = min(_LARGEST_UNIT, max(1, bound // _UNITS_TO_A_BOUND))
        else:
            unit.setdefault(kind, 1)
    return Population(_names(users | {USERS[1]}), _names(groups), _names(tags), unit)


def sized_for(population: Population, capacities: list[Resources]) -> Population:
    """With the types that a user's own nodes have, in units of which the largest holds a few."""
    largest: Resources = {}
    for capacity in capacities:
        largest |= {kind: max(n, largest.get(kind, 0)) for kind, n in capacity.items()}
    fitting = {kind: max(1, n // _UNITS_TO_A_BOUND) for kind, n in sorted(largest.items())}
    unit = {kind: min(n, population.unit.get(kind, n)) for kind, n in fitting.items()}
    return population._replace(unit={VCORE: MILLI} | unit)


def _names(names: set[str]) -> tuple[str, ...]:
    return tuple(sorted(names - {WILDCARD}))


def _bounds(queue: QueueSettings) -> Iterator[tuple[str, int]]:
    limits = (*queue.user_limits.values(), *queue.group_limits.values())
    for bound in (queue.max, queue.guaranteed, *(limit.resources for limit in limits)):
        yield from (bound or {}).items()
    if queue.template:
        yield from _bounds(queue.template)


def _with_parents(rules: Iterable[PlacementRule | None]) -> Iterator[PlacementRule]:
    for rule in filter(None, rules):
        yield rule
        yield from _with_parents([rule.parent])
