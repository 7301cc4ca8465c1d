"""What a log's demand would have met with other settings or nodes, beside what it did meet."""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from hoofprint.domain.time import format_duration, to_datetime
from hoofprint.output.documents import in_seconds, unit_seconds
from hoofprint.output.progress import Progress, no_progress
from hoofprint.output.text import count, some
from hoofprint.query.names import UnknownName
from hoofprint.query.scope import Scope
from hoofprint.simulator.manager import DEFAULT_GRACE
from hoofprint.simulator.outcomes import NO_FIGURES, Figures, JobOutcome, Outcomes
from hoofprint.whatif.answers import AppComparison, AppOutcome, Comparison, Outcome, Sides
from hoofprint.whatif.changes import Changes
from hoofprint.whatif.recording import Recording
from hoofprint.whatif.replay import Replayed, replay
from hoofprint.whatif.saving import saving
from hoofprint.whatif.settings import parse_setting

_UNCHANGED = Changes()


def what_if(
    scope: Scope,
    changes: Changes = _UNCHANGED,
    *,
    app: str | None = None,
    save: str | Path | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """The changes apply from the first instant of the period, to the cluster as it then was."""
    with nullcontext() if save is None else saving(save) as keep:
        recording = Recording(scope, keep_jobs=app is not None)
        names = {job.name for job in recording.outcomes.jobs}
        if app is not None and app not in names:
            raise UnknownName("application", app, names, "it must be alive in the period")

        def run(title: str, changes: Changes, keeps: bool) -> Replayed:
            with progress(title, scope.period.upto) as report:
                recording.scope = recording.scope._replace(progress=report)
                return replay(recording, changes, keep if keeps else None)

        changed = changes != _UNCHANGED
        runs = [Replayed(recording.outcomes, {}), run("Replaying", changes, True)]
        if recording.observed:
            runs.append(run("Replaying unchanged", _UNCHANGED, False) if changed else runs[1])
    sides = [run.outcomes for run in runs]
    queues, users = _by("queue", sides), _by("user", sides)
    comparison = Comparison(
        partition=scope.partition,
        start=to_datetime(scope.period.start),
        end=Sides(*(to_datetime(side.end) for side in sides)),
        differs=any(row.recorded != row.whatif for row in (*queues.values(), *users.values())),
        total=Sides(*(_outcome(side.total()) for side in sides)),
        queues=queues,
        users=users,
        unschedulable_reasons=runs[1].unschedulable,
        assumptions=list(_assumptions(recording, changes)),
        provenance=recording.provenance,
        changed=changed,
        saved=UNSET if save is None else str(save),
    )
    if app is None:
        return comparison
    apps = _compare_apps(runs)
    chosen = next(row for row in reversed(apps) if row.name == app)
    others = (row for row in apps if row is not chosen and max(_harm(row)) > 0)
    return replace(comparison, app=chosen, paid_by=sorted(others, key=_harm, reverse=True))


def _by(what: str, sides: list[Outcomes]) -> dict[str, Sides[Outcome]]:
    tables = [side.by(what) for side in sides]
    return {
        name: Sides(*(_outcome(table.get(name, NO_FIGURES)) for table in tables))
        for name in sorted(set[str]().union(*tables))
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
        asks=figures.asks,
        asks_started=figures.asks_started,
        ask_wait_s=figures.ask_waits,
    )


def _compare_apps(runs: list[Replayed]) -> list[AppComparison]:
    """Every run is sent the same applications, in the same order."""
    return [
        AppComparison(
            jobs[0].name,
            jobs[0].user,
            *(_app_outcome(job, run.outcomes.end) for job, run in zip(jobs, runs, strict=True)),
        )
        for jobs in zip(*(run.outcomes.jobs for run in runs), strict=True)
    ]


def _app_outcome(job: JobOutcome, end: int) -> AppOutcome:
    until = next(at for at in (job.started, job.ended, end) if at is not None)
    started = None if job.started is None else to_datetime(job.started)
    return AppOutcome(in_seconds(until - job.submitted), started, job.rejected, job.preemptions)


def _harm(row: AppComparison) -> tuple[float, float, float]:
    """Measured against the control, if there is one: the change is to blame only for the rest."""
    before, after = row.control or row.recorded, row.whatif
    if before.started is None:
        return 0, 0, 0
    longer = float(after.wait_s - before.wait_s)
    return after.started is None, longer, after.preemptions - before.preemptions


def _types_of_no_node(scope: Scope, changes: Changes) -> Iterator[str]:
    """`cpu` for `vcore` is a legal setting, and would only seem to make no difference."""
    wanted = {kind for text in changes.settings if (kind := parse_setting(text).resource_type)}
    if not wanted:
        return
    events = scope.events(0, scope.period.upto, ["node_added", "node_updated"])
    nodes = chain(events, changes.add_nodes)
    known = {kind for node in nodes for kind in getattr(node, "resources", None) or ()}
    for kind in sorted(wanted - known):
        others = some(sorted(known)) if known else "nothing"
        yield f"The type {kind} is meant as spelt, though no node has it. Nodes have {others}."


def _assumptions(recording: Recording, changes: Changes) -> Iterator[str]:
    yield from _types_of_no_node(recording.scope, changes)
    lives = [life for life in recording.lives_in_period() if not life.record.placeholder]
    if lives:
        yield "Each ask arrives when it did and runs as long as it did, whatever it depended on."
        yield (
            f"An ask that is preempted only now stops after {format_duration(DEFAULT_GRACE)} and "
            "starts again from nothing. A gang that fails only now is not sent again."
        )
        yield "Commands that were rejected, and so the asks of rejected applications, are left out."
    elif recording.provenance.history == "simulated" and not (
        recording.stops_at_end or recording.outcomes.is_idle
    ):
        yield "The recorded simulation was cut short. Only the replay lets its last jobs finish."
    if recording.observed:
        yield "hoofprint chooses the nodes and the victims, and an ask arrives once it is eligible."
        if recording.is_trace:
            yield "A job that ran on several nodes has an ask for each, and they may start apart."
        else:
            yield "What ran at the start, or was created on a node, keeps its node."
    if members := sum(life.gang is not None for life in lives):
        yield f"{count(members, 'gang member')} came after the placeholders, and move with them."
    if never_ran := sum(life.ended is not None and not life.starts for life in lives):
        yield f"{count(never_ran, 'ask')} never ran. Each ends when it was withdrawn."
    if unended := sum(life.ended is None for life in lives):
        yield f"{count(unended, 'ask')} had not ended. Each, once it starts, keeps running."
    if preempted := sum(life.was_preempted for life in lives):
        retried = sum(life.retry is not None for life in lives)
        yield (
            f"The log shows {count(preempted, 'preemption')}, {retried:,} with a retry. A victim "
            "that is now spared is not retried. It runs as long as its retry did or, if it had "
            "none, as its application did."
        )
    start = recording.scope.period.start
    if changes.config is not None and (
        later := sum(event.at > start for event in recording.configurations)
    ):
        yield (
            f"The new configuration stays in force: {count(later, 'change')} "
            "in the log would have replaced it."
        )
