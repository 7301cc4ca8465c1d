"""A wait, as a bar that is coloured by reason."""

from typing import NamedTuple

from hoofprint.domain.time import SECOND, format_instant, from_datetime
from hoofprint.explain.answers import Cause, Span, Split, Waited

_COLOURS = 4  # the last stands for all other reasons
_MOST_PARTS = 200  # the longest; the rest are too thin to see
_MOST_CHANGES = 5


class Part(NamedTuple):
    start: str  # a moment
    message: str
    colour: int
    x: float
    width: float


class Reason(NamedTuple):
    code: str
    colour: int
    length: int
    spans: int
    longest: Part


class WaitChart(NamedTuple):
    length: int
    parts: list[Part]
    reasons: list[Reason]  # the longest first
    changes: list[Cause]


def draw_wait(wait: Split | Waited) -> WaitChart:
    colours = {code: min(rank, _COLOURS - 1) for rank, code in enumerate(wait.by_code)}
    start, whole = wait.spans[0].start, wait.spans[-1].end - wait.spans[0].start

    def part(span: Span) -> Part:
        x, width = (round(100 * d / whole, 2) for d in (span.start - start, span.end - span.start))
        moment = format_instant(from_datetime(span.start))
        return Part(moment, span.message, colours[span.code], x, width)

    spans, reasons = sorted(wait.spans, key=lambda span: -span.seconds), []
    for code, seconds in wait.by_code.items():
        own = [span for span in spans if span.code == code]
        reasons.append(Reason(code, colours[code], round(seconds * SECOND), len(own), part(own[0])))
    changes = {change.seq: change for span in wait.spans for change in span.changes}
    return WaitChart(
        round(wait.waited_s * SECOND),
        list(map(part, spans[:_MOST_PARTS])),
        reasons,
        list(changes.values())[-_MOST_CHANGES:],
    )
