"""Finding events by what they are about."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, Self, cast

from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import (
    AskAdded,
    CommandRejected,
    Configured,
    Event,
    ForeignAllocated,
    VictimMarked,
)
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.eventstore import EventStore
from hoofprint.query.names import UnknownName

Kind = Literal["app", "ask", "node", "queue", "user"]

NOUNS: dict[Kind, str] = {
    "app": "application",
    "ask": "ask",
    "node": "node",
    "queue": "queue",
    "user": "user",
}
INTRODUCTIONS: dict[Kind, tuple[str, ...]] = {
    "app": ("app_submitted",),
    "ask": ("ask_added", "foreign_allocated"),
    "node": ("node_added",),
    "queue": ("configured", "queue_created"),
    "user": ("app_submitted",),
}
"""The types of event in which a name can be new."""

_FIELDS: dict[Kind, tuple[str, ...]] = {
    "app": ("app",),
    "ask": ("key", "placeholder_key", "preemptor_key"),
    "node": ("node", "placeholder_node", "required_node", "reported_node"),
    "queue": ("queue", "requested_queue"),
    "user": ("user",),
}
_NAMES_TO_SUGGEST_FROM = 50_000


def names_in(event: Event, kind: Kind) -> list[str]:
    """Those of the event itself, of its preemptor, and of the command that it rejects."""
    if type(event) is Configured:
        partitions = event.partitions.values() if kind == "queue" else ()
        return [path for partition in partitions for path in partition.queues]
    if type(event) is CommandRejected:
        return [name for field in _FIELDS[kind] if (name := event.command.get(field))]
    records = (event, event.preemptor) if type(event) is VictimMarked else (event,)
    return [name for it in records for field in _FIELDS[kind] if (name := getattr(it, field, None))]


def partitions_of(event: Event) -> Collection[str]:
    """Empty for a tick, which concerns them all."""
    if type(event) is Configured:
        return event.partitions
    if type(event) is CommandRejected:
        return [str(event.command.get("partition", DEFAULT_PARTITION))]
    return [name] if (name := getattr(event, "partition", None)) else []


def quoted(name: str) -> str:
    """As a payload spells it."""
    return json.dumps(name, ensure_ascii=False)


@dataclass(frozen=True, kw_only=True)
class EventFilter:
    """An event must pass every part that is set. `queue` includes the queues below it."""

    app: str | None = None
    ask: str | None = None
    node: str | None = None
    queue: str | None = None
    user: str | None = None
    actor: str | None = None
    partition: str | None = None
    types: Collection[str] = ()

    def __post_init__(self) -> None:
        for name in self.types:
            if name not in EVENT_TYPES:
                raise UnknownName("event type", name, EVENT_TYPES)

    @classmethod
    def about(
        cls, kind: str, name: str, partition: str | None = None, types: Collection[str] = ()
    ) -> Self:
        return cls(partition=partition, types=types, **{kind: name})

    def names(self) -> dict[Kind, str]:
        """The rarest kind first."""
        kinds: tuple[Kind, ...] = ("ask", "app", "node", "user", "queue")
        given = {kind: name for kind in kinds if (name := getattr(self, kind)) is not None}
        return {kind: name.lower() if kind == "queue" else name for kind, name in given.items()}

    def test(self) -> Callable[[Event], bool]:
        names, partition, actor = self.names().items(), self.partition, self.actor

        def passes(event: Event) -> bool:
            if partition is not None and partition not in (partitions_of(event) or [partition]):
                return False
            if actor is not None and getattr(event, "actor", None) != actor:
                return False
            return all(_is_about(event, kind, name) for kind, name in names)

        return passes


def _is_about(event: Event, kind: Kind, name: str) -> bool:
    if kind == "queue":
        return any(f"{path}.".startswith(f"{name}.") for path in names_in(event, kind))
    return name in names_in(event, kind)


def find_events(
    store: EventStore,
    wanted: EventFilter,
    after: int = 0,
    upto: int | None = None,
    *,
    last: int | None = None,
) -> Iterator[Event]:
    """Those with `after < seq <= upto`, oldest first; with `last`, only that many at the end."""
    events = scan_events(store, wanted, after, upto, reverse=last is not None)
    return events if last is None else reversed(list(islice(events, last)))


def scan_events(
    store: EventStore, wanted: EventFilter, after: int, upto: int | None, *, reverse: bool
) -> Iterator[Event]:
    needles = [
        quoted(name)[:-1] if kind == "queue" else quoted(name)
        for kind, name in wanted.names().items()
    ]
    if wanted.actor is not None:
        needles.append(f'"actor":{quoted(wanted.actor)}')
    events = store.events(
        after, upto, types=wanted.types or None, containing=needles[:1], reverse=reverse
    )
    if needles or wanted.partition is not None:
        events = filter(wanted.test(), events)
    return events


def pod_keys(
    store: EventStore, name: str, partition: str | None, after: int = 0, upto: int | None = None
) -> Iterator[str]:
    """The keys of the asks and foreign allocations named NAMESPACE/NAME, the latest first."""
    if "/" not in name:
        return
    types, needle = INTRODUCTIONS["ask"], quoted(name)
    found = store.events(after, upto, types=types, containing=[needle], reverse=True)
    for event in cast(Iterator[AskAdded | ForeignAllocated], found):
        own = (event.details and event.details.name) if isinstance(event, AskAdded) else event.name
        if name in (own, event.key) and partition in (None, event.partition):
            yield event.key


def ask_key(store: EventStore, name: str, partition: str | None, upto: int | None) -> str:
    """NAMESPACE/NAME means the latest pod of that name at event `upto`, or else the next one.

    Any other name is returned as it is.
    """
    if key := next(pod_keys(store, name, partition, upto=upto), None):
        return key
    later = [] if upto is None else list(pod_keys(store, name, partition, after=upto))
    return later[-1] if later else name


def with_ask_key(store: EventStore, wanted: EventFilter, upto: int) -> EventFilter:
    return replace(wanted, ask=wanted.ask and ask_key(store, wanted.ask, wanted.partition, upto))


def check_names(store: EventStore, wanted: EventFilter) -> None:
    """Refuse a name that the whole log never mentions, or only in another partition."""
    if wanted.actor is not None and not any(find_events(store, EventFilter(actor=wanted.actor))):
        commands = store.events(containing=['"actor":'], reverse=True)
        recent = {getattr(event, "actor", "") for event in islice(commands, _NAMES_TO_SUGGEST_FROM)}
        raise UnknownName("actor", wanted.actor, recent)
    for kind, name in wanted.names().items():
        if any(find_events(store, EventFilter.about(kind, name, wanted.partition))):
            continue
        for event in find_events(store, EventFilter.about(kind, name)):
            raise InputError(
                f"there is no {NOUNS[kind]} {name} in partition {wanted.partition}; "
                f"try --partition {min(partitions_of(event))}"
            )
        raise UnknownName(NOUNS[kind], name, recent_names(store, [kind]))


def recent_names(store: EventStore, kinds: Collection[Kind], upto: int | None = None) -> set[str]:
    """What a mistyped name may have meant."""
    types = {name for kind in kinds for name in INTRODUCTIONS[kind]}
    names: set[str] = set()
    for event in store.events(0, upto, types=types, reverse=True):
        for kind in kinds:
            if event.type in INTRODUCTIONS[kind]:
                names.update(names_in(event, kind))
        if isinstance(event, AskAdded) and event.details and event.details.name:
            names.add(event.details.name)
        if len(names) >= _NAMES_TO_SUGGEST_FROM:
            break
    return names
