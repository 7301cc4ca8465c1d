"""Events as lines for people, and as JSON."""

import json
import sys
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import lru_cache
from typing import Any, Self

import click
import msgspec
from msgspec.structs import asdict

from hoofprint.domain.codec import decode
from hoofprint.domain.events import Configured, Event
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import format_instant, from_datetime
from hoofprint.output.narration import describe
from hoofprint.output.text import plain
from hoofprint.output.units import clock
from hoofprint.output.zones import zone_name

INSTANTS = ("at", "deadline", "since", "not_before", "until")
_encode = msgspec.json.Encoder().encode
# The events of a batch share one time.
_iso = lru_cache(maxsize=64)(format_instant)


class ShownEvent:
    """An event inside an answer. Its JSON is that of `log --json`."""

    def __init__(self, event: Event) -> None:
        self.event = event

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ShownEvent) and self.event == other.event

    def to_builtins(self) -> dict[str, Any]:
        return event_document(self.event)

    @classmethod
    def from_builtins(cls, fields: dict[str, Any]) -> Self:
        times = {
            n: from_datetime(datetime.fromisoformat(fields[n])) for n in INSTANTS if fields.get(n)
        }
        return cls(decode(fields["type"], _encode(fields | times)))


def event_document(event: Event) -> dict[str, Any]:
    """The stored fields, with instants as ISO times."""
    document: dict[str, Any] = msgspec.to_builtins(_fields(event))
    return document


def event_json(event: Event) -> str:
    """`event_document` on one line of ASCII, so that no name can act on a terminal."""
    line = _encode(_fields(event))
    if line.isascii():
        return line.decode()
    return json.dumps(event_document(event), separators=(",", ":"))


def _fields(event: Event) -> dict[str, Any]:
    fields = asdict(event)
    for name in INSTANTS:
        if (instant := fields.get(name)) is not None:
            fields[name] = _iso(instant)
    return fields


def sentence(event: Event) -> str:
    """With the partition, unless it is the default one, and with who asked."""
    fields = asdict(event)
    text = describe(event)
    if (partition := fields.get("partition", DEFAULT_PARTITION)) != DEFAULT_PARTITION:
        text = f"[{plain(partition)}] {text}"
    return f"{text}  [by {plain(fields['actor'])}]" if "actor" in fields else text


class EventLines:
    """Columns whose widths are known beforehand, so that they can stream."""

    def __init__(self, last_seq: int) -> None:
        self._width = max(len("SEQ"), len(str(last_seq)))
        time = f"TIME ({zone_name()})".ljust(len(clock(0)))
        self._clock = lru_cache(maxsize=1)(lambda at: clock(at).ljust(len(time)))
        self.header = f"{'SEQ':>{self._width}}  {time}  EVENT"
        self.margin = " " * self.header.rindex("EVENT")

    def line(self, event: Event) -> str:
        return f"{event.seq:>{self._width}}  {self._clock(event.at)}  {sentence(event)}"


class EventPrinter:
    def __init__(
        self, last_seq: int, notes: Callable[[Configured], Iterable[str]], *, as_json: bool = False
    ) -> None:
        """`notes` gives the lines that go under a configuration."""
        self._notes = notes
        self._lines = EventLines(last_seq)
        self._as_json = as_json
        self.printed = 0

    def print(self, events: Iterable[Event]) -> None:
        line = event_json if self._as_json else self._lines.line
        for event in events:
            if not (self.printed or self._as_json):
                click.secho(self._lines.header, bold=True)
            sys.stdout.write(f"{line(event)}\n")  # `click.echo` would flush each line
            if type(event) is Configured and not self._as_json:
                sys.stdout.writelines(f"{self._lines.margin}  {n}\n" for n in self._notes(event))
            self.printed += 1
        sys.stdout.flush()
