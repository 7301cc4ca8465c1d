"""A wait that is split by reason, in figures and in one line."""

from collections import defaultdict
from collections.abc import Sequence

from hoofprint.domain.time import to_datetime
from hoofprint.explain.answers import Span, Split
from hoofprint.explain.spans import Stretch, WholeWait
from hoofprint.output.documents import in_seconds
from hoofprint.output.text import listed, some
from hoofprint.output.units import elapsed

_REASONS_IN_A_LINE = 4


def describe_split(wait: WholeWait) -> Split:
    by_code = defaultdict(list)
    for stretch in wait.stretches:
        by_code[stretch.code].append(stretch)
    ranked = sorted(by_code.values(), key=lambda alike: -_length(alike))
    parts = [f"{elapsed(_length(alike))} {_phrase(alike)}" for alike in ranked]
    whole = elapsed(wait.end - wait.start)
    return Split(
        message=f"{whole}: {some(parts, most=_REASONS_IN_A_LINE)}" if parts else whole,
        waited_s=in_seconds(wait.end - wait.start),
        by_code={alike[0].code: in_seconds(_length(alike)) for alike in ranked},
        spans=[_span(stretch) for stretch in wait.stretches],
    )


def _span(stretch: Stretch) -> Span:
    return Span(
        start=to_datetime(stretch.start),
        end=to_datetime(stretch.end),
        seconds=in_seconds(stretch.end - stretch.start),
        code=stretch.code,
        message=_phrase([stretch]),
        mostly_held_by=_main_holder([stretch]),
        changes=[change for _, change in sorted(stretch.changes.items())],
    )


def _length(stretches: Sequence[Stretch]) -> int:
    return sum(stretch.end - stretch.start for stretch in stretches)


def _summed(stretches: Sequence[Stretch], counter: str) -> dict[str, int]:
    """The largest first."""
    totals: defaultdict[str, int] = defaultdict(int)
    for stretch in stretches:
        for name, weight in getattr(stretch, counter).items():
            totals[name] += weight
    return dict(sorted(totals.items(), key=lambda item: (-item[1], item[0])))


def _main_holder(stretches: Sequence[Stretch]) -> str | None:
    """The queue that held more than half of what was lacking, on average over the time."""
    sampled = sum(stretch.sampled for stretch in stretches)
    return next((q for q, part in _summed(stretches, "held").items() if 2 * part > sampled), None)


def _phrase(alike: Sequence[Stretch]) -> str:
    code, places = alike[0].code, some(list(_summed(alike, "places")), most=2)
    if code == "reserved":
        return f"reserved on {places}"
    holder = _main_holder(alike)
    actors = sorted({change.actor or "" for each in alike for change in each.changes.values()})
    details = listed(
        places,
        " and ".join(_summed(alike, "lacking")),
        holder and not places.endswith(f" {holder}") and f"mostly held by {holder}",
        actors and f"reconfigured by {some(actors, most=2)}",
    )
    return f"{code} ({details})" if details else code
