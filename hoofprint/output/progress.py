"""Progress of long work, on standard error and only if that is a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Generic, TypeVar

T = TypeVar("T")
_WORTH_SHOWING = 5000

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]
"""Takes a description and a total, and gives a function to call with how much is done."""


def no_progress(description: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _: None)


def _is_shown(total: int) -> bool:
    return total >= _WORTH_SHOWING and sys.stderr.isatty()


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with how much is done."""
    if not _is_shown(total):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.update(task, completed=done)


class Tracked(Generic[T]):
    """Shows progress each time that it is read."""

    def __init__(self, items: Iterable[T], description: str, total: int) -> None:
        self._items, self._description, self._total = items, description, total

    def __iter__(self) -> Iterator[T]:
        return self._reporting() if _is_shown(self._total) else iter(self._items)

    def _reporting(self) -> Iterator[T]:
        with progress(self._description, self._total) as report:
            for done, item in enumerate(self._items):
                if not done % 500:
                    report(done)
                yield item
