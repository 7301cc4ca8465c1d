"""The table of the debugger's commands: their names, help and completions."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from hoofprint.debugger.session import Session
from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.errors import InputError
from hoofprint.query.names import UnknownName
from hoofprint.query.search import NOUNS
from hoofprint.timetravel.conditions import complete
from hoofprint.timetravel.conditions.names import known_names
from hoofprint.timetravel.conditions.tokens import spell
from hoofprint.timetravel.render.state import VIEWS

Offer = Callable[[Session, str], Iterable[str]]
"""The words that could follow the arguments so far."""

_SYNTAX = """
A VALUE:      queue root.a pending cores | node n1 available memory | app etl state
A CONDITION:  user ana usage cores >= 8 and not (app etl state is Running)
A FILTER:     event types, and pairs such as: app etl, ask KEY, node n1, queue root.a, user ana
WHEN:         start, end, 120, 09:30, 2026-03-01T09:30, or -2h before the last event
Tab completes. The start of a command is enough. Enter alone repeats a move."""


class Command(NamedTuple):
    arguments: str
    summary: str
    run: Callable[[Session, str], None]
    offer: Offer = lambda _, __: ()
    repeats: bool = False


def _names(session: Session, *kinds: str) -> list[str]:
    cluster = session.cursor.cluster
    return sorted({spell(name) for kind in kinds for name in known_names(cluster, kind)})


def _expression(session: Session, text: str) -> Iterable[str]:
    return complete(text, session.cursor.cluster)


def _filter(session: Session, text: str) -> Iterable[str]:
    last = text.split()[-1:]
    return _names(session, *last) if last and last[0] in NOUNS else [*NOUNS, *EVENT_TYPES]


def _breakpoint(session: Session, text: str) -> Iterable[str]:
    if text.split()[:1] == ["event"]:
        return _filter(session, text)
    return [*_expression(session, text), *([] if text else ["event"])]


def _first(offer: Callable[[Session], Iterable[str]]) -> Offer:
    return lambda session, text: () if text else offer(session)


def _help(session: Session, text: str) -> None:
    names = [find_command(word) for word in text.split()] or list(COMMANDS)
    rows = {f"{name} {COMMANDS[name].arguments}".strip(): COMMANDS[name].summary for name in names}
    width = max(map(len, rows))
    session.say(rows, *(f"{call:{width}}  {summary}" for call, summary in rows.items()), _SYNTAX)


def _quit(_: Session, __: str) -> None:
    raise EOFError


def _move(arguments: str, summary: str, run: Callable[..., None], direction: int) -> Command:
    return Command(arguments, summary, partial(run, direction=direction), repeats=True)


_ENDS = _first(lambda _: ["start", "end"])
COMMANDS: dict[str, Command] = {
    "step": _move("[N|SPAN]", "Forwards by events, or by a span such as 5m.", Session.step, 1),
    "back": _move("[N|SPAN]", "Backwards by events, or by a span.", Session.step, -1),
    "next": _move("[N]", "To the end of the next batch.", Session.step_batches, 1),
    "prev": _move("[N]", "To the end of the previous batch.", Session.step_batches, -1),
    "continue": _move("", "Forwards to a breakpoint.", Session.run, 1),
    "reverse": _move("", "Backwards to a breakpoint.", Session.run, -1),
    "goto": Command("WHEN", "To an event or a time.", Session.goto, _ENDS),
    "where": Command("", "Show the cursor and the watches.", Session.where),
    "print": Command("VALUE|CONDITION", "Show it once.", Session.evaluate, _expression),
    "watch": Command("VALUE|CONDITION", "Show it after every move.", Session.watch, _expression),
    "break": Command(
        "CONDITION|VALUE|event FILTER",
        "Stop where it becomes true, changes, or happens.",
        Session.add_breakpoint,
        _breakpoint,
    ),
    "list": Command("", "Show the breakpoints and watches.", Session.show_points),
    "delete": Command(
        "N...|all",
        "Remove breakpoints or watches.",
        Session.delete,
        lambda session, _: ["all", *map(str, sorted([*session.breakpoints, *session.watches]))],
    ),
    "state": Command("[VIEW] [--all]", "The state here.", Session.state, _first(lambda _: VIEWS)),
    "explain": Command(
        "KEY_OR_APP [--wait|--eta]",
        "Why it waits here, or what became of it.",
        Session.explain,
        _first(lambda session: _names(session, "ask", "app")),
    ),
    "story": Command(
        "[KIND] NAME [--all]",
        "Its life up to here.",
        Session.story,
        _first(lambda session: _names(session, *NOUNS)),
    ),
    "diff": Command(
        "[WHEN [WHEN]] [--all]",
        "What changed since then, or in the last move.",
        Session.diff,
        _ENDS,
    ),
    "when": Command("CONDITION", "When it held, in the whole log.", Session.when, _expression),
    "log": Command("[N] [FILTER]", "The last 10 events up to here, or N.", Session.log, _filter),
    "help": Command("[COMMAND]", "This list.", _help, lambda _, __: COMMANDS),
    "quit": Command("", "Leave. So does Ctrl-D.", _quit),
}
_SHORT = {"s": "step", "b": "back", "p": "print", "w": "watch", "?": "help", "exit": "quit"}


def find_command(word: str) -> str:
    """By its name, or the start of one."""
    word = _SHORT.get(word.lower(), word.lower())
    matches = [name for name in COMMANDS if name.startswith(word)]
    if len(matches) > 1:
        raise InputError(f"{word} could be {' or '.join(matches)}")
    if not matches:
        raise UnknownName("command", word[:60], COMMANDS, "try help")
    return matches[0]


def split_line(line: str) -> tuple[Command, str]:
    word, *rest = line.split(maxsplit=1)
    return COMMANDS[find_command(word)], "".join(rest).strip()


def completions(session: Session, before: str, word: str) -> list[str]:
    """What `word` could become, after the whole words in `before`."""
    try:
        command, text = split_line(before) if before.strip() else (None, "")
    except InputError:
        return []
    offered = command.offer(session, text) if command else COMMANDS
    return [offer for offer in offered if offer.lower().startswith(word.lower())]
