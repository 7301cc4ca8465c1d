"""The Hypothesis strategies."""

from collections.abc import Callable
from functools import cache
from typing import Any

from hypothesis import strategies as st

from hoofprint.domain.time import parse_seconds
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing.choices import Choices
from hoofprint.testing.configs import random_config
from hoofprint.testing.script import LONGEST_WAIT, Script, play


@cache
def _below(bound: int) -> st.SearchStrategy[int]:
    return st.sampled_from(range(bound))


def choices_of(draw: Callable[[st.SearchStrategy[int]], int]) -> Choices:
    return Choices(lambda bound: draw(_below(bound)))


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
    script, scheduler = Script.begin(choices_of(draw), config), Scheduler(INITIAL)

    @st.composite
    def next_batch(draw: st.DrawFn) -> list[dict[str, Any]]:
        """Nothing, for the one choice that lets a failure shed this step."""
        choices = choices_of(draw)
        if not choices.pick(range(steps + 1)):
            return []
        return script.next_batch(choices, scheduler, longest_wait)

    history: list[dict[str, Any]] = []
    for step in range(steps + 1):
        if batch := draw(next_batch()) if step else script.opening:
            history += batch
            play(scheduler, batch)
    return history
