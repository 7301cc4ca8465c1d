"""What an answer rests on: a log that decided, observed or simulated, and its gaps."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import field

from hoofprint.domain.events import CommandRecord, GapReported, ModeSet
from hoofprint.domain.time import from_datetime, to_datetime
from hoofprint.engine.replay import nearest_snapshot
from hoofprint.eventstore import EventStore
from hoofprint.output.answers import Answer
from hoofprint.output.units import format_time
from hoofprint.projections.state import Gap, State, joined

SIMULATOR = "hoofprint simulate"
"""The actor of a simulation's commands."""

_GAPS_NAMED = 3
_WORTH_A_SNAPSHOT = 100_000  # events


class GapSpan(Answer, frozen=True):
    start: datetime = field(name="from")
    end: datetime = field(name="to")


class Provenance(Answer, frozen=True):
    history: Literal["decided", "observed", "simulated"]
    source: str | None  # such as `kubernetes` or `sacct`
    gaps: list[GapSpan]  # those that touch the moment or period

    def caveats(self) -> list[str]:
        """The sentences that every answer about such a log must carry."""
        said = []
        if self.history == "observed":
            source = f" ({self.source})" if self.source else ""
            said.append(f"This log observes another scheduler{source}; hoofprint decided nothing.")
        elif self.history == "simulated":
            said.append("This log is a simulation, not what a real cluster did.")
        if self.gaps:
            spans = [f"{_iso(gap.start)} to {_iso(gap.end)}" for gap in self.gaps[:_GAPS_NAMED]]
            if more := len(self.gaps) - len(spans):
                spans.append(f"{more:,} more gaps")
            said.append(
                f"History is missing ({'; '.join(spans)}), so use is a lower bound, and times "
                "in a gap are approximate."
            )
        return said


def provenance(store: EventStore, state: State, start: int, upto: int | None = None) -> Provenance:
    """Of the time from `start` on: up to `state`, and on to event `upto` if that is given."""
    first = next(store.events(0, 1), None)
    if upto is not None and upto - state.seq > _WORTH_A_SNAPSHOT:
        later = nearest_snapshot(store, upto, state)
        if later.origin.last_gap == state.origin.last_gap:
            state = later  # no gap lies between them
    gaps = [gap] if (gap := state.origin.last_gap) and gap.end >= start else []
    for event in store.events(state.seq, upto or state.seq, types=["gap_reported"]):
        assert isinstance(event, GapReported)
        add_gap(gaps, event.at, event.until)
    spans = gap_spans(gap for gap in gaps if gap.end >= start)
    if isinstance(first, ModeSet):
        return Provenance("observed" if first.mode == "observe" else "decided", first.source, spans)
    simulated = isinstance(first, CommandRecord) and first.actor == SIMULATOR
    return Provenance("simulated" if simulated else "decided", None, spans)


def add_gap(gaps: list[Gap], start: int, end: int) -> None:
    """It is joined with the last, if they overlap."""
    latest = joined(gaps[-1] if gaps else None, Gap(start, end))
    if gaps and gaps[-1].start == latest.start:
        gaps.pop()
    gaps.append(latest)


def gap_spans(gaps: Iterable[Gap]) -> list[GapSpan]:
    return [GapSpan(to_datetime(gap.start), to_datetime(gap.end)) for gap in gaps]


def _iso(moment: datetime) -> str:
    return format_time(from_datetime(moment))
