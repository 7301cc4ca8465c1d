"""Why an ask or an application is where it is. The scheduler's own predicates give the answers."""

from functools import cache, partial

from msgspec import UNSET
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.time import to_datetime
from hoofprint.engine.replay import nearest_snapshot
from hoofprint.eventstore import EventStore
from hoofprint.explain.answers import Eta, Explanation, Victim, Waited
from hoofprint.explain.applications import AppLifecycle
from hoofprint.explain.asks import AskLifecycle
from hoofprint.explain.changes import quota_change
from hoofprint.explain.forecast import forecast
from hoofprint.explain.history import History
from hoofprint.explain.quota import quota_warning
from hoofprint.explain.spans import split_wait
from hoofprint.explain.subjects import Subject, app_and_key, find_accepted, find_subject
from hoofprint.explain.wording.forecast import assumptions, describe_end, forecast_summary
from hoofprint.explain.wording.preemption import describe_victim
from hoofprint.explain.wording.spans import describe_split
from hoofprint.explain.wording.subjects import Context, describe_app, describe_ask, describe_refusal
from hoofprint.explain.wording.summaries import summary, wait_summary
from hoofprint.output.documents import datetime_or_none
from hoofprint.output.units import format_time
from hoofprint.projections.state import INITIAL, State
from hoofprint.query.moments import Moment, batch_ends
from hoofprint.query.provenance import provenance


def explain(
    store: EventStore,
    name: str,
    moment: Moment,
    partition: str | None = None,
    known: State = INITIAL,
) -> Explanation:
    """A `known` state of this log at or just before the moment spares a replay."""
    history, subject = find_subject(store, name, moment, partition, known)
    context = _context(history, subject, moment)
    if isinstance(subject, ev.CommandRejected):
        return describe_refusal(context, name, subject)
    if isinstance(subject, AskLifecycle):
        answer = describe_ask(context, subject)
    else:
        answer = describe_app(context, subject)
    if (answer.placed or answer.ended) and (wait := split_wait(history, subject)).stretches:
        answer = replace(answer, wait=describe_split(wait))
    answer = _with_quota(history, subject, answer)
    return replace(answer, summary=summary(answer))


def _with_quota(
    history: History, subject: AskLifecycle | AppLifecycle, answer: Explanation
) -> Explanation:
    """Who put the queue of each quota victim over its maximum, and whether more are due."""
    cause_of = cache(partial(quota_change, history))

    def told(mark: ev.VictimMarked) -> Victim:
        return describe_victim(mark, cause_of(mark.claimant.queue, mark.quota_change))

    if isinstance(subject, AppLifecycle):
        answer = replace(answer, preempted=list(map(told, subject.preempted)))
        holds = bool(subject.record and subject.record.allocated)
    else:
        if isinstance(subject.release_demand, ev.VictimMarked):
            answer = replace(answer, preempted=told(subject.release_demand))
        holds = subject.state == "allocated" and not subject.release_demand
    warning = quota_warning(history, *app_and_key(subject)) if holds else None
    return replace(answer, warning=warning or UNSET)


def explain_whole_wait(
    store: EventStore,
    name: str,
    moment: Moment,
    partition: str | None = None,
    known: State = INITIAL,
) -> Waited:
    """`explain --wait`: the wait up to the moment, split by reason."""
    history, subject = find_accepted(store, name, moment, partition, known)
    wait = split_wait(history, subject)
    split = describe_split(wait)
    return Waited(
        *_context(history, subject, moment).fields,
        kind="ask" if isinstance(subject, AskLifecycle) else "application",
        name=subject.key if isinstance(subject, AskLifecycle) else subject.name,
        summary=wait_summary(subject.title, wait.outcome, split, history.state.mode),
        outcome=wait.outcome,
        waited_s=split.waited_s,
        by_code=split.by_code,
        spans=split.spans,
    )


def explain_eta(
    store: EventStore,
    name: str,
    moment: Moment,
    partition: str | None = None,
    known: State = INITIAL,
) -> Eta:
    """`explain --eta`. A moment inside a batch stands for that batch's end."""
    if moment.seq:
        moment = moment._replace(seq=next(batch_ends(store, moment.seq - 1, None), moment.seq))
    history, subject = find_accepted(store, name, moment, partition, known)
    answer = Eta(
        *_context(history, subject, moment).fields,
        kind="ask" if isinstance(subject, AskLifecycle) else "application",
        name=subject.key if isinstance(subject, AskLifecycle) else subject.name,
        summary=f"{subject.title} has not started, and does not wait.",
        outcome="not_waiting",
        starts_at=None,
        node=None,
        waits_for=[],
        assumptions=[],
    )
    if placed := subject.placed:
        line, at = f"{subject.title} started at {format_time(placed.at)}.", to_datetime(placed.at)
        return replace(answer, summary=line, outcome="started", starts_at=at, node=placed.node)
    if not (subject.wait if isinstance(subject, AskLifecycle) else subject.groups):
        return answer
    found = forecast(history.state, history.partition, history.now, *app_and_key(subject))
    return replace(
        answer,
        summary=forecast_summary(subject.title, found, history.now),
        outcome=found.outcome,
        starts_at=datetime_or_none(found.at),
        node=found.nodes[-1] if found.outcome == "starts" else None,
        waits_for=list(map(describe_end, found.ends)),
        assumptions=list(assumptions(history, found)),
    )


def _context(history: History, subject: Subject, moment: Moment) -> Context:
    store, state = history.store, history.state
    basis = provenance(store, state, history.now)
    if state.origin.last_gap and not isinstance(subject, ev.CommandRejected):
        if isinstance(subject, AskLifecycle):
            start, end = subject.arrived, subject.end.at if subject.end else None
        else:
            start, end = subject.submitted, subject.ended
        upto = state.seq if end is None else min(state.seq, store.seq_at(end))
        basis = provenance(store, nearest_snapshot(store, subject.seq), start, upto)
    return Context(state.seq, history.now, history.partition, moment.ending, state.mode, basis)
