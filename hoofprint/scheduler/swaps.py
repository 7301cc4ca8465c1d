"""Swapping a real ask for a placeholder."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from domain import events as ev
from domain.resources import fits
from hoofprint.scheduler.allocation import end_reservation
from hoofprint.scheduler.draft import Draft
from hoofprint.scheduler.fitting import NodeSearch, suits
from projections.workload import Ask


def try_swap(
    draft: Draft,
    waiting: Iterable[str],
    placeholders_of: Callable[[Ask], Iterable[str]],
    nodes: NodeSearch,
) -> bool:
    """Start one swap among an application's real asks and held placeholders, each in order."""
    fitting: list[tuple[Ask, Ask]] = []
    for key in waiting:
        ask = draft.cluster.workload.asks[key]
        for placeholder_key in placeholders_of(ask):
            placeholder = draft.cluster.workload.asks[placeholder_key]
            if placeholder.releasing:
                continue
            assert placeholder.node is not None
            node = draft.cluster.nodes[placeholder.node]
            if not fits(ask.resources, placeholder.resources):
                draft.emit_ask(
                    ev.ReleaseDemanded, placeholder, node=node.name, why="too_small", cause=ask.seq
                )
            elif node.schedulable and suits(node, ask):
                _start(draft, ask, placeholder, node.name)
                return True
            else:
                fitting.append((ask, placeholder))
    for ask, placeholder in fitting:
        if not draft.cluster.asks[placeholder.key].releasing:
            if target := nodes.first_fit(ask):
                _start(draft, ask, placeholder, target.name)
            return target is not None
    return False


def _start(draft: Draft, ask: Ask, placeholder: Ask, node: str) -> None:
    draft.cause = ask.seq
    end_reservation(draft, ask, "swapped")
    draft.emit_ask(ev.SwapStarted, ask, **swap_ends(node, placeholder))


def undo_swap(
    draft: Draft, ask: Ask, why: Literal["node_removed", "ask_ended", "outgrown"]
) -> None:
    assert ask.partner is not None
    placeholder = draft.cluster.asks[ask.partner]
    draft.emit_ask(ev.SwapUndone, ask, why=why, **swap_ends(ask.node, placeholder))


def swap_ends(node: str | None, placeholder: Ask) -> dict[str, Any]:
    return {"node": node, "placeholder_key": placeholder.key, "placeholder_node": placeholder.node}


def charged_node(draft: Draft, ask: Ask) -> str | None:
    """The node whose `allocated` includes the ask. A swap in place charges only the placeholder."""
    if (
        ask.state == "replacing"
        and ask.partner
        and draft.cluster.asks[ask.partner].node == ask.node
    ):
        return None
    return ask.node
