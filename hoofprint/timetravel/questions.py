"""`story` and `when` as one answer each. The command line prints the same parts as they come."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from hoofprint.domain.time import from_datetime
from hoofprint.eventstore import EventStore
from hoofprint.output.documents import in_seconds
from hoofprint.query.choices import choose
from hoofprint.query.scope import Scope
from hoofprint.query.search import NOUNS
from hoofprint.timetravel.answers import Story, When
from hoofprint.timetravel.conditions import parse_condition
from hoofprint.timetravel.story import find_story
from hoofprint.timetravel.when import find_when

Collect = Callable[[Iterable[Any]], list[Any]]
"""`list`, or a function that refuses too long a one."""


def whole_story(
    store: EventStore,
    name: str,
    start: str | None,
    end: str | None,
    kind: str | None,
    partition: str | None,
    collect: Collect = list,
) -> Story:
    chosen = None if kind is None else choose("kind", kind, list(NOUNS))
    story = find_story(store, name, start, end, kind=chosen, partition=partition)
    return replace(story.heading, entries=collect(story))


def whole_when(scope: Scope, condition: str, collect: Collect = list) -> When:
    heading, found = find_when(scope, parse_condition(condition))
    periods = collect(found)
    total = sum(from_datetime(period.end) - from_datetime(period.start) for period in periods)
    return replace(heading, periods=periods, total_s=in_seconds(total))
