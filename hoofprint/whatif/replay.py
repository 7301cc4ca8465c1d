"""One run of the scheduler over a log's demand."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import format_instant
from hoofprint.projections.state import INITIAL, Origin, State
from hoofprint.scheduler.recorded_commands import recover_command
from hoofprint.simulator.drivers import Unlogged
from hoofprint.simulator.manager import ACTOR, Arrival, ResourceManager
from hoofprint.simulator.outcomes import Outcomes
from hoofprint.whatif.changes import Changes, Edits
from hoofprint.whatif.demand import Demand
from hoofprint.whatif.recording import Recording

Keep = Callable[[list[ev.Event], State], None]
"""Is given each batch of the replay, and the state after it."""


class Replayed(NamedTuple):
    outcomes: Outcomes
    unschedulable: dict[str, int]  # simulated jobs, by reason


def replay(recording: Recording, changes: Changes, keep: Keep | None = None) -> Replayed:
    scope, period = recording.scope, recording.scope.period
    edits, outcomes = Edits(changes, recording), recording.new_outcomes()
    state = _save_prefix(recording, keep) if keep else recording.state
    # Paused until the period starts, or a timer would let waiting asks start before it.
    is_paused = recording.observed and period.after > 0
    if recording.observed:
        state = replace(state, origin=Origin(mode="pause") if is_paused else Origin())
    driver = Unlogged(state, recording.rules)
    manager = ResourceManager(driver, scope.partition, period.start)
    demand = Demand(recording, edits, manager, driver)
    opening = [*demand.resume(), *edits.opening(manager)]
    if is_paused:
        opening.append(manager.command(cmd.SetMode, mode="decide"))
    arrivals: Iterator[Arrival] = demand.arrivals()
    if recording.runs_to_end:  # time passed, whether or not anything was left to do
        arrivals = chain(arrivals, [Arrival(period.end, list)])
    until = period.end if recording.stops_at_end else None
    for events in chain(manager.open_with(opening), manager.run(arrivals, until)):
        for event in events:
            if type(event) is ev.CommandRejected and event.command["op"] == "configure":
                when = format_instant(event.at)
                raise InputError(f"the configuration would be rejected at {when}: {event.reason}")
        outcomes.read(e for e in events if getattr(e, "partition", None) == scope.partition)
        if keep and events:
            keep(events, driver.state)
    if recording.runs_to_end:
        outcomes.end = max(outcomes.end, period.end)
    unschedulable = dict(demand.tracker.unschedulable.most_common())
    return Replayed(outcomes, unschedulable)


def _save_prefix(recording: Recording, keep: Keep) -> State:
    """A saved replay starts with the simulator's tick, which marks it as a simulation.

    What came before the period follows, decided again since every `seq` has moved.
    """
    store, after = recording.scope.store, recording.scope.period.after
    if after and recording.observed:
        raise InputError("the replay of an observed log can be saved only from its start")
    first = next(store.events(0, 1))
    driver = Unlogged(INITIAL, first.rules if after else recording.rules)
    keep(driver.send([cmd.Tick.model_construct(actor=ACTOR)], first.at), driver.state)
    records = []
    for event in store.events(0, after):
        if isinstance(event, ev.CommandRecord):
            records.append(recover_command(event))
        if event.last:
            driver.use_rules(event.rules)
            for events in driver.advance(event.at):
                keep(events, driver.state)
            if records:
                keep(driver.send(records, event.at), driver.state)
            records = []
    return driver.state
