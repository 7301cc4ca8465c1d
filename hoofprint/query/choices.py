"""A word that must be one of a few."""

from collections.abc import Sequence
from typing import TypeVar

from hoofprint.domain.errors import InputError

Word = TypeVar("Word", bound=str)


def choose(argument: str, given: str, choices: Sequence[Word]) -> Word:
    """In any letter case, as on the command line."""
    for choice in choices:
        if choice.lower() == given.lower():
            return choice
    raise InputError(f"{argument}: {given!r:.60} is not one of {', '.join(choices)}")
