"""The events behind a figure."""

from itertools import islice
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from hoofprint.domain.events import Event
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.output.events import sentence
from hoofprint.query.search import EventFilter, find_events
from hoofprint.report.overview.names import find_ranges
from hoofprint.server.explorer.address import Address, EventGroup
from hoofprint.server.explorer.links import linked, names_of
from hoofprint.server.explorer.reading import Scene
from hoofprint.timetravel.answers import Subject
from hoofprint.timetravel.excerpts import events_about

_ROWS = 60
GROUPS: dict[EventGroup, tuple[str, ...]] = {
    "all": (),
    "use": (
        *("ask_allocated", "allocation_released", "swap_completed", "ask_resized"),
        *("foreign_allocated", "foreign_released"),
    ),
    "waiting": (
        *("ask_added", "ask_allocated", "ask_withdrawn", "ask_resized"),
        *("swap_started", "swap_undone", "unbind_requested"),
    ),
    "applications": ("app_placed", "app_rejected", "app_state_changed", "app_removed"),
    "nodes": ("node_added", "node_updated", "node_removed"),
    "preemptions": ("victim_marked", "victim_spared"),
}


class Line(NamedTuple):
    event: Event
    text: Markup
    notes: tuple[Markup | str, ...] = ()


class EventPage(NamedTuple):
    lines: list[Line]  # newest first
    older: int | None  # the event at which the next page ends
    groups: tuple[EventGroup, ...] = tuple(GROUPS)


def event_line(address: Address, event: Event) -> Line:
    if (partition := getattr(event, "partition", None)) and (
        address.partition or partition != DEFAULT_PARTITION
    ):
        address = replace(address, partition=partition)
    return Line(event, linked(address, sentence(event), names_of([event])))


def list_page(scene: Scene) -> EventPage:
    address, store = scene.address, scene.store
    types, upto = GROUPS[address.events or "all"], address.before or scene.moment.seq
    if address.subject:
        subject = Subject(*address.subject, scene.partition)
        ranges = find_ranges(scene.overview, subject, scene.coverage)
        found = events_about(store, subject, ranges, upto=upto, types=types, reverse=True)
        events = list(islice(found, _ROWS + 1))
    else:
        wanted = EventFilter(partition=scene.partition, types=types)
        events = list(find_events(store, wanted, 0, upto, last=_ROWS + 1))[::-1]
    lines = [event_line(address, event) for event in events[:_ROWS]]
    return EventPage(lines, events[_ROWS].seq if len(events) > _ROWS else None)
