"""The names in a condition: checking them against the log, and offering them."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from hoofprint.domain import events as ev
from hoofprint.domain.errors import InputError
from hoofprint.eventstore import EventStore
from hoofprint.projections.state import Cluster
from hoofprint.query.names import UnknownName
from hoofprint.query.search import EventFilter, check_names, pod_keys, quoted
from hoofprint.timetravel.conditions.fields import SUBJECTS
from hoofprint.timetravel.conditions.parser import CORES, Expression, Parser
from hoofprint.timetravel.conditions.tokens import Tokens, spell

_SIZED = ("node_added", "node_updated", "ask_added", "ask_resized", "foreign_allocated")


def check_mentions(
    store: EventStore, expression: Expression, partition: str, cluster: Cluster
) -> None:
    """Refuse a name that the partition never had: it would quietly count as zero for ever.

    It also tells the expression which pods have had each NAMESPACE/NAME.
    """
    for name, keys in expression.pods.items():
        keys[:] = pod_keys(store, name, partition)
    for subject, name in dict.fromkeys(expression.mentions):
        if name in known_names(cluster, subject) or (
            subject == "ask" and expression.pods.get(name)
        ):
            continue
        if subject == "type":
            if name not in _types(store, _SIZED, [quoted(name)]):
                offered = {CORES, "memory", *_types(store, ["node_added"], [])}
                advice = f"try {' or '.join(sorted(offered)[:10])}"
                raise UnknownName("resource type", name, offered, advice)
        elif subject == "group":
            if name not in (groups := set(_limited_groups(store))):
                raise UnknownName("limit for a group", name, groups)
        else:
            check_names(store, EventFilter.about(subject, name, partition))


def known_names(cluster: Cluster, subject: str) -> set[str]:
    if subject == "type":
        return set(cluster.partition.capacity)
    known = SUBJECTS[subject].known
    return set(known(cluster)) if known else set()


def _types(store: EventStore, types: Collection[str], containing: list[str]) -> Iterator[str]:
    for event in store.events(types=types, containing=containing):
        yield from vars(event)["resources"] or ()


def _limited_groups(store: EventStore) -> Iterator[str]:
    """Only these are ever charged."""
    for event in store.events(types=["configured"]):
        assert isinstance(event, ev.Configured)
        for partition in event.partitions.values():
            for queue in partition.queues.values():
                yield from queue.group_limits


def complete(text: str, cluster: Cluster) -> list[str]:
    """The words that could follow `text`."""
    tokens = Tokens("")
    with suppress(InputError):
        tokens = Tokens(text)
        Parser(tokens, bare_value=False).whole(text)
    names = sorted(spell(name) for of in tokens.next_names for name in known_names(cluster, of))
    return list(dict.fromkeys([*tokens.next_words, *names]))
