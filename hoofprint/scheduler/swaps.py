"""Swapping a real ask for a placeholder."""

from collections.abc import Callable, Iterable
from typing import Literal, TypedDict

from hoofprint.domain import events as ev
from hoofprint.domain.resources import fits
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.allocation import end_reservation
from hoofprint.scheduler.filters import NodeSearch, first_failure, peer_test
from hoofprint.scheduler.neighbours import Neighbours
from hoofprint.scheduler.transaction import PartitionTransaction


def try_swap(
    txn: PartitionTransaction,
    waiting: Iterable[str],
    placeholders_of: Callable[[Ask], Iterable[str]],
    nodes: NodeSearch,
) -> bool:
    """Start one swap among an application's real asks and held placeholders, each in order."""
    fitting: list[tuple[Ask, Ask]] = []
    for key in waiting:
        ask = txn.cluster.workload.asks[key]
        for placeholder_key in placeholders_of(ask):
            placeholder = txn.cluster.workload.asks[placeholder_key]
            if placeholder.releasing or placeholder.stopping:
                continue
            assert placeholder.node is not None
            node = txn.cluster.nodes[placeholder.node]
            if not fits(ask.resources, placeholder.resources):
                txn.emit(
                    ev.ReleaseDemanded(
                        **txn.about_ask(placeholder, cause=ask.seq), node=node.name, why="too_small"
                    )
                )
            elif node.schedulable and not first_failure(
                node, Neighbours(txn.cluster, ask, [placeholder_key])
            ):
                _start(txn, ask, placeholder, node.name)
                return True
            else:
                fitting.append((ask, placeholder))
    for ask, placeholder in fitting:
        if not txn.cluster.asks[placeholder.key].releasing:
            if target := nodes.first_fit(ask, peer_test(txn.cluster, ask, [placeholder.key])):
                _start(txn, ask, placeholder, target.name)
            return target is not None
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
