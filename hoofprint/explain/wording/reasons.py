"""Each reason for waiting, in words and figures."""

from msgspec import UNSET
from msgspec.structs import replace

from hoofprint.domain.quantities import format_resources
from hoofprint.domain.resources import headroom
from hoofprint.domain.time import format_duration, to_datetime
from hoofprint.explain import reasons as why
from hoofprint.explain.answers import Finding, Holder, NearestNode
from hoofprint.explain.filter_results import VERDICTS, FilterResults, Verdict, shortage
from hoofprint.explain.holders import by_queue
from hoofprint.output.documents import datetime_or_none
from hoofprint.output.text import NAMED, count, some
from hoofprint.output.units import coming, format_time
from hoofprint.projections.nodes import Node
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.filters import FILTERS

_CAUSES = {
    "held": "its scheduler holds it back; it becomes eligible",
    "unbound": "it could not start on its node, and is tried again",
    "paused": "the scheduler is paused, and places nothing until it is resumed",
    "not_placed": "no limit that hoofprint knows of is in its way, and a node has room",
    "not_yet_scheduled": "nothing is in its way; this event is inside a batch, before its turn",
}


def describe_reason(
    ask: Ask, reason: why.Reason, holders: list[Holder], now: int, *, tally: bool
) -> Finding:
    """`tally` adds the count of nodes to the details, which one reason of several should."""
    match reason:
        case why.AwaitsVictims():
            return _victims(reason)
        case why.AwaitsPlaceholder():
            return _placeholders(ask, reason, now)
        case why.NoSlot():
            return _with_holders(_no_slot(reason), holders, "running")
        case why.NoHeadroom():
            return _with_holders(_no_headroom(reason), holders, "held by")
        case why.Reserved():
            return _with_holders(_reserved(ask, reason), holders, "held by")
        case why.NoNode():
            return _no_node(ask, reason, tally)
        case why.Backoff():
            message = (
                f"too many asks of {ask.app} found no node, so it is tried only every "
                f"{format_duration(reason.period)}: next {coming(reason.next_visit, now)}"
            )
            return replace(_finding(reason, message), next_visit=to_datetime(reason.next_visit))
        case why.NotBefore():
            message = f"{_CAUSES[reason.code]} {coming(reason.until, now)}"
            return replace(_finding(reason, message), until=to_datetime(reason.until))
    return _finding(reason, _CAUSES[reason.code])


def _finding(reason: why.Reason, message: str) -> Finding:
    return Finding(reason.code, message, reason.never, [])


def _victims(reason: why.AwaitsVictims) -> Finding:
    names = [f"{victim.key} of {victim.app} on {victim.node}" for victim in reason.victims]
    message = f"it has preempted, and the release of {some(names)} is not confirmed yet"
    return replace(_finding(reason, message), victims=[victim.key for victim in reason.victims])


def _placeholders(ask: Ask, reason: why.AwaitsPlaceholder, now: int) -> Finding:
    keys = [placeholder.key for placeholder in reason.placeholders]
    if ask.partner:
        message = (
            f"it takes the place of placeholder {ask.partner}, on {ask.node}, "
            "once that release is confirmed"
        )
        return replace(_finding(reason, message), placeholders=keys)
    stages: dict[str, list[str]] = {}
    for placeholder in reason.placeholders:
        if placeholder.state != "allocated":
            stage = "still waiting for room (explain these)"
        elif placeholder.releasing:
            stage = "leaving, but not confirmed yet"
        else:
            stage = "held, but not swapped yet"
        stages.setdefault(stage, []).append(placeholder.key)
    details = [f"{stage}: {some(names)}" for stage, names in stages.items()]
    if reason.deadline is not None:
        details.append(f"the placeholders time out {coming(reason.deadline, now)}")
    message = (
        f"task group {ask.task_group} still has {count(len(keys), 'placeholder')}; "
        "until none is left the ask can only take the place of one, which no limit prevents"
    )
    timeout = datetime_or_none(reason.deadline)
    return replace(_finding(reason, message), details=details, placeholders=keys, timeout=timeout)


def _bound(reason: why.Bound, message: str) -> Finding:
    return replace(
        _finding(reason, message),
        queue=reason.queue,
        user=reason.name if reason.owner == "user" else UNSET,
        group=reason.name if reason.owner == "group" else UNSET,
    )


def _no_slot(reason: why.NoSlot) -> Finding:
    where = "" if reason.owner == "queue" else f" in {reason.queue}"
    message = (
        f"{reason.owner} {reason.name} may run {count(reason.limit, 'application')}"
        f"{where}, and runs {reason.running:,}"
    )
    return replace(_bound(reason, message), limit=reason.limit, running=reason.running)


