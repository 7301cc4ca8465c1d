"""A story for people, and as JSON."""

import click

from hoofprint.domain.events import SlotTaken
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.output.diff.render import change_lines
from hoofprint.output.documents import stream_json
from hoofprint.output.events import EventLines, sentence
from hoofprint.output.text import count, plain
from hoofprint.query.render import note_provenance
from hoofprint.query.search import NOUNS
from hoofprint.timetravel.answers import StoryEntry, Subject
from hoofprint.timetravel.story import StoryReader

_OPENING, _CLOSING = 20, 80


def print_story(story: StoryReader, *, everything: bool = False) -> None:
    """Unless `everything` is wanted, a long one loses its middle, and bookkeeping is left out."""
    click.secho(f"The story of {_title(story.heading)}", bold=True)
    if story.heading.provenance:
        note_provenance(story.heading.provenance)
    printer = _EntryPrinter(story.upto)
    for entry in story if everything else story.abridged(_OPENING, _CLOSING):
        if isinstance(entry, int):
            click.echo(f"... {count(entry, 'event')} left out; --all shows them ...")
        elif everything or not isinstance(entry.event.event, SlotTaken):
            printer.print(entry)
    if not printer.life:
        click.echo("Nothing happened to it in this period.")
    for other in story.heading.others:
        options = [f"--kind {other.kind}"] * (other.kind != story.heading.kind)
        options += [f"--partition {other.partition}"] * (other.partition != story.heading.partition)
        click.echo(plain(f"There is also {_title(other)}: add {' '.join(options)}."))


def _title(subject: Subject) -> str:
    where = "" if subject.partition == DEFAULT_PARTITION else f" in partition {subject.partition}"
    return plain(f"{NOUNS[subject.kind]} {subject.name}{where}")


class _EntryPrinter:
    def __init__(self, last_seq: int) -> None:
        self._lines = EventLines(last_seq)
        self._last_cause: int | None = None
        self.life = 0

    def print(self, entry: StoryEntry) -> None:
        if not self.life:
            click.secho(self._lines.header, bold=True)
        if entry.life > max(self.life, 1):
            click.echo(f"-- life {entry.life:,} of this name --")
        self.life = entry.life
        notes = [f"{self._lines.margin}  {note}" for note in self._notes(entry)]
        click.echo("\n".join([self._lines.line(entry.event.event), *notes]))

    def _notes(self, entry: StoryEntry) -> list[str]:
        if change := entry.change:
            if change.after is None:
                return ["it leaves this queue out"]
            opening = ["it names this queue"] if change.before is None else []
            return [*opening, *change_lines(change)]
        # Neighbours with one cause, such as the releases on a removed node, give it once.
        cause = entry.event.event.cause
        repeated, self._last_cause = cause == self._last_cause, cause
        causes = [] if repeated else [shown.event for shown in entry.because]
        return [f"because of event {event.seq}: {sentence(event)}" for event in causes]


def print_story_json(story: StoryReader) -> None:
    """One `Story` on one line, written as it is read."""
    stream_json(story.heading, "entries", story)
    click.echo("}")
