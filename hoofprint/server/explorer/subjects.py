"""The page of an application, ask, node, queue or user."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from hoofprint.domain.errors import InputError
from hoofprint.domain.events import Event
from hoofprint.explain.answers import Explanation, Finding, PreemptionOutlook, Split, Victim, Waited
from hoofprint.explain.explanation import explain, explain_whole_wait
from hoofprint.output.diff.render import change_lines
from hoofprint.projections.state import Cluster
from hoofprint.query.moments import Moment
from hoofprint.query.search import Kind
from hoofprint.report.overview.loads import find_configurations
from hoofprint.report.overview.names import find_ranges
from hoofprint.server.explorer import panels
from hoofprint.server.explorer.event_lists import Line, event_line
from hoofprint.server.explorer.links import linked, names_of
from hoofprint.server.explorer.reading import Scene
from hoofprint.server.explorer.waits import WaitChart, draw_wait
from hoofprint.timetravel.answers import Subject
from hoofprint.timetravel.ask_spans import SPAN_TYPES, AskSpan, follow_asks, live_spans
from hoofprint.timetravel.excerpts import Excerpt, Ranges, events_about, find_excerpt

_EACH_WAY = 30  # events of the story, from the moment
_BARS = 30
_NOTES = 3  # under an event


class Bars(NamedTuple):
    spans: list[AskSpan]
    has_more: bool
    start: int
    end: int
    known_until: int  # where a bar stops if its ask has not ended

    def x(self, instant: int) -> float:
        return round(100 * (instant - self.start) / (self.end - self.start or 1), 2)


class SubjectPage(NamedTuple):
    subject: Subject
    arrival: Event | None  # its first event, if that is after the moment
    explanation: Explanation | None
    wait: WaitChart | None
    link: Callable[[str], Markup]  # the names in a sentence of the explanation
    figures: panels.Rows[panels.QueueRow] | panels.Rows[panels.UserRow] | panels.Cell | None
    bars: Bars | None
    excerpt: Excerpt
    story: list[Line]


def describe_subject(scene: Scene, kind: Kind, name: str) -> SubjectPage | None:
    """None if the log never had it."""
    store, seq, subject = scene.store, scene.moment.seq, Subject(kind, name, scene.partition)
    ranges = find_ranges(scene.overview, subject, scene.coverage)
    if (first := next(events_about(store, subject, ranges), None)) is None:
        return None
    configurations = find_configurations(scene.overview)
    if not scene.coverage.is_complete:
        configurations += [e.seq for e in store.events(scene.coverage.seq, types=["configured"])]
    excerpt = find_excerpt(store, subject, ranges, configurations, seq, _EACH_WAY)
    explanation = _explanation(scene, subject, ranges) if kind in ("app", "ask") else None
    wait = _whole_wait(scene, explanation) if explanation else None
    names = names_of(entry.event.event for entry in excerpt.entries)
    if explanation:
        names |= dict(_names_in(explanation, scene.cluster))
    if wait:
        names |= {span.mostly_held_by: "queue" for span in wait.spans if span.mostly_held_by}
    names.pop(name, None)
    return SubjectPage(
        subject,
        first if first.seq > seq else None,
        explanation,
        draw_wait(wait) if wait and wait.spans else None,
        partial(linked, scene.address, names=names),
        _figures(scene, subject),
        _bars(scene, subject, ranges),
        excerpt,
        list(_story(scene, excerpt)),
    )


def _explanation(scene: Scene, subject: Subject, ranges: Ranges) -> Explanation | None:
    store, moment, state, cluster = scene.store, scene.moment, scene.state, scene.cluster
    if subject.name not in (cluster.asks if subject.kind == "ask" else cluster.apps):
        # Nothing is to be learned after its last event, and the log may go on for years.
        earlier = events_about(store, subject, ranges, upto=moment.seq, reverse=True)
        if (last := next(earlier, None)) is None:
            return None
        moment, state = Moment(last.seq, last.at), scene.reader.other_states.state(last.seq)
    try:
        return explain(store, subject.name, moment, subject.partition, state)
    except InputError:  # such as a foreign allocation, which has only a story
        return None


def _whole_wait(scene: Scene, explanation: Explanation) -> Split | Waited | None:
    """An explanation has the split only of a wait that is over."""
    if explanation.wait or not (explanation.outlook or explanation.waiting):
        return explanation.wait or None
    name, partition = explanation.name, explanation.partition
    return explain_whole_wait(scene.store, name, scene.moment, partition, scene.state)


def _names_in(explanation: Explanation, cluster: Cluster) -> Iterator[tuple[str, Kind]]:
    groups = explanation.waiting or []
    findings: list[Finding] = [*explanation.reasons, *(f for g in groups for f in g.reasons)]
    named: list[tuple[object, Kind]] = []
    for finding in findings:
        named += [(finding.queue, "queue"), (finding.user, "user"), (finding.node, "node")]
        words = " ".join(finding.details or ()).replace(",", " ").split()
        named += [(word, "node") for word in words if word in cluster.nodes]
        named += [(key, "ask") for key in (*(finding.victims or ()), *(finding.held_for or ()))]
        for holder in finding.holders or ():
            named += [(holder.user, "user"), (holder.queue, "queue")]
            named += [(holder.name, "app" if holder.kind == "application" else "ask")]
    lost = explanation.preempted or []
    for victim in [*([lost] if isinstance(lost, Victim) else lost), *(explanation.evicted or ())]:
        named += [(victim.key, "ask"), (victim.application, "app"), (victim.node, "node")]
        named += [(victim.claimant.queue, "queue"), (victim.donor.queue, "queue")]
        if by := victim.by:
            named += [(by.user, "user"), (by.key, "ask"), (by.app, "app")]
    outlooks: list[PreemptionOutlook | None] = [group.preemption for group in groups]
    for outlook in filter(None, [explanation.preemption or None, *outlooks]):
        named += [(key, "ask") for key in outlook.victims]
        named += [(budget.queue, "queue") for budget in outlook.guarantees]
    return ((name, kind) for name, kind in named if isinstance(name, str))


def _figures(
    scene: Scene, subject: Subject
) -> panels.Rows[panels.QueueRow] | panels.Rows[panels.UserRow] | panels.Cell | None:
    cluster, name = scene.cluster, subject.name
    if subject.kind == "node" and (node := cluster.nodes.get(name)):
        return panels.node_cell(scene, node)
    if subject.kind == "queue" and (queue := cluster.queues.get(name)):
        family = [name, *sorted(queue.children)]
        shown = [panels.queue_row(scene, cluster.queues[path]) for path in family[:_BARS]]
        return panels.Rows(shown, 0, len(family))
    if subject.kind == "user":
        rows = [r for r in panels.user_rows(scene) if (r.use.owner, r.use.name) == ("user", name)]
        return panels.Rows(rows[:_BARS], 0, len(rows))
    return None


def _bars(scene: Scene, subject: Subject, ranges: Ranges) -> Bars | None:
    skip = scene.address.skip
    if subject.kind in ("app", "ask"):
        events = events_about(scene.store, subject, ranges, types=SPAN_TYPES)
        spans, until = follow_asks(events, subject, skip, _BARS + 1), scene.present.at
    else:
        spans, until = live_spans(scene.cluster, subject)[skip : skip + _BARS + 1], scene.moment.at
    if not (shown := spans[:_BARS]):
        return None
    start = shown[0].arrived
    end = max(until if span.ended is None else span.ended for span in shown)
    return Bars(shown, len(spans) > _BARS, start, end, until)


def _story(scene: Scene, excerpt: Excerpt) -> Iterator[Line]:
    last_cause = None
    for entry in excerpt.entries:
        event = entry.event.event
        notes: list[Markup | str] = [*change_lines(entry.change)] if entry.change else []
        if event.cause != last_cause and not entry.change:  # neighbours give one cause once
            causes = (event_line(scene.address, cause.event) for cause in entry.because[:_NOTES])
            notes += [
                Markup('because of <a href="{}">event {}</a>: {}').format(
                    scene.address.move(line.event.seq), line.event.seq, line.text
                )
                for line in causes
            ]
        last_cause = event.cause
        yield event_line(scene.address, event)._replace(notes=tuple(notes))
