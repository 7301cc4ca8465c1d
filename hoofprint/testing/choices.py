"""Every random choice goes through here, so that Hypothesis can replay and shrink it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices:
    """A failure shrinks towards the first option, so the plainest comes first."""

    def __init__(self, below: Callable[[int], int]) -> None:
        self._below = below

    def pick(self, options: Sequence[T]) -> T:
        return options[self._below(len(options))]

    def one_in(self, chances: int) -> bool:
        return self._below(chances) == chances - 1

    def some(self, **options: Sequence[object]) -> dict[str, object]:
        """One option for each name, without those that came out as None."""
        picked = {name: self.pick(values) for name, values in options.items()}
        return {name: value for name, value in picked.items() if value is not None}


def rarely(*values: T, odds: int = 4) -> tuple[T | None, ...]:
    """Options of which one in `odds` is among `values`, and the others are None."""
    return (None,) * (len(values) * (odds - 1)) + values
