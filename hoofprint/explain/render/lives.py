"""The documents of an ask and of an application."""

from collections.abc import Iterator

from hoofprint.domain import events as ev
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import format_duration, format_instant
from hoofprint.explain.applications import AppAccount
from hoofprint.explain.asks import AskAccount, Wait
from hoofprint.explain.reasons import CODES, NoNode
from hoofprint.explain.render.preemption import mark_document, prospect_document
from hoofprint.explain.render.reasons import reason_document
from hoofprint.output.documents import Document, in_seconds, instant_or_none
from hoofprint.output.narration import describe
from hoofprint.output.text import count
from hoofprint.output.units import coming

_OUTLOOKS = {
    "not_yet": "Not yet: it can run once these clear.",
    "never": "Never as configured: it waits until the ask, a limit or the nodes change.",
}


def ask_document(account: AskAccount, now: int) -> Document:
    kind = "Placeholder" if account.placeholder else "Ask"
    who = f"{kind} {account.key} of {account.app} ({account.user} in {account.queue})"
    amount, placed, dismissal = (
        format_resources(account.resources),
        account.placed,
        account.dismissal,
    )
    document: Document = {
        "kind": "ask",
        "name": account.key,
        "state": account.state,
        "message": f"{who}, for {amount}, was {account.state}.",
        "reasons": [],
        "application": account.app,
        "user": account.user,
        "queue": account.queue,
        "resources": account.resources,
        "arrived": format_instant(account.arrived),
        "outlook": None,
        "preemption": None,
        "placed": _placed(placed, account.arrived) if placed else None,
        "last_waiting_seq": account.last_waiting,
        "preempted": mark_document(dismissal) if isinstance(dismissal, ev.VictimMarked) else None,
        "releasing": _releasing(account),
        "ended": _ended(account),
        "evicted": [mark_document(mark) for mark in account.evicted],
    }
    if account.wait:
        waited = format_duration(now - account.arrived)
        document["message"] = f"{who} is {account.state}: it has waited {waited} for {amount}."
        document |= _wait(account.wait, account.queue, now)
    elif placed and account.state == "allocated":
        document["message"] = f"{who} is allocated: it holds {amount} on {placed.node}."
    return document


def _wait(wait: Wait, queue: str, now: int) -> Document:
    about_nodes = [reason for reason, _ in wait.reasons if isinstance(reason, NoNode)]
    outlook = "never" if wait.never else "not_yet"
    return {
        "outlook": {"code": outlook, "message": _OUTLOOKS[outlook]},
        "reasons": [
            reason_document(wait.ask, reason, holders, now, tally=reason in about_nodes[-1:])
            for reason, holders in wait.reasons
        ],
        "preemption": wait.prospect and prospect_document(wait.ask, queue, wait.prospect, now),
    }


def _when(event: ev.Event) -> str:
    return f"at {format_instant(event.at)} (event {event.seq})"


def _stamp(event: ev.Event, message: str) -> Document:
    return {"message": message, "seq": event.seq, "at": format_instant(event.at)}


def _placed(event: ev.AskAllocated | ev.SwapCompleted, arrived: int, who: str = "It") -> Document:
    if isinstance(event, ev.SwapCompleted):
        how = f"replaced placeholder {event.placeholder_key}, on {event.node},"
    else:
        how = f"was {'reported as running' if event.recovered else 'placed'} on {event.node}"
    waited = event.at - arrived
    wait = f"after waiting {format_duration(waited)}" if waited else "without waiting"
    stamp = _stamp(event, f"{who} {how} {_when(event)}, {wait}.")
    return stamp | {"node": event.node, "wait_s": in_seconds(waited)}


def _releasing(account: AskAccount) -> Document | None:
    demand = account.dismissal
    if demand is None or (account.end and isinstance(demand, ev.VictimMarked)):
        return None
    unconfirmed = "It stays charged until that release is confirmed."
    if isinstance(demand, ev.VictimMarked):
        return _stamp(demand, unconfirmed)
    message = f"It was told to leave {_when(demand)}: {describe(demand)}."
    return _stamp(demand, message if account.end else f"{message} {unconfirmed}")


