"""Recorded demand under another configuration. The scheduler decides again; nothing is stored."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.config import LoadedConfig
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import format_instant
from hoofprint.engine.replay import state_at
from hoofprint.query.moments import Period
from hoofprint.query.scope import Scope
from hoofprint.simulator.drivers import Unlogged
from hoofprint.simulator.manager import Arrival, ResourceManager
from hoofprint.simulator.outcomes import Outcomes
from hoofprint.whatif.demand import Demand
from hoofprint.whatif.endings import Endings

_TYPES = {*Outcomes.TYPES, *Endings.TYPES, "configured"}


class Comparison(NamedTuple):
    partition: str
    start: int
    recorded: Outcomes
    imagined: Outcomes
    unschedulable: Counter[str]  # simulated jobs under the other configuration, by reason
    fates: Endings  # empty for a simulated log
    dropped_configs: int  # changes that were recorded after the start

    @property
    def differs(self) -> bool:
        return any(self.recorded.by(what) != self.imagined.by(what) for what in ("queue", "user"))


def what_if(scope: Scope, config: LoadedConfig) -> Comparison:
    """`config` applies from the first instant of the period, to the cluster as it then was."""
    scope = _from_whole_instant(scope, config)
    period, fates = scope.period, Endings()
    driver = Unlogged(state_at(scope.store, period.after))
    manager = ResourceManager(driver, scope.partition, period.start)
    demand = Demand(scope, manager, fates)
    simulated = demand.resume()
    recorded, imagined = Outcomes(period.start), Outcomes(period.start)
    recorded.resume(manager.cluster, simulated)
    imagined.resume(manager.cluster, simulated)

    dropped_configs = 0
    for event in scope._replace(progress=lambda _: None).events(period.after, period.upto, _TYPES):
        recorded.read([event])
        fates.read(event)
        dropped_configs += type(event) is ev.Configured and event.at > period.start

    for events in manager.open_with([manager.command(cmd.Configure, config=config.text)]):
        if events and isinstance(refusal := events[0], ev.CommandRejected):
            when = format_instant(period.start)
            raise InputError(f"the configuration would be rejected at {when}: {refusal.reason}")
        imagined.read(events)
    arrivals: Iterator[Arrival] = demand.arrivals()
    if fates.by_seq:  # time passed until the log's end, whether or not anything was left to do
        arrivals = chain(arrivals, [Arrival(period.end, list)])
        recorded.end = period.end
    for events in manager.run(arrivals):
        imagined.read(events)
    if fates.by_seq:
        imagined.end = max(imagined.end, period.end)
    unschedulable = demand.fleet.unschedulable
    return Comparison(
        scope.partition, period.start, recorded, imagined, unschedulable, fates, dropped_configs
    )


def _from_whole_instant(scope: Scope, config: LoadedConfig) -> Scope:
    """Only between instants is a cluster at rest."""
    _, upto, start, end = scope.period
    if not upto:
        raise InputError("the log is empty, so there is nothing to replay")
    if scope.partition not in config.partitions:
        raise InputError(
            f"the log's partition is {scope.partition}, and the configuration has only "
            f"{', '.join(config.partitions)}"
        )
    return scope._replace(period=Period(scope.store.seq_at(start - 1), upto, start, end))
