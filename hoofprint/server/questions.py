"""A route for each question that may read much of the log.

Each answers what its command prints with `--json`.
"""

from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Response

from hoofprint.accounting.answers import Bill, JobAnswer, UsageAnswer
from hoofprint.accounting.choices import ORDERS, OUTCOMES, SPLITS, USAGE_BY
from hoofprint.accounting.jobs import JobFilter
from hoofprint.accounting.questions import (
    billed_period,
    find_bill,
    find_jobs,
    find_usage,
    parse_rates,
)
from hoofprint.configuration.answers import ConfigRevision, Configuration
from hoofprint.configuration.revisions import find_configuration, find_history
from hoofprint.explain.explanation import explain_eta, explain_whole_wait
from hoofprint.query.scope import find_scope
from hoofprint.query.search import NOUNS
from hoofprint.server.problems import PROBLEMS, Refusal
from hoofprint.server.routing import MAX_ANSWER_BYTES, QUERY_RULES, Partition, Store, answer, encode
from hoofprint.server.schemas import responds_with, returns
from hoofprint.server.viewpoint import MOMENT, View, with_zone
from hoofprint.timetravel.answers import Diff, Story, When
from hoofprint.timetravel.diff import find_diff
from hoofprint.timetravel.questions import whole_story, whole_when
from hoofprint.whatif.answers import Comparison
from hoofprint.whatif.questions import find_whatif

T = TypeVar("T")

router = APIRouter(prefix="/v1", responses=PROBLEMS, dependencies=QUERY_RULES)


def _start(start: Annotated[str, Query(alias="from", description=MOMENT)] = "") -> str | None:
    return with_zone(start)


def _end(end: Annotated[str, Query(alias="to", description=MOMENT)] = "") -> str | None:
    return with_zone(end)


From = Annotated[str | None, Depends(_start)]
To = Annotated[str | None, Depends(_end)]


def _one_of(choices: Iterable[str]) -> Any:
    return Query(description=f"One of {', '.join(choices)}.")


def _repeated(description: str, **more: Any) -> Any:
    return Query(default_factory=list, description=f"{description} It may be repeated.", **more)


def _require_small(size: int) -> None:
    if size > MAX_ANSWER_BYTES:
        limit = f"the answer would be over {MAX_ANSWER_BYTES >> 20} MiB"
        raise Refusal("too_large", f"{limit}; ask for less, or use the command with --server")


def _bounded_list(items: Iterable[T]) -> list[T]:
    """Refused rather than cut short, so that no answer misleads by what it leaves out."""
    kept, size = [], 0
    for item in items:
        _require_small(size := size + len(encode(item)))
        kept.append(item)
    return kept


def _bounded_answer(document: object) -> Response:
    response = answer(document)
    _require_small(len(response.body))
    return response


@router.get("/usage", responses=returns(UsageAnswer))
def get_usage(
    store: Store,
    start: From,
    end: To,
    by: Annotated[str, _one_of(USAGE_BY)] = "user",
    partition: Partition = None,
) -> Response:
    """Who used how much: `hoofprint usage --json`."""
    return _bounded_answer(find_usage(find_scope(store, start, end, partition), by))


@router.get("/jobs", responses=returns(list[JobAnswer]))
def get_jobs(
    store: Store,
    start: From,
    end: To,
    outcome: Annotated[list[str], _repeated(f"One of {', '.join(OUTCOMES)}.")],
    app: str | None = None,
    user: str | None = None,
    group: str | None = None,
    queue: Annotated[str | None, Query(description="This queue or one below it.")] = None,
    sort: Annotated[str | None, _one_of(ORDERS)] = None,
    limit: Annotated[int | None, Query(description="Only the first ones.")] = None,
    partition: Partition = None,
) -> Response:
    """Applications with their wait, run time and outcome: the lines of `hoofprint jobs --json`."""
    scope = find_scope(store, start, end, partition)
    found = find_jobs(scope, JobFilter(app, user, group, queue, outcome), sort, limit)
    return answer(_bounded_list(found))


