"""What the rules of legality share: finding the things that an event names."""

from collections.abc import Callable
from typing import Any

from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources
from hoofprint.projections.nodes import Node
from hoofprint.projections.queues import Queue
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App, Ask

Rule = Callable[[Cluster, Any], object]


class Illegal(Exception):
    """Says why the event cannot stand here."""


class Rules(dict[type[ev.Event], Rule]):
    def on(self, *kinds: type[ev.PartitionEvent]) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            self.update(dict.fromkeys(kinds, rule))
            return rule

        return register


def agree(field: str, said: object, known: object) -> None:
    if said != known:
        raise Illegal(f"it gives {field} as {said}, but that is {known}")


def require_positive(amount: Resources, *, or_empty: bool = False) -> None:
    if min(amount.values()) <= 0 if amount else not or_empty:
        raise Illegal(f"{amount} is not a positive amount")


def require_future(event: ev.Event, deadline: int) -> None:
    if deadline <= event.at:
        raise Illegal("its deadline is not in the future")


def node_named(cluster: Cluster, name: str) -> Node:
    if (node := cluster.nodes.get(name)) is None:
        raise Illegal(f"there is no node {name}")
    return node


def queue_named(cluster: Cluster, path: str) -> Queue:
    if (queue := cluster.queues.get(path)) is None:
        raise Illegal(f"there is no queue {path}")
    return queue


def app_of(cluster: Cluster, event: ev.AppEvent, *, sets_group: bool = False) -> App:
    """The event's application, which it must describe rightly."""
    if (app := cluster.workload.apps.get(event.app)) is None:
        raise Illegal(f"there is no application {event.app}")
    if event.queue != app.queue or event.user != app.user or event.group != app.group:
        agree(f"the queue of {app.name}", event.queue, app.queue)
        agree(f"the user of {app.name}", event.user, app.user)
        if not sets_group:
            agree(f"the group of {app.name}", event.group, app.group)
    return app


def live_app_of(cluster: Cluster, event: ev.AppEvent, *, sets_group: bool = False) -> App:
    app = app_of(cluster, event, sets_group=sets_group)
    if not app.live:
        raise Illegal(f"application {app.name} has ended: it is {app.state}")
    return app


def ask_named(cluster: Cluster, key: str, app: str, state: str | None) -> Ask:
    if (ask := cluster.workload.asks.get(key)) is None:
        raise Illegal(f"there is no ask {key}")
    if ask.app != app:
        raise Illegal(f"ask {key} belongs to {ask.app}, not to {app}")
    if state and ask.state != state:
        raise Illegal(f"ask {key} is {ask.state}, not {state}")
    return ask


def ask_of(
    cluster: Cluster, event: ev.AskEvent, state: str | None, *, sets_group: bool = False
) -> Ask:
    """The event's ask, which it must describe rightly. A `state` of None allows any."""
    app_of(cluster, event, sets_group=sets_group)
    ask = ask_named(cluster, event.key, event.app, state)
    if event.resources != ask.resources or event.placeholder != ask.placeholder:
        agree(f"the size of {ask.key}", event.resources, ask.resources)
        agree(f"whether {ask.key} is a placeholder", event.placeholder, ask.placeholder)
    return ask
