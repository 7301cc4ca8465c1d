"""Reading the debugger's commands from a terminal or a pipe. No mistake ends the session."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import click

from hoofprint.debugger.answers import Mistake
from hoofprint.debugger.session import Session
from hoofprint.debugger.verbs import completions, split_line
from hoofprint.domain.errors import HoofprintError, InputError
from hoofprint.output.options import print_json
from hoofprint.output.text import plain

MAX_LINE = 8000
_COMPLETIONS_SHOWN = 500
_LAST_WORD = re.compile(r"(.*[\s()<>=]|)(.*)", re.DOTALL)


def run_prompt(session: Session) -> None:
    if sys.stdin is None:
        raise InputError("standard input is closed, so no command can be read")
    interactive = sys.stdin.isatty() and sys.stdout.isatty()
    if interactive and not session.as_json:
        click.echo("Type help for the commands. Tab completes; Ctrl-D leaves.")
    session.where()
    last_move = ""
    with suppress(EOFError):
        for line in _typed(session) if interactive else _piped(session):
            if not (line := line.strip() or last_move) or line.startswith("#"):
                continue
            try:
                if len(line) > MAX_LINE:
                    raise InputError(f"the line is longer than {MAX_LINE:,} characters")
                command, text = split_line(line)
                last_move = line if command.repeats and interactive else ""
                command.run(session, text)
            except HoofprintError as error:
                _complain(session, str(error))
            except KeyboardInterrupt:
                if not interactive:
                    raise
                click.echo(f"\nInterrupted, at event {session.cursor.moment.seq}.", err=True)


def _complain(session: Session, message: str) -> None:
    if session.as_json:
        print_json(Mistake(message))
    else:
        click.echo(f"Error: {plain(message, keep_lines=True)}", err=True)


def _prompt(session: Session) -> str:
    return f"(#{session.cursor.moment.seq}) "


def _piped(session: Session) -> Iterator[str]:
    """Each command is shown before its answer, so that the output reads as a session."""
    sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)  # type: ignore[union-attr]
    read = partial(sys.stdin.readline, MAX_LINE + 2)
    for line in iter(read, ""):
        rest = line
        while len(rest) > MAX_LINE and not rest.endswith("\n"):
            rest = read()
        if line.strip()[:1] not in ("", "#") and not session.as_json:
            click.echo(_prompt(session) + plain(line.strip()[:200]))
        yield line


def _typed(session: Session) -> Iterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import CompleteEvent, Completer, Completion
    from prompt_toolkit.document import Document
    from prompt_toolkit.shortcuts import CompleteStyle

    class Offers(Completer):
        def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
            match = _LAST_WORD.fullmatch(document.text_before_cursor)
            assert match
            before, word = match.groups()
            for offer in completions(session, before, word)[:_COMPLETIONS_SHOWN]:
                yield Completion(f"{offer} ", -len(word), display=plain(offer))

    prompt: PromptSession[str] = PromptSession(
        completer=Offers(), complete_while_typing=False, complete_style=CompleteStyle.READLINE_LIKE
    )
    while True:
        with suppress(KeyboardInterrupt):  # it drops the line
            yield from prompt.prompt(_prompt(session)).split("\n")
