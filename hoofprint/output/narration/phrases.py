"""The table of sentences, and the phrases that they share."""

from collections.abc import Callable
from typing import Any, TypeVar

from hoofprint.domain import events as ev
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.resources import Resources

E = TypeVar("E", bound=ev.Event)
SENTENCES: dict[type[ev.Event], Callable[[Any], str]] = {}


def tells(kind: type[E]) -> Callable[[Callable[[E], str]], Callable[[E], str]]:
    return lambda sentence: SENTENCES.setdefault(kind, sentence)


def the_ask(event: ev.AskEvent) -> str:
    return f"{'placeholder' if event.placeholder else 'ask'} {event.key} of {event.app}"


def amount_change(before: Resources, after: Resources) -> tuple[str, str]:
    """Both sides, with only the types that differ."""
    differing = sorted(kind for kind in before | after if before.get(kind) != after.get(kind))

    def side(amount: Resources) -> str:
        kept = {kind: amount[kind] for kind in differing if kind in amount}
        return format_resources(kept) if kept else f"no {' or '.join(differing)}"

    return side(before), side(after)


def bound(amount: Resources | None) -> str:
    return format_resources(amount) if amount else "none"


def one_line(reason: str) -> str:
    return reason.replace("\n", "; ")
