"""All that a report says. Only its waits, a number for each application, grow with the log."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from hoofprint.accounting.usage import Usage
from hoofprint.audit.auditing import audit
from hoofprint.audit.checkpoints import AnyCheckpoint
from hoofprint.audit.verdicts import Audit
from hoofprint.configuration.revisions import Revision, revisions
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import Event, PreemptionKind, VictimMarked
from hoofprint.eventstore import EventStore
from hoofprint.output.answers import Answer
from hoofprint.output.progress import Progress
from hoofprint.output.units import clock
from hoofprint.output.zones import zone_name
from hoofprint.projections.state import INITIAL
from hoofprint.query.moments import check_spelling, event_number, starts_after
from hoofprint.query.provenance import Provenance, provenance
from hoofprint.query.scope import Scope, find_scope
from hoofprint.report.measuring import Measurement
from hoofprint.report.timeline import Steps, Timeline
from hoofprint.report.waits import Waits

_LATEST = 10
_MARKS = ("victim_marked", "victim_spared")


class Flow(NamedTuple):
    donor: str
    claimant: str | None  # None if the observed scheduler did not say
    kind: PreemptionKind


class Preemptions(NamedTuple):
    flows: Counter[Flow]  # how many victims
    latest: list[VictimMarked]  # newest first


class Changes(NamedTuple):
    """Of the configuration. Setting the first is no change, but it is among the latest."""

    accepted: int
    rejected: int
    instants: list[int]  # of those accepted: one for each step of the timeline
    latest: list[Revision]  # newest first
    earlier: int
    repeats: int  # how often the text in force was sent again, which is no change


class Report(NamedTuple):
    audit: Audit
    scope: Scope  # it ends before the first bad event
    timeline: Timeline
    usage: Usage
    waits: Waits
    preemptions: Preemptions
    changes: Changes
    provenance: Provenance


class NoFigures(NamedTuple):
    """A report that has only the audit's verdict."""

    audit: Audit
    location: str  # of the log
    reason: str
    provenance: Provenance | None  # None if no event can be trusted


class ReportWritten(Answer, frozen=True):
    file: str
    audit: Audit
    not_reported: str | None  # why the page has no figures
    provenance: Provenance | None


def gather_report(
    store: EventStore,
    start: str | None,
    end: str | None,
    partition: str | None,
    progress: Progress,
    checkpoints: Iterable[AnyCheckpoint] = (),
) -> Report | NoFigures:
    for text in (start, end):
        check_spelling(text)  # before the long work
    head = store.head().seq
    early = _EarlyMeasurement(lambda: find_scope(store, start, end, partition, horizon=head))
    with progress("Auditing", head) as reached:
        found = audit(store, checkpoints=checkpoints, progress=reached, on_events=early.offer)
    scope = _trusted_scope(store, found, start, end, partition)
    if isinstance(scope, str):
        kind = provenance(store, INITIAL, 0) if last_trusted(found) else None
        return NoFigures(found, store.location, scope, kind)
    measurement = early.of(scope) if found.passed else Measurement(scope)
    with progress("Measuring", scope.period.upto) as reached:
        timeline, usage, waits = measurement.finish(scope._replace(progress=reached))
    changes = _changes(scope, timeline.steps)
    preempted = any(history.victims for history in timeline.queues.values())
    preemptions = _preemptions(scope) if preempted else Preemptions(Counter(), [])
    return Report(found, scope, timeline, usage, waits, preemptions, changes, scope.provenance())


class _EarlyMeasurement:
    """Measures the events as the audit decodes them, before it is known that they can be trusted.

    Any failure only ends it, since no error may hide the audit's verdict.
    """

    def __init__(self, find: Callable[[], Scope]) -> None:
        self._measurement: Measurement | None = None
        with suppress(Exception):
            self._measurement = Measurement(find())

    def offer(self, events: Sequence[Event]) -> None:
        try:
            if self._measurement:
                self._measurement.offer(events)
        except Exception:
            self._measurement = None

    def of(self, scope: Scope) -> Measurement:
        """A new one, unless it was of this very scope."""
        early = self._measurement
        return early if early and early.scope == scope else Measurement(scope)


def last_trusted(found: Audit) -> int:
    if found.intact.doubted_from is not None:
        return max(0, min(found.intact.doubted_from, found.consistent.seq or found.seq + 1) - 1)
    bad = [claim.seq for claim in (found.intact, found.consistent) if claim.seq is not None]
    return max(0, min(bad) - 1 if bad else found.seq)


def _trusted_scope(
    store: EventStore, found: Audit, start: str | None, end: str | None, partition: str | None
) -> Scope | str:
    """Or else why there is none. No error may hide a failed audit."""
    trusted = last_trusted(found)
    if found.passed:
        scope = find_scope(store, start, end, partition, horizon=trusted)
        if (last := store.row(trusted)) and starts_after(store, start, trusted):
            return f"it starts after the log's end, at {clock(last.at)} {zone_name()}"
    elif not trusted:
        return (
            "the log's first event fails the audit"
            if found.intact.doubted_from is None
            else "a checkpoint fails"
        )
    elif starts_after(store, start, trusted):
        return f"it starts after event {trusted}, the last that can be trusted"
    else:
        if (event_number(end) or 0) > trusted:
            end = None
        try:
            scope = find_scope(store, start, end, partition, horizon=trusted)
        except InputError as error:
            return f"in the events that can be trusted, {error}"
    return "it ends before the log's first event" if trusted and not scope.period.upto else scope


def _preemptions(scope: Scope) -> Preemptions:
    """A mark that was taken back in the period does not count."""
    flows: Counter[Flow] = Counter()
    latest: list[VictimMarked] = []
    after, upto = scope.period.after, scope.period.upto
    spared: set[str] = set()
    # Backwards, so that a mark is met after what takes it back.
    for event in scope.store.events(after, upto, types=_MARKS, reverse=True):
        victim = cast(VictimMarked, event)
        if victim.partition != scope.partition:
            continue
        if type(event) is not VictimMarked:
            spared.add(victim.key)
        elif victim.key in spared:
            spared.remove(victim.key)
        else:
            unknown = victim.kind == "observed" and victim.preemptor is None
            flows[Flow(victim.queue, None if unknown else victim.claimant.queue, victim.kind)] += 1
            if len(latest) < _LATEST:
                latest.append(victim)
    return Preemptions(flows, latest)


def _changes(scope: Scope, steps: Steps) -> Changes:
    accepted = rejected = repeats = number = 0
    instants: dict[int, int] = {}
    latest: deque[Revision] = deque(maxlen=_LATEST)
    for revision in revisions(scope.store, scope.period.after, scope.period.upto):
        if revision.is_repeat:
            repeats += 1
            continue
        number += 1
        latest.appendleft(revision)
        if revision.rejection is not None:
            rejected += 1
        elif revision.previous:
            accepted += 1
            instants[steps.containing(revision.event.at)] = revision.event.at
    return Changes(
        accepted, rejected, list(instants.values()), list(latest), number - len(latest), repeats
    )
