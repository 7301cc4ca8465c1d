"""A story for people, and as JSON."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice

import click

from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.output.diff.render import change_lines
from hoofprint.output.documents import Document, stream_json
from hoofprint.output.events import EventLines, event_document, sentence
from hoofprint.output.text import count, plain
from hoofprint.query.search import NOUNS
from hoofprint.timetravel.story import Entry, Story, Subject

_OPENING, _CLOSING = 20, 80


def print_story(story: Story, others: Sequence[Subject] = (), *, everything: bool = False) -> None:
    """A long one loses its middle, unless `everything` is wanted."""
    click.secho(f"The story of {_title(story.subject)}", bold=True)
    teller, entries = _Teller(story), iter(story)
    teller.tell(islice(entries, None if everything else _OPENING))
    if closing := deque(enumerate(entries), _CLOSING):
        if skipped := closing[0][0]:
            click.echo(f"... {count(skipped, 'event')} left out; --all shows them ...")
        teller.tell(entry for _, entry in closing)
    if not teller.life:
        click.echo("Nothing happened to it in this period.")
    for other in others:
        options = [f"--kind {other.kind}"] * (other.kind != story.subject.kind)
        options += [f"--partition {other.partition}"] * (other.partition != story.subject.partition)
        click.echo(plain(f"There is also {_title(other)}: add {' '.join(options)}."))


def _title(subject: Subject) -> str:
    where = "" if subject.partition == DEFAULT_PARTITION else f" in partition {subject.partition}"
    return plain(f"{NOUNS[subject.kind]} {subject.name}{where}")


class _Teller:
    def __init__(self, story: Story) -> None:
        self._story = story
        self._lines = EventLines(story.upto)
        self._last_cause: int | None = None
        self.life = 0

    def tell(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if not self.life:
                click.secho(self._lines.header, bold=True)
            if entry.life > max(self.life, 1):
                click.echo(f"-- life {entry.life:,} of this name --")
            self.life = entry.life
            notes = [f"{self._lines.margin}  {note}" for note in self._notes(entry)]
            click.echo("\n".join([self._lines.line(entry.event), *notes]))

    def _notes(self, entry: Entry) -> list[str]:
        if entry.change:
            before, after = entry.change
            if after is None:
                return ["it leaves this queue out"]
            opening = ["it names this queue"] if before is None else []
            return [*opening, *change_lines(entry.change)]
        # Neighbours with one cause, such as the releases on a removed node, give it once.
        repeated, self._last_cause = entry.event.cause == self._last_cause, entry.event.cause
        causes = [] if repeated else self._story.because(entry)
        return [f"because of event {cause.seq}: {sentence(cause)}" for cause in causes]


def _entry_document(story: Story, entry: Entry) -> Document:
    return {
        "life": entry.life,
        "event": event_document(entry.event),
        "because": [event_document(cause) for cause in story.because(entry)],
        "change": entry.change._asdict() if entry.change else None,
    }


def print_story_json(story: Story, others: Sequence[Subject] = ()) -> None:
    """One document on one line, written as it is read."""
    head = {**story.subject._asdict(), "others": [other._asdict() for other in others]}
    stream_json(head, "entries", (_entry_document(story, entry) for entry in story))
    click.echo("}")
