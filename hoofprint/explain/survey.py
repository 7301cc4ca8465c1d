"""The reasons of many waiting asks at one moment, found once for all that are alike."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from hoofprint.explain.node_samples import ExtremeNodes
from hoofprint.explain.reasons import Reason, Situation, can_never_run, find_reasons, held_until
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.filters import shape_of
from hoofprint.scheduler.limits import limit_key_of


class Surveyed(NamedTuple):
    reasons: list[Reason]  # their nodes are a sample, so do not count them
    never: bool  # as configured


class Survey:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation._replace(nodes=ExtremeNodes())
        self._apps: dict[str, Hashable] = {}
        self._found: dict[Hashable, Surveyed] = {}

    def of(self, ask: Ask) -> Surveyed:
        cluster = self._situation.cluster
        if ask.app not in self._apps:
            app = cluster.apps[ask.app]
            own = app.name if app.placeholders or app.backoff else None
            self._apps[ask.app] = app.queue, limit_key_of(cluster, app), own
        key = self._apps[ask.app], likeness(self._situation, ask)
        if key not in self._found:
            reasons = find_reasons(self._situation, ask)
            self._found[key] = Surveyed(reasons, can_never_run(ask, reasons))
        return self._found[key]


def likeness(situation: Situation, ask: Ask) -> Hashable:
    """An application's asks that are equal in this have the same reasons."""
    return (
        ask.state,
        shape_of(ask),
        ask.placeholder,
        ask.task_group,
        ask.reservation,
        ask.victims,
        ask.not_before,
        held_until(ask, situation.mode),
    )


@dataclass
class Waiting:
    asks: int
    never: int  # how many of them can never run as configured
    since: int  # when the oldest arrived


def count_waiting(situation: Situation) -> dict[tuple[str, str], Waiting]:
    """By leaf queue and the code of the first reason."""
    cluster, survey = situation.cluster, Survey(situation)
    counts: dict[tuple[str, str], Waiting] = {}
    for ask in cluster.asks.values():
        if ask.state != "allocated":
            reasons, never = survey.of(ask)
            key = cluster.apps[ask.app].queue, reasons[0].code
            waiting = counts.setdefault(key, Waiting(0, 0, ask.at))
            waiting.asks += 1
            waiting.never += never
            waiting.since = min(waiting.since, ask.at)
    return counts
