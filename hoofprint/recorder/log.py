"""What every source of history needs from the log that it is recorded into."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from hoofprint.domain.commands import Command
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import to_datetime
from hoofprint.engine.engine import Engine, wall_clock
from hoofprint.engine.time_jumps import find_time_jump
from hoofprint.eventstore import StoreError, open_store
from hoofprint.kubernetes.differences import SOURCE as KUBERNETES
from hoofprint.projections.state import State
from hoofprint.recorder.answers import Recorded


def refuse_other_log(engine: Engine, source: str, clusters: set[str]) -> None:
    """For a trace. The formats of traces may be mixed."""
    origin, location = engine.state.origin, engine.store.location
    if not engine.state.seq:
        return
    if origin.mode != "observe":
        problem = "decides for itself, and a log that decides cannot observe"
    elif origin.source == KUBERNETES:
        problem = f"holds history from {origin.source}, not from {source}"
    elif origin.cluster and (others := sorted(clusters - {origin.cluster})):
        problem = f"is the log of the cluster {origin.cluster}, and the file is about {others[0]}"
    else:
        return
    raise InputError(f"{location} {problem}; name a new log with --db")


def refuse_time_jump(times_after: Callable[[int], list[tuple[int, str]]], db: str) -> None:
    """Before the log is opened for writing, which would create it. Each time has its place."""
    found = times_after(now := wall_clock())
    jump = find_time_jump((at for at, _ in found), now)
    if jump:
        with suppress(StoreError), open_store(db) as store:
            jump = find_time_jump((at for at, _ in found), max(now, store.head().at))
    if jump:
        index, problem = jump
        raise InputError(
            f"{found[index][1]}: {problem}. Correct the time, or give --allow-time-jump."
        )


def write(engine: Engine, commands: Iterable[Command]) -> list[str]:
    """Commits whole instants as it goes. Gives the reasons for what was rejected."""
    rejected = [
        outcome.rejection
        for batch in engine.stage(commands)
        for outcome in batch.outcomes
        if outcome.rejection is not None
    ]
    engine.commit()
    return rejected


def summary(
    engine: Engine,
    before: State,
    source: str,
    jobs: int,
    skipped: dict[str, int],
    rejected: list[str],
) -> Recorded:
    state = engine.state
    apps = [app for cluster in state.partitions.values() for app in cluster.apps.values()]
    running = sum(bool(app.allocated) for app in apps)
    return Recorded(
        jobs=jobs,
        skipped=sum(skipped.values()),
        events=state.seq - before.seq,
        seq=state.seq,
        log=engine.store.location,
        format=source,
        time=to_datetime(state.at) if state.seq else None,
        running=running,
        waiting=sum(bool(app.asks) for app in apps) - running,
        skipped_reasons=skipped,
        rejected=rejected,
    )
