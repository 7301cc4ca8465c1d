"""The life of an application."""

from typing import Literal

from hoofprint.domain.events.base import AppEvent, PartitionEvent
from hoofprint.domain.lifecycle import AppState, GangStyle
from hoofprint.domain.resources import Resources


class AppPlaced(AppEvent, frozen=True, kw_only=True):
    type: Literal["app_placed"] = "app_placed"
    groups: tuple[str, ...]
    rule: str  # what chose the queue
    gang_total: Resources  # empty if it is no gang
    gang_style: GangStyle
    placeholder_timeout: int


class AppRejected(PartitionEvent, frozen=True, kw_only=True):
    type: Literal["app_rejected"] = "app_rejected"
    app: str
    user: str
    reason: str
    deadline: int  # when it expires


class AppStateChanged(AppEvent, frozen=True, kw_only=True):
    """The `queue` of a rejected application that expires is empty."""

    type: Literal["app_state_changed"] = "app_state_changed"
    previous: AppState
    state: AppState
    deadline: int | None  # when the new state times out


class AppRemoved(AppEvent, frozen=True, kw_only=True):
    type: Literal["app_removed"] = "app_removed"
    state: AppState


class SlotTaken(AppEvent, frozen=True, kw_only=True):
    """It counts against its queues' `maxapplications` before it runs."""

    type: Literal["slot_taken"] = "slot_taken"


class AppRegrouped(AppEvent, frozen=True, kw_only=True):
    type: Literal["app_regrouped"] = "app_regrouped"
    previous: str
    resources: Resources  # the usage that moves along
    listed: bool


class CompletingTimedOut(AppEvent, frozen=True, kw_only=True):
    """It would be Completed now, but still holds placeholders."""

    type: Literal["completing_timed_out"] = "completing_timed_out"


class BackoffStarted(AppEvent, frozen=True, kw_only=True):
    """It is visited once every `period` from now on, until `backoff_ended`."""

    type: Literal["backoff_started"] = "backoff_started"
    period: int
    unschedulable: int


class BackoffEnded(AppEvent, frozen=True, kw_only=True):
    type: Literal["backoff_ended"] = "backoff_ended"
