"""Cuts a failing history down. Any part of a history is one too, so this needs no strategy."""

from collections.abc import Callable, Iterator

from hoofprint.domain.time import HOUR, MINUTE, SECOND, parse_instant
from hoofprint.testing.parts import Command
from hoofprint.testing.script import in_seconds

History = list[Command]

_OPTIONAL = (
    *("groups", "tags", "gang", "attributes", "reason", "priority", "placeholder", "task_group"),
    *("required_node", "node_selector", "allow_preempt_self", "allow_preempt_other", "originator"),
    "facts",
)


def shrink(history: History, fails: Callable[[History], bool]) -> History:
    """A history that still fails, and from which no command, field or wait can go."""
    while True:
        shorter = _without_commands(history, fails)
        for index in range(len(shorter)):
            for variants in (_with_shorter_wait, _with_plainer_command):
                while plainer := next(filter(fails, variants(shorter, index)), None):
                    shorter = plainer
        if shorter == history:
            return history
        history = shorter


def _without_commands(history: History, fails: Callable[[History], bool]) -> History:
    size = len(history)
    while size := size // 2:
        for start in reversed(range(0, len(history), size)):
            rest = history[:start] + history[start + size :]
            if rest and fails(rest):
                history = rest
    return history


def _with_shorter_wait(history: History, index: int) -> Iterator[History]:
    """Batches stay apart. A wait of whole seconds only ever gets shorter."""
    times = [0, *(parse_instant(command["at"]) for command in history)]
    wait = times[index + 1] - times[index]
    plain = [shorter for shorter in (SECOND, MINUTE, HOUR) if shorter < wait]
    for new in (*plain, wait + -wait % SECOND):
        if new != wait:
            later = zip(history[index:], times[index + 1 :], strict=True)
            yield history[:index] + [c | {"at": in_seconds(at - wait + new)} for c, at in later]


def _with_plainer_command(history: History, index: int) -> Iterator[History]:
    command = history[index]
    for field in _OPTIONAL:
        if field in command:
            plainer = {name: value for name, value in command.items() if name != field}
            yield [*history[:index], plainer, *history[index + 1 :]]
