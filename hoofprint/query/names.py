"""Finding things by name, with help for a mistyped one."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import cast

from hoofprint.domain.errors import InputError
from hoofprint.domain.events import Configured
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.eventstore import EventStore
from hoofprint.projections.state import EMPTY_CLUSTER, Cluster, State

_SUGGESTIONS = 3


class UnknownName(InputError):
    def __init__(self, what: str, name: str, known: Iterable[str], advice: str = "") -> None:
        """`advice` is given if no name is near."""
        spellings = {other.lower(): other for other in sorted(known)}
        # People leave out the path of a queue.
        near = [other for other in spellings if other.endswith(f".{name.lower()}")]
        near = near or get_close_matches(name.lower(), spellings)
        self.nearest = [spellings[match] for match in near[:_SUGGESTIONS]]
        hint = f"did you mean {' or '.join(self.nearest)}?" if self.nearest else advice
        super().__init__(f"there is no {what} {name}" + (hint and f"; {hint}"))


def choose_partition(known: Collection[str], name: str | None) -> str:
    """Without a name: `default`, or the only one. Before any configuration, any name will do."""
    if not known:
        return name or DEFAULT_PARTITION
    if name is None:
        if DEFAULT_PARTITION not in known and len(known) > 1:
            raise InputError(f"choose a partition: {', '.join(sorted(known))}")
        return DEFAULT_PARTITION if DEFAULT_PARTITION in known else next(iter(known))
    if name not in known:
        raise UnknownName("partition", name, known, f"try {' or '.join(sorted(known))}")
    return name


def find_partition(state: State, name: str | None) -> tuple[str, Cluster]:
    chosen = choose_partition(state.partitions, name)
    return chosen, state.partitions.get(chosen, EMPTY_CLUSTER)


def partitions_ever(store: EventStore, upto: int | None = None) -> set[str]:
    """Those that were removed too."""
    configurations = store.events(0, upto, types=["configured"])
    return {name for event in configurations for name in cast(Configured, event).partitions}


def check_partition(store: EventStore, name: str | None) -> None:
    """Refuse one that the log never had."""
    if name is not None:
        choose_partition(partitions_ever(store), name)
