"""An explanation as text for a terminal."""

from collections.abc import Iterable, Iterator

from hoofprint.domain.lifecycle import Mode
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import SECOND, from_datetime
from hoofprint.explain.answers import About, AskEnd, Eta, Explanation, Victim, Waited, WaitingAsks
from hoofprint.output.text import count, plain, some
from hoofprint.output.units import clock, elapsed, format_time
from hoofprint.output.zones import zone_name
from hoofprint.query.moments import ending_sentence

_SHOWN = 10


def answer_text(answer: Explanation | Waited | Eta) -> str:
    if isinstance(answer, Eta):
        return eta_text(answer)
    return wait_text(answer) if isinstance(answer, Waited) else explanation_text(answer)


def eta_text(answer: Eta) -> str:
    lines = _opening(answer)
    if ends := answer.waits_for:
        lines.append(f"It waits for the end of {count(len(ends), 'allocation')}:")
        lines += _last([end.message for end in ends])
    return "\n".join(map(plain, [*lines, *answer.assumptions]))


def wait_text(answer: Waited) -> str:
    lines = _opening(answer)
    lengths = [elapsed(round(span.seconds * SECOND)) for span in answer.spans]
    width = max(map(len, lengths), default=0)
    told: set[int] = set()
    for span, length in zip(answer.spans, lengths, strict=True):
        lines.append(f"  {clock(from_datetime(span.start))}  {length:>{width}}  {span.message}")
        lines += _indented((c.message for c in span.changes if c.seq not in told), 6)
        told |= {change.seq for change in span.changes}
    return "\n".join(map(plain, lines))


def _opening(answer: About) -> list[str]:
    now = from_datetime(answer.at)
    where = "" if answer.partition == DEFAULT_PARTITION else f", in partition {answer.partition}"
    lines = [
        answer.summary,
        *answer.provenance.caveats(),
        "The scheduler is paused." * (answer.mode == "pause"),
        f"At event {answer.seq}, {format_time(now)}{where} (times are {zone_name()}):",
        ending_sentence(answer.ending, now),
    ]
    return list(filter(None, lines))


def explanation_text(answer: Explanation) -> str:
    lines = [*_opening(answer), answer.message]
    if answer.warning and not answer.warning.victims:  # or else the summary has it
        lines.append(f"Warning: {answer.warning.message}.")
    if answer.state == "rejected":
        lines += _indented(answer.reasons[0].message.split("\n"))
    else:
        lines += _ask_lines(answer) if answer.kind == "ask" else _app_lines(answer)
    return "\n".join(map(plain, lines))


def _ask_lines(answer: Explanation) -> Iterator[str]:
    yield from _wait_lines(answer, answer.mode)
    yield from (setback.message for setback in answer.setbacks or ())
    if answer.placed:
        yield answer.placed.message
    if isinstance(answer.preempted, Victim):
        yield answer.preempted.message
        yield from _indented(answer.preempted.details)
    yield from (stop.message for stop in answer.stops or ())
    if answer.releasing:
        yield answer.releasing.message
    if isinstance(answer.ended, AskEnd):
        yield answer.ended.message
        yield from _indented(answer.ended.details)
    yield from _victims("It evicted", answer.evicted or [])
    yield from _where_to_look(answer)


def _where_to_look(answer: Explanation) -> Iterator[str]:
    if answer.wait:
        changes = {c.seq: c.message for span in answer.wait.spans for c in span.changes}
        yield from (f"Behind its wait: {message}." for message in changes.values())
        longest = max(answer.wait.spans, key=lambda span: span.seconds)
        start = format_time(from_datetime(longest.start))
        yield f"--wait lists the spans of its wait; --at {start} explains the longest."


def _app_lines(answer: Explanation) -> Iterator[str]:
    yield from answer.details or ()
    yield from _where_to_look(answer)
    for group in answer.waiting or ():
        yield ""
        yield f"{count(len(group.asks), 'ask')} waiting: {some(group.asks)}"
        yield group.message
        yield from _wait_lines(group, answer.mode)
    if isinstance(answer.preempted, list):
        yield from _victims("To preemption it lost", answer.preempted)
    yield from _victims("It evicted", answer.evicted or [])


def _wait_lines(waiting: Explanation | WaitingAsks, mode: Mode) -> Iterator[str]:
    if not waiting.outlook:
        return
    if mode == "observe":
        said = waiting.reported
        yield f"Its scheduler says: {said}" if said else "Its scheduler has given no reason."
        yield "The rest is what hoofprint's rules would say, which may differ from its scheduler's."
    yield waiting.outlook.message
    for reason in waiting.reasons:
        never = " (never as configured)" if reason.never else ""
        yield f"  {reason.code}{never}: {reason.message}"
        yield from _indented(reason.details or (), 6)
    if waiting.preemption:
        yield waiting.preemption.message
        yield from _indented(waiting.preemption.details)


def _victims(heading: str, victims: list[Victim]) -> Iterator[str]:
    if victims:
        yield f"{heading} {count(len(victims), 'allocation')}:"
        yield from _last([victim.summary for victim in victims])


def _last(lines: list[str]) -> Iterator[str]:
    yield from _indented(lines[-_SHOWN:])
    if len(lines) > _SHOWN:
        yield f"  (the last {_SHOWN}; --json has them all)"


def _indented(lines: Iterable[str], width: int = 2) -> Iterator[str]:
    return (" " * width + line for line in lines)
