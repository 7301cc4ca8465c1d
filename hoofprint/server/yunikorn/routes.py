"""The routes."""

from collections.abc import Callable

from fastapi import APIRouter

from eventstore import EventStore
from projections.invariants import check_state
from projections.state import State


def router(store: EventStore, current_state: Callable[[], State]) -> APIRouter:
    routes = APIRouter(tags=["YuniKorn"])

    @routes.get("/ws/v1/scheduler/healthcheck")
    def health() -> dict[str, bool]:
        return {"Healthy": not check_state(current_state())}

    return routes
