"""The one line that leads each answer."""

from hoofprint.domain.lifecycle import Mode
from hoofprint.domain.time import from_datetime
from hoofprint.explain.answers import AskEnd, Explanation, Finding, Split, Victim, WaitEnd
from hoofprint.output.narration.phrases import one_line
from hoofprint.output.text import count
from hoofprint.output.units import elapsed


def wait_summary(name: str, outcome: WaitEnd, split: Split, mode: Mode) -> str:
    if not split.spans:
        return f"{name} {_WITHOUT_WAITING[outcome]}."
    return f"{name} {_AFTER_WAITING[outcome]} {split.message}{_whose_reasons(mode)}."


def _whose_reasons(mode: Mode) -> str:
    return ", by hoofprint's rules" if mode == "observe" else ""


_WITHOUT_WAITING = {
    "started": "started without waiting",
    "waiting": "has not waited",
    "ended": "ended without starting or waiting",
}
_AFTER_WAITING = {
    "started": "started after waiting",
    "waiting": "has been waiting for",
    "ended": "ended without starting, after waiting",
}


def summary(answer: Explanation) -> str:
    """Its wait, if it started; before that a preemption, and after it what still waits."""
    name = answer.pod or answer.name
    if answer.reasons and answer.reasons[-1].code == "rejected":
        return f"{name} was rejected: {one_line(answer.reasons[-1].message)}"
    waited = "without waiting"
    if answer.wait:
        waited = f"after waiting {answer.wait.message}{_whose_reasons(answer.mode)}"
    if answer.warning and answer.warning.victims:
        return f"Warning for {name}: {answer.warning.message}. It started {waited}."
    if fate := _fate(answer):
        return f"{name} {fate}." + (f" It had started {waited}." if answer.wait else "")
    if not answer.placed:
        if answer.reasons:
            return f"{name} {_obstacle(answer)}."
        if answer.wait:
            return f"{name} ended without starting, {waited}."
        return f"{name} has not started, and has no ask that waits."
    if answer.reasons:
        asks = count(sum(len(group.asks) for group in answer.waiting or ()), "ask")
        return f"{name} started {waited}. Now it {_obstacle(answer, f' with {asks}')}."
    return f"{name} started {waited}."


def _fate(answer: Explanation) -> str | None:
    if isinstance(victim := answer.preempted, Victim):
        tense = "was" if answer.ended else "is being"
        if victim.rule == "quota":
            why = f": {victim.cause.message}" if victim.cause else ""
            return f"{tense} preempted, as {victim.claimant.queue} was over its max{why}"
        by = f" by {victim.by.key} of {victim.by.app}" if victim.by else ""
        return f"{tense} preempted{by}" + f" (rule {victim.rule})" * (victim.rule != "observed")
    for stop in (answer.stops or [])[-1:]:
        by = f" by {stop.preemptor}" if stop.preemptor else ""
        return f"{'was' if answer.ended else 'is being'} {stop.cause}{by}"
    if isinstance(answer.ended, AskEnd) and answer.state == "preempted":
        return "was preempted"
    return None


def _obstacle(answer: Explanation, asks: str = "") -> str:
    waits = f"waits{asks}"
    if answer.arrived:
        span = elapsed(from_datetime(answer.at) - from_datetime(answer.arrived))
        # The cluster goes on after the recorder's last contact, so the wait may be longer by now.
        is_behind = answer.mode == "observe" and answer.ending == "log_end"
        waits = f"had waited {span} when last recorded" if is_behind else f"has waited {span}"
    groups = answer.waiting or []
    if said := answer.reported or next((g.reported for g in groups if g.reported), None):
        return f"{waits}; its scheduler says: {one_line(said).rstrip('.')}"
    outlooks = [answer.outlook] if answer.outlook else [group.outlook for group in groups]
    hopeless = all(outlook.code == "never" for outlook in outlooks)
    reason = _decisive(answer.reasons, hopeless)
    verdict = ", and can never run as configured" if hopeless else ""
    return f"{waits}{verdict}: {reason.message} ({reason.code}{_whose_reasons(answer.mode)})"


def _decisive(reasons: list[Finding], hopeless: bool) -> Finding:
    """The first, unless another would keep it waiting whatever became of that one."""
    return min(
        reasons, key=lambda r: (r.code not in ("parked", "paused"), hopeless and not r.never)
    )
