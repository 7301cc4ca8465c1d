"""Swapping a real ask for a placeholder."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypedDict

from hoofprint.domain import events as ev
from hoofprint.domain.resources import fits
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.allocation import end_reservation
from hoofprint.scheduler.filters import NodeSearch, passes, peer_test, shape_of
from hoofprint.scheduler.transaction import PartitionTransaction


def try_swap(
    txn: PartitionTransaction,
    waiting: Iterable[str],
    placeholders_of: Callable[[Ask], Iterable[str]],
    nodes: NodeSearch,
) -> bool:
    """Start one swap among an application's real asks and held placeholders, each in order."""
    keys, stuck = list(waiting), txn.must_move.as_of(txn.batch.seq)
    for key in keys:
        ask = txn.cluster.workload.asks[key]
        kind = ask.app, ask.task_group, shape_of(ask)
        if kind not in stuck:
            if _swap_in_place(txn, ask, _available(txn, placeholders_of(ask))):
                return True
            if ask.constraints.facts is None:  # otherwise the next swap may change its peers
                stuck[kind] = True
    for key in keys:
        ask = txn.cluster.workload.asks[key]
        for placeholder in _available(txn, placeholders_of(ask)):
            if target := nodes.first_fit(ask, peer_test(txn.cluster, ask, [placeholder.key])):
                _start(txn, ask, placeholder, target.name)
                txn.must_move.holds_until(txn.batch.seq)
            return target is not None
    return False


def _available(txn: PartitionTransaction, keys: Iterable[str]) -> Iterator[Ask]:
    placeholders = (txn.cluster.workload.asks[key] for key in keys)
    return (each for each in placeholders if not (each.releasing or each.stopping))


def _swap_in_place(txn: PartitionTransaction, ask: Ask, placeholders: Iterable[Ask]) -> bool:
    """With the first that suits. Those before it that are too small are released."""
    for placeholder in placeholders:
        assert placeholder.node is not None
        node = txn.cluster.nodes[placeholder.node]
        if not fits(ask.resources, placeholder.resources):
            about = txn.about_ask(placeholder, cause=ask.seq)
            txn.emit(ev.ReleaseDemanded(**about, node=node.name, why="too_small"))
        elif node.schedulable and passes(node, ask):
            suits_peers = peer_test(txn.cluster, ask, [placeholder.key])
            if suits_peers is None or suits_peers(node):
                _start(txn, ask, placeholder, node.name)
                return True
    return False


def _start(txn: PartitionTransaction, ask: Ask, placeholder: Ask, node: str) -> None:
    txn.cause = ask.seq
    end_reservation(txn, ask, "swapped")
    txn.emit(ev.SwapStarted(**txn.about_ask(ask), **swap_ends(node, placeholder)))


def undo_swap(
    txn: PartitionTransaction, ask: Ask, why: Literal["node_removed", "ask_ended", "outgrown"]
) -> None:
    assert ask.partner is not None
    placeholder = txn.cluster.asks[ask.partner]
    txn.emit(ev.SwapUndone(**txn.about_ask(ask), why=why, **swap_ends(ask.node, placeholder)))


class SwapEnds(TypedDict):
    node: str
    placeholder_key: str
    placeholder_node: str


def swap_ends(node: str | None, placeholder: Ask) -> SwapEnds:
    assert node is not None and placeholder.node is not None
    return {"node": node, "placeholder_key": placeholder.key, "placeholder_node": placeholder.node}


def charged_node(txn: PartitionTransaction, ask: Ask) -> str | None:
    """The node whose `allocated` includes the ask. A swap in place charges only the placeholder."""
    if ask.state == "replacing" and ask.partner and txn.cluster.asks[ask.partner].node == ask.node:
        return None
    return ask.node
