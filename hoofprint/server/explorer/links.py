"""Sentences in which every name leads to its page."""

import re
from collections.abc import Iterable, Mapping

from markupsafe import Markup, escape

from hoofprint.domain.events import Configured, Event
from hoofprint.output.text import plain, shortened
from hoofprint.query.search import Kind, names_in
from hoofprint.report.render.templates import legible
from hoofprint.server.explorer.address import Address

Names = Mapping[str, Kind]

_BY_PRECEDENCE: tuple[Kind, ...] = ("user", "queue", "node", "ask", "app")  # the last wins
_LONGEST_NAME = 48
_MOST_LINKS = 8  # in a sentence
_LINK = Markup('<a href="{}" title="{}">{}</a>')


def names_of(events: Iterable[Event]) -> dict[str, Kind]:
    found = [event for event in events if type(event) is not Configured]
    return {
        name: kind
        for kind in _BY_PRECEDENCE
        for event in found
        for name in names_in(event, kind)
        if kind != "queue" or name.partition(".")[0] == "root"  # not as it was requested
    }


def linked(address: Address, sentence: str, names: Names) -> Markup:
    text = str(legible(sentence))
    spelled = {plain(name): name for name in names if plain(name) in text}
    if not spelled:
        return escape(text)
    choices = "|".join(map(re.escape, sorted(spelled, key=len, reverse=True)))
    # Only whole words, so that the name 4 is not found in `vcore=4` or in a time.
    pattern = rf"(?<![^\s(\[])({choices})(?=$|[\s)\]]|'s|[,.:;](?:\s|$))"
    return Markup().join(
        _LINK.format(address.select(**{names[name]: name}), part, shortened(part, _LONGEST_NAME))
        if number % 2 and (name := spelled[part])
        else part
        for number, part in enumerate(re.split(pattern, text, maxsplit=_MOST_LINKS))
    )
