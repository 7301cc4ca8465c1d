"""Placeholder timers and swaps."""

from typing import Literal

from hoofprint.domain.events.base import AppEvent, AskEvent


class PlaceholderTimerStarted(AppEvent, frozen=True, kw_only=True):
    """It stops by itself when no placeholder is held."""

    type: Literal["placeholder_timer_started"] = "placeholder_timer_started"
    deadline: int


class PlaceholderTimerFired(AppEvent, frozen=True, kw_only=True):
    type: Literal["placeholder_timer_fired"] = "placeholder_timer_fired"


class SwapEvent(AskEvent, frozen=True, kw_only=True):
    """`key`, `resources` and `node` are the real ask's."""

    node: str
    placeholder_key: str
    placeholder_node: str

    @property
    def moves(self) -> bool:
        """A move holds room on its target node while it is in flight."""
        return self.node != self.placeholder_node


class SwapStarted(SwapEvent, frozen=True, kw_only=True):
    type: Literal["swap_started"] = "swap_started"


class SwapCompleted(SwapEvent, frozen=True, kw_only=True):
    """The real ask is allocated. The event before this one released its placeholder."""

    type: Literal["swap_completed"] = "swap_completed"


class SwapUndone(SwapEvent, frozen=True, kw_only=True):
    """The real ask is pending again. Its placeholder keeps releasing."""

    type: Literal["swap_undone"] = "swap_undone"
    why: Literal["node_removed", "ask_ended", "outgrown"]
