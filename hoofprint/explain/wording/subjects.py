"""The answers about an ask and about an application."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import Mode
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import to_datetime
from hoofprint.explain.answers import (
    AskEnd,
    Explanation,
    Finding,
    Milestone,
    Outlook,
    Placement,
    Stop,
    WaitingAsks,
)
from hoofprint.explain.applications import AppLifecycle
from hoofprint.explain.asks import AskLifecycle, Wait
from hoofprint.explain.reasons import CODES, NoNode
from hoofprint.explain.wording.preemption import describe_check, describe_victim
from hoofprint.explain.wording.reasons import describe_reason
from hoofprint.output.documents import datetime_or_none, in_seconds
from hoofprint.output.narration import describe
from hoofprint.output.narration.phrases import one_line
from hoofprint.output.text import count
from hoofprint.output.units import coming, elapsed, format_time
from hoofprint.query.moments import Ending
from hoofprint.query.provenance import Provenance

_NOT_YET = Outlook("not_yet", "Not yet: it can run once these clear.")
_UNPLACED = Outlook("not_yet", "Not yet: it can run as soon as its scheduler places it.")
_NEVER = Outlook(
    "never", "Never as configured: it waits until the ask, a limit or the nodes change."
)


class Context(NamedTuple):
    """When and where the question is asked."""

    seq: int
    now: int
    partition: str
    ending: Ending
    mode: Mode
    provenance: Provenance

    @property
    def fields(self) -> tuple[int, datetime, str, Ending, Mode, Provenance]:
        return (
            self.seq,
            to_datetime(self.now),
            self.partition,
            self.ending,
            self.mode,
            self.provenance,
        )


def describe_ask(context: Context, ask: AskLifecycle) -> Explanation:
    kind = "Placeholder" if ask.placeholder else "Ask"
    called = f"{ask.name} ({ask.key})" if ask.name else ask.key
    who = f"{kind} {called} of {ask.app} ({ask.user} in {ask.queue})"
    amount, placed, demand = format_resources(ask.resources), ask.placed, ask.release_demand
    waiting = _waiting([ask.key], ask.wait, ask.queue, context.now) if ask.wait else None
    if waiting:
        waited = elapsed(context.now - ask.arrived)
        message = f"{who} is {ask.state}: it has waited {waited} for {amount}."
    elif placed and ask.state == "allocated":
        message = f"{who} is allocated: it holds {amount} on {placed.node}."
    else:
        message = f"{who}, for {amount}, was {ask.state}."
    return Explanation(
        *context.fields,
        kind="ask",
        name=ask.key,
        summary="",
        state=ask.state,
        message=message,
        reasons=waiting.reasons if waiting else [],
        pod=ask.name or UNSET,
        reported=(waiting and waiting.reported) or UNSET,
        application=ask.app,
        user=ask.user,
        queue=ask.queue,
        resources=ask.resources,
        arrived=to_datetime(ask.arrived),
        outlook=waiting.outlook if waiting else None,
        preemption=waiting.preemption if waiting else None,
        placed=_placed(placed, ask.arrived) if placed else None,
        last_waiting_seq=ask.last_waiting,
        preempted=describe_victim(demand) if isinstance(demand, ev.VictimMarked) else None,
        releasing=_releasing(ask),
        ended=_ended(ask),
        stops=[_stop(stop) for stop in ask.stops] or UNSET,
        setbacks=[_setback(event) for event in ask.setbacks] or UNSET,
        evicted=[describe_victim(mark) for mark in ask.evicted],
    )


def _waiting(keys: list[str], wait: Wait, queue: str, now: int) -> WaitingAsks:
    ask = wait.ask
    about_nodes = [reason for reason, _ in wait.reasons if isinstance(reason, NoNode)]
    who = f"The oldest, {ask.name or ask.key}," if len(keys) > 1 else "It"
    return WaitingAsks(
        asks=keys,
        message=f"{who} has waited {elapsed(now - ask.at)} for {format_resources(ask.resources)}.",
        outlook=_outlook(wait),
        reasons=[
            describe_reason(ask, reason, holders, now, tally=reason in about_nodes[-1:])
            for reason, holders in wait.reasons
        ],
        preemption=describe_check(ask, queue, wait.preemption, now) if wait.preemption else None,
        reported=ask.message,
    )


def _outlook(wait: Wait) -> Outlook:
    if wait.never:
        return _NEVER
    return _UNPLACED if all(reason.code == "not_placed" for reason, _ in wait.reasons) else _NOT_YET


def _when(event: ev.Event) -> str:
    return f"at {format_time(event.at)} (event {event.seq})"


def _stamp(event: ev.Event, message: str) -> tuple[str, int, datetime]:
    return message, event.seq, to_datetime(event.at)


def _placed(event: ev.AskAllocated | ev.SwapCompleted, arrived: int, who: str = "It") -> Placement:
    if isinstance(event, ev.SwapCompleted):
        how = f"replaced placeholder {event.placeholder_key}, on {event.node},"
    else:
        how = f"was {'reported as running' if event.recovered else 'placed'} on {event.node}"
    waited = event.at - arrived
    wait = f"after waiting {elapsed(waited)}" if waited else "without waiting"
    stamp = _stamp(event, f"{who} {how} {_when(event)}, {wait}.")
    return Placement(*stamp, event.node, in_seconds(waited))


def _stop(event: ev.StopReported) -> Stop:
    by = f" by {event.preemptor_key}" if event.preemptor_key else ""
    message = f"The cluster reported {_when(event)} that it was {event.stop_cause}{by}."
    return Stop(*_stamp(event, message), event.stop_cause, event.preemptor_key)


def _setback(event: ev.UnbindRequested | ev.VictimSpared) -> Milestone:
    if isinstance(event, ev.UnbindRequested):
        what = f"It could not start on {event.node}, and was unbound {_when(event)}"
    else:
        what = f"It was spared from preemption {_when(event)}, until {format_time(event.until)}"
    return Milestone(*_stamp(event, f"{what}: {event.reason}" if event.reason else f"{what}."))


def _releasing(lifecycle: AskLifecycle) -> Milestone | None:
    demand = lifecycle.release_demand
    if demand is None or (lifecycle.end and isinstance(demand, ev.VictimMarked)):
        return None
    unconfirmed = "It stays charged until that release is confirmed."
    if isinstance(demand, ev.VictimMarked):
        return Milestone(*_stamp(demand, unconfirmed))
    message = f"It was told to leave {_when(demand)}: {describe(demand)}."
    return Milestone(*_stamp(demand, message if lifecycle.end else f"{message} {unconfirmed}"))


def _ended(lifecycle: AskLifecycle) -> AskEnd | None:
    end, cause = lifecycle.end, lifecycle.end_cause
    if end is None:
        return None
    if lifecycle.placed:
        span = f"after running {elapsed(end.at - lifecycle.placed.at)}"
    else:
        span = f"after waiting {elapsed(end.at - lifecycle.arrived)} in vain"
    details = []
    if cause:
        actor = f", by {cause.actor}" if isinstance(cause, ev.CommandRecord) else ""
        details.append(f"{describe(cause)}{actor} (event {cause.seq})")
    assert end.reason != "UNBOUND"  # that ends no ask
    result = cause.result if isinstance(cause, ev.ReleaseReceived) else None
    message = f"It ended {_when(end)}, {span}{f', with the result {result}' if result else ''}."
    return AskEnd(*_stamp(end, message), details, end.reason, result)


def describe_refusal(context: Context, name: str, event: ev.CommandRejected) -> Explanation:
    """An ask or application whose command was rejected."""
    return Explanation(
        *context.fields,
        kind="ask" if event.command.get("op") == "ask" else "application",
        name=name,
        summary=f"{name} was rejected: {one_line(event.reason)}",
        state="rejected",
        message=f"{event.actor} tried to add {name} {_when(event)}, and was rejected:",
        reasons=[Finding("rejected", event.reason, never=True)],
    )


def describe_app(context: Context, app: AppLifecycle) -> Explanation:
    waiting = [_waiting(keys, wait, app.queue, context.now) for keys, wait in app.groups]
    reasons = _merge(waiting)
    if app.rejection is not None:
        reasons.append(Finding("rejected", app.rejection, never=True))
    first, last_waiting = app.start or (None, None)
    placed = _placed(first, app.submitted, f"Its first allocation, {first.key},") if first else None
    where = f" in {app.queue}" if app.queue else ""
    return Explanation(
        *context.fields,
        kind="application",
        name=app.name,
        summary="",
        state=app.state,
        message=f"Application {app.name} ({app.user}{where}) {_status(app)}.",
        reasons=reasons,
        details=list(_app_details(app, placed, context.now)),
        user=app.user,
        queue=app.queue or None,
        submitted=to_datetime(app.submitted),
        placed=placed,
        last_waiting_seq=last_waiting,
        preempted=[describe_victim(mark) for mark in app.preempted],
        ended=datetime_or_none(app.ended),
        results=dict(app.results) or UNSET,
        asks=dict(sorted(app.asks.items())),
        waiting=waiting,
        evicted=[describe_victim(mark) for mark in app.evicted],
    )


def _status(app: AppLifecycle) -> str:
    """Of one that has ended, how and when; `Expired` says only that three days have passed."""
    if app.ended is None:
        return "was removed with its partition" if app.state == "Removed" else f"is {app.state}"
    end = format_time(app.ended)
    if app.rejection is not None:
        return f"was rejected at {end}"
    if len(app.results) == 1:
        how = f"ended with the result {next(iter(app.results))}"
    else:
        how = "was removed" if app.ended_as == "Removed" else f"ended as {app.ended_as}"
    return f"{how} at {end}, {elapsed(app.ended - app.submitted)} after its submission"


def _merge(groups: list[WaitingAsks]) -> list[Finding]:
    """Each reason once, with the number of asks that it holds for."""
    merged: dict[tuple[str, str], Finding] = {}
    for group in groups:
        for reason in group.reasons:
            first = merged.get(key := (reason.code, reason.queue or ""), reason)
            merged[key] = replace(first, asks=(first.asks or 0) + len(group.asks))
    return sorted(merged.values(), key=lambda reason: CODES.index(reason.code))


def _app_details(lifecycle: AppLifecycle, placed: Placement | None, now: int) -> Iterator[str]:
    yield f"It was submitted at {format_time(lifecycle.submitted)}."
    if placed:
        yield placed.message
    if results := [f"{result} ({count(n, 'release')})" for result, n in lifecycle.results.items()]:
        yield f"Reported results: {', '.join(results)}."
    app = lifecycle.record
    if lifecycle.rejection is not None:
        yield "It was rejected:"
        yield from (f"  {line}" for line in lifecycle.rejection.split("\n"))
    if "Failed" in (lifecycle.state, lifecycle.ended_as) or lifecycle.state in (
        "Failing",
        "Resuming",
    ):
        yield "Its gang did not gather before its placeholders timed out."
    if app is None or not app.live:
        return
    if app.allocated:
        held = count(lifecycle.asks["allocated"], "allocation")
        yield f"It holds {format_resources(app.allocated)} in {held}."
    if app.gang_total and app.state == "Accepted":
        gathered, total = map(format_resources, (app.in_placeholders, app.gang_total))
        yield f"Its {app.gang_style} gang has gathered {gathered} of {total}."
    if app.placeholder_timer:
        yield f"Its placeholders time out {coming(app.placeholder_timer.deadline, now)}."
    if app.state == "Completing" and app.state_timer:
        yield f"It completes {coming(app.state_timer.deadline, now)}, unless a new ask comes."
    elif not app.asks:
        yield "It has no asks."