def _ended(account: AskAccount) -> Document | None:
    end, cause = account.end, account.end_cause
    if end is None:
        return None
    if account.placed:
        span = f"after running {format_duration(end.at - account.placed.at)}"
    else:
        span = f"after waiting {format_duration(end.at - account.arrived)} in vain"
    details = []
    if cause:
        actor = f", by {cause.actor}" if isinstance(cause, ev.CommandRecord) else ""
        details.append(f"{describe(cause)}{actor} (event {cause.seq})")
    return _stamp(end, f"It ended {_when(end)}, {span}.") | {
        "details": details,
        "reason": end.reason,
    }


def refusal_document(name: str, event: ev.CommandRejected) -> Document:
    """An ask or application that never came to be."""
    is_ask = event.command.get("op") == "ask"
    return {
        "kind": "ask" if is_ask else "application",
        "name": name,
        "state": "rejected",
        "message": f"{event.actor} tried to add {name} {_when(event)}, and was rejected:",
        "reasons": [{"code": "rejected", "message": event.reason, "never": True}],
    }


def app_document(account: AppAccount, now: int) -> Document:
    waiting = []
    for keys, wait in account.groups:
        ask = wait.ask
        message = (
            f"{'The oldest, ' + ask.key + ',' if len(keys) > 1 else 'It'} has waited "
            f"{format_duration(now - ask.at)} for {format_resources(ask.resources)}."
        )
        waiting.append({"asks": keys, "message": message, **_wait(wait, account.queue, now)})
    reasons = _merge(waiting)
    if account.rejection is not None:
        reasons.append({"code": "rejected", "message": account.rejection, "never": True})
    first, last_waiting = account.start or (None, None)
    placed = (
        _placed(first, account.submitted, f"Its first allocation, {first.key},") if first else None
    )
    where = f" in {account.queue}" if account.queue else ""
    return {
        "kind": "application",
        "name": account.name,
        "state": account.state,
        "message": f"Application {account.name} ({account.user}{where}) is {account.state}.",
        "details": list(_app_details(account, placed, now)),
        "reasons": reasons,
        "user": account.user,
        "queue": account.queue or None,
        "submitted": format_instant(account.submitted),
        "placed": placed,
        "last_waiting_seq": last_waiting,
        "ended": instant_or_none(account.ended),
        "asks": dict(sorted(account.asks.items())),
        "waiting": waiting,
        "preempted": [mark_document(mark) for mark in account.preempted],
        "evicted": [mark_document(mark) for mark in account.evicted],
    }


def _merge(groups: list[Document]) -> list[Document]:
    """Each reason once, with the number of asks that it holds for."""
    merged: dict[tuple[str, str | None], Document] = {}
    for group in groups:
        for reason in group["reasons"]:
            entry = merged.setdefault((reason["code"], reason.get("queue")), reason | {"asks": 0})
            entry["asks"] += len(group["asks"])
    return sorted(merged.values(), key=lambda reason: CODES.index(reason["code"]))


def _app_details(account: AppAccount, placed: Document | None, now: int) -> Iterator[str]:
    yield f"It was submitted at {format_instant(account.submitted)}."
    if placed:
        yield placed["message"]
    app = account.record
    if account.rejection is not None:
        yield "It was rejected:"
        yield from (f"  {line}" for line in account.rejection.split("\n"))
    elif account.ended is not None:
        span = format_duration(account.ended - account.submitted)
        end = format_instant(account.ended)
        yield f"It ended as {account.ended_as} at {end}, {span} after its submission."
    if "Failed" in (account.state, account.ended_as) or account.state in ("Failing", "Resuming"):
        yield "Its gang did not gather before its placeholders timed out."
    if app is None or not app.live:
        return
    if app.allocated:
        held = count(account.asks["allocated"], "allocation")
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
