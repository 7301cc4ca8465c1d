"""Why an ask waits, in one line and from a state alone: for a pod's `PodScheduled` condition."""

from collections.abc import Iterable, Iterator

from hoofprint.explain.reasons import Bound, NoHeadroom, NoNode, Reason, Reserved, Situation
from hoofprint.explain.survey import Survey
from hoofprint.output.answers import Answer
from hoofprint.output.text import plain
from hoofprint.projections.state import State
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.filters import FILTERS

_PHRASES = {
    "held": "its scheduler holds it back",
    "unbound": "it could not start on its node, and will be tried again",
    "waiting_for_victims": "it has preempted, and its victims have not stopped yet",
    "waiting_for_placeholder": "it waits to take the place of a placeholder",
    "nodes_reserved": "the nodes with room for it are reserved for other asks",
    "no_node_fits": "no node has room for it",
    "nodes_cordoned": "the nodes that could take it are cordoned",
    "backoff": "its application is tried only now and then",
    "paused": "the scheduler is paused",
    "not_placed": "its scheduler has not placed it",
    "not_yet_scheduled": "its turn has not come",
}
_TIED = ("parked", "required_node", "volume_in_use")  # a new node would fail these too


class Gist(Answer, frozen=True):
    """The message has no figure that changes while the reason stays, so it is seldom rewritten."""

    code: str  # of the first reason
    message: str
    never: bool  # as configured
    node_could_help: bool  # nothing but a lack of suitable room is in its way


def gist(state: State, partition: str, key: str, now: int | None = None) -> Gist:
    """For an ask that is not allocated. `now` is the state's time unless it is given."""
    return next(gists(state, partition, [key], now))


def gists(
    state: State, partition: str, keys: Iterable[str], now: int | None = None
) -> Iterator[Gist]:
    """As `gist` for each, but asks with equal constraints share one pass over the nodes."""
    situation = Situation.of(state, partition, max(state.at, now or 0))
    survey = Survey(situation)
    for key in keys:
        ask = situation.cluster.asks[key]
        reasons, never = survey.of(ask)
        # A parked ask is never tried, so no limit is what holds it back.
        first = next((reason for reason in reasons if reason.code == "parked"), reasons[0])
        # Each filter may rule out other nodes, so none of them is the whole reason.
        told = (
            [r for r in reasons if isinstance(r, NoNode)] if isinstance(first, NoNode) else [first]
        )
        message = plain("; ".join(f"{r.code}: {_short_reason(ask, r)}" for r in told))
        yield Gist(first.code, message, never, _node_could_help(ask, reasons))


def _node_could_help(ask: Ask, reasons: list[Reason]) -> bool:
    def lacks_room(reason: Reason) -> bool:
        about_room = isinstance(reason, NoNode | Reserved) or reason.code == "cluster_full"
        return about_room and reason.code not in _TIED

    obstacles = [reason for reason in reasons if reason.code != "backoff"]
    return not ask.required_node and bool(obstacles) and all(map(lacks_room, obstacles))


def _short_reason(ask: Ask, reason: Reason) -> str:
    if isinstance(reason, NoHeadroom):
        how = "is too small" if reason.never else "has too little left"
        return f"{reason.title} {how} ({', '.join(reason.asked)})"
    if isinstance(reason, Bound):
        return f"{reason.title} is reached"
    if isinstance(reason, Reserved):
        return f"it has reserved {reason.node.name}, and waits for room there"
    failed = next((each for each in FILTERS if each.code == reason.code), None)
    if failed is None or not isinstance(reason, NoNode):
        return _PHRASES[reason.code]
    if failed is reason.results.last_filter or ask.parked or not reason.results.nodes:
        return reason.results.naming(failed, failed.none_left(ask.constraints))
    cause = failed.cause(ask.constraints)
    return reason.results.naming(failed, f"{cause} rules out the nodes with room")
