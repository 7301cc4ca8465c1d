"""Finding things by name, with help for a mistyped one."""

from collections.abc import Iterable
from difflib import get_close_matches

from domain.errors import InputError
from domain.settings import DEFAULT_PARTITION
from projections.state import EMPTY_CLUSTER, Cluster, State


class UnknownName(InputError):
    def __init__(self, what: str, name: str, known: Iterable[str]) -> None:
        spellings = {other.lower(): other for other in sorted(known)}
        self.nearest = [spellings[match] for match in get_close_matches(name.lower(), spellings)]
        hint = f"; did you mean {' or '.join(self.nearest)}?" if self.nearest else ""
        super().__init__(f"there is no {what} {name}{hint}")


def find_partition(state: State, name: str | None) -> tuple[str, Cluster]:
    """Without a name: `default`, or the only one. Before any configuration it is empty."""
    partitions = state.partitions
    if not partitions:
        return name or DEFAULT_PARTITION, EMPTY_CLUSTER
    if name is None:
        if DEFAULT_PARTITION not in partitions and len(partitions) > 1:
            raise InputError(f"choose a partition: {', '.join(sorted(partitions))}")
        name = DEFAULT_PARTITION if DEFAULT_PARTITION in partitions else next(iter(partitions))
    if name not in partitions:
        raise UnknownName("partition", name, partitions)
    return name, partitions[name]
