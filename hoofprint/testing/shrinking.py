"""Cuts a failing history down. Any part of a history is one too, so this needs no strategy."""

from collections.abc import Callable, Iterator

from hoofprint.testing.parts import Command

History = list[Command]

_OPTIONAL = (
    *("groups", "tags", "gang", "priority", "task_group", "required_node", "node_selector"),
    *("allow_preempt_self", "allow_preempt_other", "originator", "attributes", "reason"),
)


def shrink(history: History, fails: Callable[[History], bool]) -> History:
    """A history that still fails, and from which no command or optional field can go."""
    while True:
        shorter = _without_commands(history, fails)
        for index in range(len(shorter)):
            while plainer := next(filter(fails, _with_plainer_command(shorter, index)), None):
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


def _with_plainer_command(history: History, index: int) -> Iterator[History]:
    command = history[index]
    for field in _OPTIONAL:
        if field in command:
            plainer = {name: value for name, value in command.items() if name != field}
            yield [*history[:index], plainer, *history[index + 1 :]]
