"""When it will start, and what it waits for."""

from collections.abc import Iterator

from hoofprint.domain.quantities import format_resources
from hoofprint.explain.answers import Awaited
from hoofprint.explain.forecast import MAX_EVENTS, End, Forecast
from hoofprint.explain.history import History
from hoofprint.output.documents import datetime_or_none
from hoofprint.output.text import count, some
from hoofprint.output.units import coming, format_time


def forecast_summary(name: str, found: Forecast, now: int) -> str:
    match found.outcome:
        case "starts" | "gathers":
            assert found.at is not None
            what = "start" if found.outcome == "starts" else "have its whole gang"
            after = f", after the end of {_names(found.ends[::-1])}" if found.ends else ""
            return f"{name} is estimated to {what} {coming(found.at, now)}{after}."
        case "unknown":
            unestimated = [end for end in found.ends if end.at is None]
            what = _names(unestimated) if unestimated else "other allocations"
            return f"{name} has no estimate: it waits for the end of {what}, without expected_s."
        case "never":
            why = f" ({found.last_reason.code})" if found.last_reason else ""
            return (
                f"{name} never starts as things are{why}, even if all but foreign allocations end."
            )
        case "timed_out":
            return f"{name} does not start: its gang's placeholders time out first."
    return f"{name} has no estimate: it does not start within {MAX_EVENTS:,} events."


def _names(ends: list[End]) -> str:
    return some([end.ask.name or end.ask.key for end in ends], most=3)


def describe_end(end: End) -> Awaited:
    ask = end.ask
    if end.at is None:
        when = "has no estimate"
    elif end.overdue:
        when = "is past its estimate, and is taken to end now"
    else:
        when = f"ends by {format_time(end.at)}"
    amount = format_resources(ask.resources)
    message = f"{ask.name or ask.key} of {ask.app}, {amount} on {ask.node}, {when}"
    return Awaited(message, ask.key, ask.app, ask.node, ask.resources, datetime_or_none(end.at))


def assumptions(history: History, found: Forecast) -> Iterator[str]:
    yield (
        "This assumes that nothing new arrives, that each allocation runs for its expected_s, "
        "and that releases are confirmed at once."
    )
    if history.state.mode == "observe":
        yield "It follows hoofprint's rules, which may differ from its scheduler's."
    elif history.state.mode == "pause":
        yield "It also assumes that the scheduler is resumed now."
    if found.outcome == "gathers":
        yield "It starts then if it sends its real asks at once."
    if found.ahead:
        yield f"{count(found.ahead, 'other ask')} would start before it."