def _no_headroom(reason: why.NoHeadroom) -> Finding:
    left = {kind: max(0, n) for kind, n in headroom(reason.limit, reason.used).items()}
    bound = reason.title
    asked, limit = format_resources(reason.asked), format_resources(reason.limit)
    if reason.never:
        message = f"it asks for {asked}, but {bound} is only {limit}"
    else:
        message = (
            f"it asks for {asked}, but {format_resources(left)} is left: "
            f"{bound} is {limit}, and {format_resources(reason.used)} is in use"
        )
    if reason.held_for:
        preemptors = some([f"{ask.key} of {ask.app}" for ask in reason.held_for])
        message += f" or held for {preemptors}, which preempted to get it"
    finding = replace(
        _bound(reason, message), held_for=[ask.key for ask in reason.held_for] or UNSET
    )
    return replace(
        finding, asked=reason.asked, available=left, limit=reason.limit, used=reason.used
    )


def _with_holders(finding: Finding, holders: list[Holder], label: str) -> Finding:
    def name(holder: Holder) -> str:
        whose = f"{holder.user} in {holder.queue}" if holder.user else "foreign"
        return f"{holder.name} ({whose}) with {format_resources(holder.resources)}"

    details = [f"{label}: {name(holder)}" for holder in holders[:NAMED]]
    if len(holders) > NAMED:
        details.append(f"{label}: {len(holders) - NAMED:,} more")
        if len(queues := by_queue(holders)) > 1:
            totals = [f"{queue} {format_resources(held)}" for queue, held in queues[:NAMED]]
            details.append(f"by queue: {some(totals, len(queues))}")
    more = max(0, len(holders) - NAMED)
    return replace(finding, details=details, holders=holders[:NAMED], more_holders=more)


def _reserved(ask: Ask, reason: why.Reserved) -> Finding:
    node = reason.node
    free = {kind: node.available.get(kind, 0) for kind in ask.resources}
    message = (
        f"it has reserved {node.name} since {format_time(reason.since)}, and waits "
        f"there for {format_resources(ask.resources)}; {format_resources(free)} is free"
    )
    finding, since = _finding(reason, message), to_datetime(reason.since)
    return replace(finding, node=node.name, since=since, asked=ask.resources, available=free)


def _names(nodes: list[Node]) -> str:
    return some(sorted(node.name for node in nodes), most=3)


def _no_node(ask: Ask, reason: why.NoNode, tally: bool) -> Finding:
    results = reason.results
    verdicts = [verdict for verdict in VERDICTS if verdict in results.nodes]
    details = [
        f"{count(len(nodes), 'node')} {VERDICTS[verdict]}: {_names(nodes)}"
        for verdict in verdicts
        for nodes in [results.nodes[verdict]]
    ]
    finding = replace(
        _finding(reason, _node_message(ask, reason.code, results)),
        nodes={verdict: len(results.nodes[verdict]) for verdict in verdicts},
    )
    if short := shortage(results, ask):
        room, node = format_resources(short.room), short.nearest
        lacks = ", ".join(f"{kind} on {n:,}" for kind, n in short.types.items())
        if "no_room" in results.nodes:
            foreign = (
                node.occupied and f"; foreign allocations take {format_resources(node.occupied)}"
            )
            details.append(
                f"short of {lacks}; nearest is {node.name}, with {room} free{foreign or ''}"
            )
        else:
            details.append(f"short of {lacks}; nearest is {node.name}, with {room} in all")
        finding = replace(finding, short_of=short.types, nearest=NearestNode(node.name, short.room))
    return replace(finding, details=details) if tally else finding


def _node_message(ask: Ask, code: str, results: FilterResults) -> str:
    def roomy(verdict: Verdict) -> str:
        nodes = results.with_room[verdict]
        return f"{count(len(nodes), 'node')} with room ({_names(nodes)})"

    if failed := next((each for each in FILTERS if each.code == code), None):
        if failed is results.last_filter or not results.nodes:
            return results.naming(failed, failed.none_left(ask.constraints))
        cause = failed.cause(ask.constraints)
        return results.naming(failed, f"{cause} rules out {roomy(failed.verdict)}")
    if code == "nodes_reserved":
        keys = sorted(key for node in results.with_room["reserved"] for key in node.reservations)
        return f"it would fit {roomy('reserved')}, reserved for {some(keys, most=3)}"
    if code == "nodes_cordoned":
        if "cordoned" in results.with_room:
            return f"a cordon closes {roomy('cordoned')}"
        return f"every node that could hold it is cordoned ({_names(results.nodes['cordoned'])})"
    if not results.nodes:
        return "the partition has no nodes"
    which = "open node" if "cordoned" in results.nodes else "node"
    if results.nodes.keys() == {"too_small"}:
        return f"no node is large enough for {format_resources(ask.resources)}"
    return f"no {which} has {format_resources(ask.resources)} free"
