"""Sentences about what was observed, or missed."""

from hoofprint.domain import events as ev
from hoofprint.output.narration.phrases import one_line, tells, the_ask
from hoofprint.output.text import listed
from hoofprint.output.units import format_time

_MODES = {
    "decide": "hoofprint decides from here on",
    "pause": "decisions and timers are paused",
    "observe": "this log records what another scheduler did",
}


@tells(ev.ModeSet)
def _mode_set(event: ev.ModeSet) -> str:
    cluster = event.cluster and f"cluster {event.cluster}"
    return listed(_MODES[event.mode], event.source and f"source {event.source}", cluster)


@tells(ev.GapReported)
def _gap(event: ev.GapReported) -> str:
    missing = f"history is missing from here until {format_time(event.until)}"
    return f"{missing}: {one_line(event.reason)}" if event.reason else missing


@tells(ev.StopReported)
def _stop_reported(event: ev.StopReported) -> str:
    by = f" by {event.preemptor_key}" if event.preemptor_key else ""
    return f"ask {event.key} was reported {event.stop_cause}{by}"


@tells(ev.AskAmended)
def _amended(event: ev.AskAmended) -> str:
    if event.message:
        return f"its scheduler says of {the_ask(event)}: {one_line(event.message)}"
    return f"{the_ask(event)} was amended"
