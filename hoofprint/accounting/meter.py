"""Resources multiplied by the time for which they were held."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import ENDED
from hoofprint.domain.resources import Resources, add
from hoofprint.projections.state import Cluster

Consumption = Resources
"""By type, in base units times microseconds, which are always whole."""


@dataclass(slots=True)
class Holding:
    """One allocation, and what it has consumed until `since`."""

    key: str
    app: str
    user: str
    queue: str
    group: str | None  # the one that is charged
    resources: Resources
    placeholder: bool
    since: int
    victim: bool = False
    consumed: dict[str | None, Consumption] = field(default_factory=dict)  # by group


class Meter:
    """Follows one partition's allocations, and counts their time between `start` and `end`.

    Each is billed when it ends, and when the meter is cut or stopped.
    """

    TYPES = (
        "ask_allocated",
        "swap_completed",
        "ask_resized",
        "victim_marked",
        "victim_spared",
        "allocation_released",
    )
    GROUP_TYPES = ("app_placed", "app_regrouped", "app_state_changed", "app_removed")
    """Without these events all is right, except for the groups."""

    def __init__(self, start: int, end: int, bill: Callable[[Holding], None]) -> None:
        self._start, self._end, self._bill = start, end, bill
        self._held: dict[str, dict[str, Holding]] = {}  # by application, then key
        self._first_groups: dict[str, str] = {}
        self._handlers: dict[str, Callable[[Any], None]] = {
            "ask_allocated": self._allocated,
            "swap_completed": self._allocated,
            "ask_resized": self._resized,
            "victim_marked": self._marked,
            "victim_spared": self._marked,
            "allocation_released": self._released,
            "app_placed": self._placed,
            "app_regrouped": self._regrouped,
            "app_state_changed": self._forget,
            "app_removed": self._forget,
        }

    def resume(self, cluster: Cluster) -> None:
        """Begin from a state at or before `start`, rather than from the first event."""
        self._first_groups = {app.name: app.groups[0] for app in cluster.apps.values() if app.live}
        for ask in cluster.asks.values():
            if ask.state == "allocated":
                app = cluster.apps[ask.app]
                self._held.setdefault(app.name, {})[ask.key] = Holding(
                    ask.key,
                    app.name,
                    app.user,
                    app.queue,
                    app.group,
                    ask.resources,
                    ask.placeholder,
                    self._start,
                    ask.victim,
                )

    def read(self, event: ev.Event) -> None:
        if handler := self._handlers.get(event.type):
            handler(event)

    def stop(self) -> None:
        """Bill what still runs."""
        self.cut(self._end)
        self._held = {}

    def cut(self, now: int) -> None:
        """Bill what runs up to `now`, and count it afresh from there."""
        for holding in self.running():
            self._advance(holding, now)
            self._bill(holding)
            holding.consumed = {}

    def running(self) -> Iterator[Holding]:
        for holdings in self._held.values():
            yield from holdings.values()

    def _advance(self, holding: Holding, now: int) -> None:
        elapsed = min(now, self._end) - max(holding.since, self._start)
        holding.since = now
        if elapsed > 0:
            # Only limits make a group charged, yet people want usage by group without them.
            group = holding.group or self._first_groups.get(holding.app)
            before = holding.consumed.get(group, {})
            holding.consumed[group] = add(before, holding.resources, elapsed)

    def _find(self, event: ev.AskEvent) -> Holding | None:
        return self._held.get(event.app, {}).get(event.key)

    def _allocated(self, event: ev.AskEvent) -> None:
        self._held.setdefault(event.app, {})[event.key] = Holding(
            event.key,
            event.app,
            event.user,
            event.queue,
            event.group,
            event.resources,
            event.placeholder,
            event.at,
        )

    def _resized(self, event: ev.AskResized) -> None:
        if holding := self._find(event):
            self._advance(holding, event.at)
            holding.resources = event.resources

    def _marked(self, event: ev.AskEvent) -> None:
        if holding := self._find(event):
            holding.victim = type(event) is ev.VictimMarked

    def _released(self, event: ev.AllocationReleased) -> None:
        if holding := self._find(event):
            del self._held[event.app][event.key]
            if not self._held[event.app]:
                del self._held[event.app]
            self._advance(holding, event.at)
            self._bill(holding)

    def _placed(self, event: ev.AppPlaced) -> None:
        self._first_groups[event.app] = event.groups[0]

    def _regrouped(self, event: ev.AppRegrouped) -> None:
        for holding in self._held.get(event.app, {}).values():
            self._advance(holding, event.at)
            holding.group = event.group

    def _forget(self, event: ev.AppEvent) -> None:
        if ends_application(event):
            self._first_groups.pop(event.app, None)


def ends_application(event: ev.Event) -> bool:
    if type(event) is ev.AppStateChanged:
        return event.state in ENDED
    return type(event) is ev.AppRemoved
