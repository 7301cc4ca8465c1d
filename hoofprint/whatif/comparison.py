"""Recorded demand under another configuration. The scheduler decides again; nothing is stored."""

from collections.abc import Iterator
from itertools import chain

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.config import LoadedConfig
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import format_duration, format_instant, to_datetime
from hoofprint.engine.replay import state_at
from hoofprint.output.documents import unit_seconds
from hoofprint.output.text import count
from hoofprint.query.moments import Period
from hoofprint.query.scope import Scope
from hoofprint.simulator.drivers import Unlogged
from hoofprint.simulator.manager import DEFAULT_GRACE, Arrival, ResourceManager
from hoofprint.simulator.outcomes import Figures, Outcomes
from hoofprint.simulator.simulate import Progress, no_progress
from hoofprint.whatif.answers import ASKS_ARE_REPLAYED, Comparison, Outcome, Sides
from hoofprint.whatif.demand import Demand
from hoofprint.whatif.endings import Endings

_TYPES = {*Outcomes.TYPES, *Endings.TYPES, "configured"}
_NOTHING = Figures(0, 0, 0, None, {}, {}, 0)


def what_if(scope: Scope, config: LoadedConfig, progress: Progress = no_progress) -> Comparison:
    """`config` applies from the first instant of the period, to the cluster as it then was."""
    with progress("Replaying", scope.period.upto) as report:
        return _replay(_from_whole_instant(scope, config)._replace(progress=report), config)


def _replay(scope: Scope, config: LoadedConfig) -> Comparison:
    period, endings = scope.period, Endings()
    driver = Unlogged(state_at(scope.store, period.after))
    manager = ResourceManager(driver, scope.partition, period.start)
    demand = Demand(scope, manager, endings)
    simulated = demand.resume()
    recorded, replayed = Outcomes(period.start), Outcomes(period.start)
    recorded.resume(manager.cluster, simulated)
    replayed.resume(manager.cluster, simulated)

    dropped_configs = 0
    for event in scope._replace(progress=lambda _: None).events(period.after, period.upto, _TYPES):
        recorded.read([event])
        endings.read(event)
        dropped_configs += type(event) is ev.Configured and event.at > period.start

    for events in manager.open_with([manager.command(cmd.Configure, config=config.text)]):
        if events and isinstance(refusal := events[0], ev.CommandRejected):
            when = format_instant(period.start)
            raise InputError(f"the configuration would be rejected at {when}: {refusal.reason}")
        replayed.read(events)
    arrivals: Iterator[Arrival] = demand.arrivals()
    if endings.by_seq:  # time passed until the log's end, whether or not anything was left to do
        arrivals = chain(arrivals, [Arrival(period.end, list)])
        recorded.end = period.end
    for events in manager.run(arrivals):
        replayed.read(events)
    if endings.by_seq:
        replayed.end = max(replayed.end, period.end)
    queues, users = (_by(what, recorded, replayed) for what in ("queue", "user"))
    return Comparison(
        partition=scope.partition,
        start=to_datetime(period.start),
        end=Sides(to_datetime(recorded.end), to_datetime(replayed.end)),
        differs=any(row.recorded != row.whatif for row in (*queues.values(), *users.values())),
        total=Sides(_outcome(recorded.total()), _outcome(replayed.total())),
        queues=queues,
        users=users,
        unschedulable_reasons=dict(demand.tracker.unschedulable.most_common()),
        assumptions=list(_assumptions(endings, recorded, dropped_configs)),
    )


def _by(what: str, recorded: Outcomes, replayed: Outcomes) -> dict[str, Sides[Outcome]]:
    before, after = recorded.by(what), replayed.by(what)
    return {
        name: Sides(_outcome(before.get(name, _NOTHING)), _outcome(after.get(name, _NOTHING)))
        for name in sorted({*before, *after})
    }


def _outcome(figures: Figures) -> Outcome:
    return Outcome(
        jobs=figures.jobs,
        started=figures.started,
        rejected=figures.rejected,
        wait_s=figures.waits,
        usage=unit_seconds(figures.used),
        utilisation=figures.utilisation,
        preemptions=figures.preemptions,
    )


def _assumptions(endings: Endings, recorded: Outcomes, dropped_configs: int) -> Iterator[str]:
    if endings.by_seq:
        yield ASKS_ARE_REPLAYED
        yield (
            f"An ask that is preempted only now stops after {format_duration(DEFAULT_GRACE)} and "
            "starts again from nothing. A gang that fails only now is not sent again."
        )
        yield "Commands that were rejected, and so the asks of rejected applications, are left out."
    elif not recorded.is_idle:
        yield "The recorded simulation was cut short. Only the replay lets its last jobs finish."
    if endings.never_ran:
        yield f"{count(endings.never_ran, 'ask')} never ran. Each ends when it was withdrawn."
    if endings.unended:
        yield f"{count(endings.unended, 'ask')} had not ended. Each, once it starts, keeps running."
    if endings.preempted:
        yield (
            f"The log shows {count(endings.preempted, 'preemption')}. A victim that is now spared "
            "runs as long as its application did. Whatever was sent in its place is still sent."
        )
    if dropped_configs:
        yield (
            f"The new configuration stays in force: {count(dropped_configs, 'change')} "
            "in the log would have replaced it."
        )


def _from_whole_instant(scope: Scope, config: LoadedConfig) -> Scope:
    """The replay starts before the first event of an instant, never in the middle of one."""
    upto, start, end = scope.period.upto, scope.period.start, scope.period.end
    if not upto:
        raise InputError("the log is empty, so there is nothing to replay")
    if scope.partition not in config.partitions:
        raise InputError(
            f"the log's partition is {scope.partition}, and the configuration has only "
            f"{', '.join(config.partitions)}"
        )
    return scope._replace(period=Period(scope.store.seq_at(start - 1), upto, start, end))
