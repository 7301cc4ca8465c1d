"""The life of an application."""

from typing import Literal

from hoofprint.domain.events.base import AppEvent, PartitionEvent
from hoofprint.domain.lifecycle import AppState, GangStyle
from hoofprint.domain.resources import Resources


class AppPlaced(AppEvent):
    type: Literal["app_placed"] = "app_placed"
    groups: tuple[str, ...]
    rule: str  # what chose the queue
    gang_total: Resources  # empty if it is no gang
    gang_style: GangStyle
    placeholder_timeout: int


class AppRejected(PartitionEvent):
    type: Literal["app_rejected"] = "app_rejected"
    app: str
    user: str
    reason: str
    deadline: int  # when it expires


class AppStateChanged(AppEvent):
    """The `queue` of a rejected application that expires is empty."""

    type: Literal["app_state_changed"] = "app_state_changed"
    previous: AppState
    state: AppState
    deadline: int | None  # when the new state times out


class AppRemoved(AppEvent):
    type: Literal["app_removed"] = "app_removed"
    state: AppState


class SlotTaken(AppEvent):
    """It counts against its queues' `maxapplications` before it runs."""

    type: Literal["slot_taken"] = "slot_taken"


class AppRegrouped(AppEvent):
    type: Literal["app_regrouped"] = "app_regrouped"
    previous: str
    resources: Resources  # the usage that moves along
    listed: bool


class CompletingTimedOut(AppEvent):
    """It would be Completed now, but still holds placeholders."""

    type: Literal["completing_timed_out"] = "completing_timed_out"


class BackoffStarted(AppEvent):
    """It is visited once every `period` from now on, until `backoff_ended`."""

    type: Literal["backoff_started"] = "backoff_started"
    period: int
    unschedulable: int


class BackoffEnded(AppEvent):
    type: Literal["backoff_ended"] = "backoff_ended"
