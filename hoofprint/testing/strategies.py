"""The Hypothesis strategies."""

from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any

from hypothesis import strategies as st

from hoofprint.api import open_log
from hoofprint.domain.time import parse_seconds
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.choices import Choices
from hoofprint.testing.configs import random_config
from hoofprint.testing.script import LONGEST_WAIT, Script, play

_BYTES_PER_STEP = 64
_BYTES_PER_HISTORY = 3000  # Hypothesis complains of over 4,096


@cache
def _below(bound: int) -> st.SearchStrategy[int]:
    return st.sampled_from(range(bound))


def choices_of(draw: Callable[[st.SearchStrategy[int]], int]) -> Choices:
    return Choices(lambda bound: draw(_below(bound)))


def _choices_from(data: bytes) -> Choices:
    """A byte for each choice, so that a step costs one draw and still shrinks towards zeros."""
    rest, overflow = iter(data), Random(data)

    def below(bound: int) -> int:
        byte = next(rest, None)
        if byte is None or (byte and bound > 256):
            return overflow.randrange(bound) if any(data) else 0
        return byte % bound

    return Choices(below)


def _warm_up() -> None:
    """The first log of a process loads libraries, which would break Hypothesis's deadline."""
    with open_log() as log:
        log.apply({"op": "configure", "config": ""})


_warm_up()


@st.composite
def configurations(draw: st.DrawFn) -> str:
    """The text of a valid queues.yaml."""
    return random_config(choices_of(draw))


@st.composite
def histories(
    draw: st.DrawFn, config: str | None = None, *, steps: int = 30, max_wait: float | None = None
) -> list[dict[str, Any]]:
    """The commands of a cluster's life, for a new log. Some of them will be rejected.

    `config` is the text of a queues.yaml, or of a file that holds one. Without it, the
    configuration is random and is reloaded now and then. After the first batch come up to `steps`
    more, each at most `max_wait` seconds after the one before.
    """
    longest_wait = LONGEST_WAIT if max_wait is None else max(1, parse_seconds(max_wait))
    size = max(1, min(_BYTES_PER_STEP, _BYTES_PER_HISTORY // (steps + 1)))
    some_bytes = st.binary(min_size=size, max_size=size)
    script, scheduler = Script.begin(_choices_from(draw(some_bytes)), config), Scheduler(INITIAL)
    history = list(script.opening)
    play(scheduler, history)
    for data in draw(st.lists(some_bytes, min_size=steps, max_size=steps)):
        if data[0]:  # a zero lets a failure shed this step
            batch = script.next_batch(_choices_from(data[1:] or data), scheduler, longest_wait)
            history += batch
            play(scheduler, batch)
    return history