@router.get("/bill", responses=returns(Bill))
def get_bill(
    store: Store,
    start: From,
    end: To,
    month: Annotated[str | None, Query(description="Such as 2026-11, in the zone of `tz`.")] = None,
    per: Annotated[str | None, _one_of(SPLITS)] = None,
    by: Annotated[
        str, Query(description="Any of queue, user, group, app and tag:KEY, with commas.")
    ] = "queue,user",
    depth: Annotated[int | None, Query(description="Add queues up this far below root.")] = None,
    rates: Annotated[
        str | None,
        Query(description="The text of a rates file: `{currency: EUR, rates: {vcore: 0.04}}`."),
    ] = None,
    partition: Partition = None,
) -> Response:
    """Who owes what: `hoofprint bill --json`."""
    start, end, split = billed_period(month, start, end, per)
    prices = None if rates is None else parse_rates(rates)
    scope = find_scope(store, start, end, partition)
    return _bounded_answer(find_bill(scope, [by], prices, split, depth))


@router.get("/story/{name:any_name}", responses=returns(Story))
def get_story(
    store: Store,
    name: str,
    start: From,
    end: To,
    kind: Annotated[str | None, _one_of(NOUNS)] = None,
    partition: Partition = None,
) -> Response:
    """The life of an application, ask, node, queue or user: `hoofprint story --json`."""
    return answer(whole_story(store, name, start, end, kind, partition, _bounded_list))


@router.get("/wait/{name:any_name}", responses=responds_with("Waited"))
def get_wait(view: View, name: str, partition: Partition = None) -> Response:
    """A whole wait, split by reason: `hoofprint explain --wait --json`."""
    return _bounded_answer(explain_whole_wait(view.store, name, view.moment, partition, view.state))


@router.get("/eta/{name:any_name}", responses=responds_with("Eta"))
def get_eta(view: View, name: str, partition: Partition = None) -> Response:
    """When an ask or application will start: `hoofprint explain --eta --json`."""
    return _bounded_answer(explain_eta(view.store, name, view.moment, partition, view.state))


@router.get("/diff", responses=returns(Diff))
def get_diff(
    store: Store,
    start: Annotated[str, Query(alias="from", description=MOMENT)],
    end: To,
    partition: Partition = None,
) -> Response:
    """What changed between two moments: `hoofprint diff --json`."""
    return _bounded_answer(find_diff(store, with_zone(start) or "", end, partition))


@router.get("/when", responses=returns(When))
def get_when(
    store: Store,
    condition: Annotated[str, Query(description="Such as `queue root.a pending cores > 100`.")],
    start: From,
    end: To,
    partition: Partition = None,
) -> Response:
    """The periods in which a condition held: `hoofprint when --json`."""
    return answer(whole_when(find_scope(store, start, end, partition), condition, _bounded_list))


@router.get("/config", responses=returns(Configuration))
def get_config(view: View) -> Response:
    """The configuration in force: `hoofprint config show --json`."""
    return answer(find_configuration(view.store, view.named))


@router.get("/config/history", responses=returns(list[ConfigRevision]))
def get_config_history(store: Store, start: From, end: To) -> Response:
    """Who changed what, and when: the lines of `hoofprint config history --json`."""
    return answer(_bounded_list(find_history(store, start, end)))


@router.get("/whatif", responses=returns(Comparison, prefix="WhatIf"))
def get_whatif(
    store: Store,
    start: From,
    end: To,
    settings: Annotated[list[str], _repeated("Such as `root.ml:max.vcore=24`.", alias="set")],
    add_nodes: Annotated[list[str], _repeated("`N`, or `N:NODE` for nodes like that one.")],
    remove_nodes: Annotated[list[str], _repeated("A name, or a pattern such as `gpu-*`.")],
    app: Annotated[str | None, Query(description="Show its wait, and who is worse off.")] = None,
    partition: Partition = None,
) -> Response:
    """The log against its replay under other settings or nodes: `hoofprint whatif --json`."""
    scope = find_scope(store, start, end, partition)
    return _bounded_answer(find_whatif(scope, settings, add_nodes, remove_nodes, app))
