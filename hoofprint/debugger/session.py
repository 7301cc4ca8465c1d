"""The debugger's commands. Each parses its words, calls one function and prints."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count as counter

import click

from hoofprint.debugger import breakpoints as stops
from hoofprint.debugger import render as view
from hoofprint.debugger.answers import NewBreakpoint, Points
from hoofprint.debugger.cursor import Cursor
from hoofprint.domain.errors import InputError
from hoofprint.explain.answers import Eta, Waited
from hoofprint.explain.explanation import explain, explain_eta, explain_whole_wait
from hoofprint.explain.render import answer_text
from hoofprint.output.events import EventPrinter
from hoofprint.output.options import print_json
from hoofprint.output.progress import progress
from hoofprint.output.text import plain
from hoofprint.query.names import UnknownName
from hoofprint.query.scope import find_scope
from hoofprint.query.search import NOUNS, find_events
from hoofprint.timetravel.conditions import Expression, parse_condition
from hoofprint.timetravel.conditions.fields import Reading
from hoofprint.timetravel.diff import compare_states
from hoofprint.timetravel.log import configuration_notes
from hoofprint.timetravel.render.diff import print_diff
from hoofprint.timetravel.render.state import VIEWS, print_state
from hoofprint.timetravel.render.story import print_story, print_story_json
from hoofprint.timetravel.render.when import search_and_print
from hoofprint.timetravel.state import describe_cluster
from hoofprint.timetravel.story import StoryReader, find_subjects

_LOG_LINES = 10
_QUESTIONS: dict[str, Callable[..., Waited | Eta]] = {
    "--wait": explain_whole_wait,
    "--eta": explain_eta,
}


class Session:
    def __init__(self, cursor: Cursor, *, as_json: bool) -> None:
        self.cursor = cursor
        self.as_json = as_json
        self.watches: dict[int, Expression] = {}
        self.breakpoints: dict[int, stops.Breakpoint] = {}
        self._numbers = counter(1)
        self._seen: dict[int, Reading] = {}

    def say(self, answer: object, *lines: str) -> None:
        if self.as_json:
            print_json(answer)
        else:
            click.echo("\n".join(lines))

    def where(self, text: str = "", hits: Sequence[int] = (), note: str = "") -> None:
        _words(text, 0)
        cursor = self.cursor
        self.say(
            view.describe_position(cursor, self.watches, hits),
            *filter(None, [note]),
            *(view.breakpoint_text(number, self.breakpoints[number]) for number in hits),
            *view.position_lines(cursor, self.watches, self._seen),
        )
        self._seen = {number: watch.read(cursor.cluster) for number, watch in self.watches.items()}

    def step(self, text: str, direction: int = 1) -> None:
        self.cursor.step(text, direction)
        self.where()

    def step_batches(self, text: str, direction: int = 1) -> None:
        self.cursor.step_batches(text, direction)
        self.where()

    def goto(self, text: str) -> None:
        self.cursor.go(self.cursor.locate(_required(text, "a moment, such as 09:30 or start")))
        self.where()

    def run(self, text: str, direction: int = 1) -> None:
        _words(text, 0)
        cursor = self.cursor
        edge = cursor.store.head().seq if direction > 0 else 0
        search = stops.next_hits if direction > 0 else stops.previous_hits
        with progress("Searching", abs(edge - cursor.moment.seq)) as report:
            hits = search(cursor, list(self.breakpoints.values()), report)
        cursor.go_to_event(hits[0].seq if hits else edge)
        reached = [n for n, p in self.breakpoints.items() if any(p is h.breakpoint for h in hits)]
        self.where(hits=reached, note="" if hits else "No breakpoint on the way.")

    def evaluate(self, text: str) -> None:
        expression = stops.read_expression(self.cursor, text)
        value = expression.read(self.cursor.cluster)
        self.say(view.describe_value(expression, value), view.value_text(expression, value))

    def watch(self, text: str) -> None:
        expression = stops.read_expression(self.cursor, text)
        self.watches[next(self._numbers)] = expression
        self.where()

    def add_breakpoint(self, text: str) -> None:
        first, _, rest = _required(text, "a condition, a value, or: event TYPE").partition(" ")
        point: stops.Breakpoint
        if first.lower() == "event":
            words = _words(_required(rest, "an event type, or a pair such as: app NAME"))
            point = stops.EventBreak(text, stops.read_filter(self.cursor, words))
        else:
            point = stops.read_expression(self.cursor, text)
        self.breakpoints[number := next(self._numbers)] = point
        self.say(NewBreakpoint(number, point.text), view.breakpoint_text(number, point))

    def show_points(self, text: str = "") -> None:
        _words(text, 0)
        lines = [view.breakpoint_text(*item) for item in self.breakpoints.items()]
        lines += [plain(f"Watch {number}: {watch.text}") for number, watch in self.watches.items()]
        points = Points(
            {number: point.text for number, point in self.breakpoints.items()},
            {number: watch.text for number, watch in self.watches.items()},
        )
        self.say(points, *(lines or ["No breakpoints or watches."]))

    def delete(self, text: str) -> None:
        numbers = {str(number): number for number in (*self.breakpoints, *self.watches)}
        words = _words(_required(text, "the number of a breakpoint or watch, or all"))
        if words != ["all"] and (unknown := [word for word in words if word not in numbers]):
            raise InputError(f"there is no breakpoint or watch {unknown[0]:.60}; try list")
        for word in numbers if words == ["all"] else words:
            self.breakpoints.pop(numbers[word], None)
            self.watches.pop(numbers[word], None)
        self.show_points()

    def state(self, text: str) -> None:
        cursor = self.cursor
        words, everything = _with_all(text.lower(), 1)
        if words and words[0] not in VIEWS:
            raise UnknownName("view", words[0], VIEWS)
        store, state, partition = cursor.store, cursor.state, cursor.partition
        part = words[0] if words else None
        if self.as_json:
            print_json(describe_cluster(state, partition, cursor.cluster, part, store))
        else:
            print_state(store, state, cursor.moment.at, partition, part, everything=everything)

    def explain(self, text: str) -> None:
        cursor = self.cursor
        words = _words(text)
        question = _QUESTIONS[words.pop()] if words and words[-1] in _QUESTIONS else explain
        (name,) = _words(_required(shlex.join(words), "the name of an ask or application"), 1)
        found = question(cursor.store, name, cursor.moment, cursor.partition, cursor.state)
        self.say(found, answer_text(found))

    def story(self, text: str) -> None:
        store, partition = self.cursor.store, self.cursor.partition
        words, everything = _with_all(text, 2)
        kind = next((kind for kind in NOUNS if words[:-1] == [kind]), None)
        if len(words) != (2 if kind else 1):
            raise InputError(f"expected a name, which one of {', '.join(NOUNS)} may precede")
        subject, *_ = find_subjects(store, words[-1], self.cursor.moment.seq, kind, partition)
        story = StoryReader(store, subject, 0, self.cursor.moment.seq)
        if self.as_json:
            print_story_json(story)
        else:
            print_story(story, everything=everything)

    def diff(self, text: str) -> None:
        cursor = self.cursor
        words, everything = _with_all(text, 2)
        moments = [cursor.locate(word) for word in words] or [cursor.previous]
        before, after = (cursor.states.state(m.seq) for m in [*moments, cursor.moment][:2])
        diff = compare_states(cursor.store, before, after, cursor.partition)
        if self.as_json:
            print_json(diff)
        else:
            print_diff(diff, everything=everything)

    def when(self, text: str) -> None:
        condition = parse_condition(text)
        scope = find_scope(self.cursor.store, partition=self.cursor.partition)
        search_and_print(condition, scope, as_json=self.as_json)

    def log(self, text: str) -> None:
        words, seq = _words(text), self.cursor.moment.seq
        counted = words and words[0].isdecimal() and len(words[0]) < 19
        last = int(words.pop(0)) if counted else _LOG_LINES
        wanted = stops.read_filter(self.cursor, words)
        printer = EventPrinter(
            seq, partial(configuration_notes, self.cursor.store), as_json=self.as_json
        )
        printer.print(find_events(self.cursor.store, wanted, 0, seq, last=last))
        if not (printer.printed or self.as_json):
            click.echo("No such events up to here.")


def _words(text: str, most: int | None = None) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError:
        raise InputError("a quote is not closed, or a backslash ends the line") from None
    if most is not None and len(words) > most:
        raise InputError(f"'{words[most]:.60}' is one word too many; try help")
    return words


def _with_all(text: str, most: int) -> tuple[list[str], bool]:
    """The words, and whether `--all` ends them."""
    return _words(text.removesuffix("--all"), most), text.endswith("--all")


def _required(text: str, what: str) -> str:
    if not text:
        raise InputError(f"expected {what}")
    return text
