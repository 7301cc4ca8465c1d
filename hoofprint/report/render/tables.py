"""The tables of a report. Each has a bounded number of rows."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from markupsafe import Markup, escape

from hoofprint.accounting.job_records import shown_outcome
from hoofprint.accounting.percentiles import percentile
from hoofprint.accounting.usage import Rows
from hoofprint.domain.events import PreemptionKind, VictimMarked
from hoofprint.domain.time import DAY, HOUR, MINUTE, SECOND
from hoofprint.output.narration import describe
from hoofprint.output.text import count, plain, shortened, some
from hoofprint.output.units import (
    by_importance,
    clock,
    consumption_unit,
    elapsed,
    fixed,
    percent,
)
from hoofprint.output.zones import zone_name
from hoofprint.report.gathering import Report
from hoofprint.report.render.charts import LONGEST_NAME

_MOST_ROWS = 10
_MOST_TYPES = 3
_WAIT_BANDS = (1, 10 * SECOND, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY)  # where each begins
_RULES: dict[PreemptionKind, str] = {
    "guarantee": "its guarantee",
    "required_node": "a required node",
    "quota": "a lowered maximum",
    "observed": "its own scheduler's rules",
}

Column = tuple[str, Literal["text", "sentence", "time", "figure", "bar"]]


class Table(NamedTuple):
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[object]]
    note: str = ""
    stacks: bool = True  # on a narrow screen, where its columns would not fit


def wait_spread(report: Report) -> Table:
    waits = report.waits.overall
    edges = [0, *(bisect_left(waits, band) for band in _WAIT_BANDS), len(waits)]
    limits = [elapsed(band) for band in _WAIT_BANDS[1:]]
    names = [
        *("none", f"under {limits[0]}"),
        *(f"{low} to {high}" for low, high in pairwise(limits)),
        f"{limits[-1]} or more",
    ]
    sizes = [high - low for low, high in pairwise(edges)]
    return Table(
        "How long",
        [("Wait", "time"), ("", "bar"), ("Applications", "figure"), ("Share", "figure")],
        [
            [name, _bar(size, max(sizes)), f"{size:,}", percent(size, len(waits))]
            for name, size, shorter in zip(names, sizes, edges, strict=False)
            if shorter < len(waits)
        ],
        stacks=False,
    )


def waits_by_queue(report: Report) -> Table:
    ranked = sorted(
        (-percentile(waits, 95), -waits[-1], -len(waits), queue, waits)
        for queue, waits in report.waits.by_queue.items()
    )
    return Table(
        "Where",
        [("Queue", "text"), *_figures("Started", "Median", "95%", "Longest")],
        [
            [
                queue,
                f"{len(waits):,}",
                *(elapsed(percentile(waits, p)) for p in (50, 95, 100)),
            ]
            for *_, queue, waits in ranked[:_MOST_ROWS]
        ],
        _rest(len(ranked), "more queue", "ranked by the 95th percentile"),
    )


def longest_waits(report: Report) -> Table:
    return Table(
        "The longest",
        [
            *(("Application", "text"), ("Wait", "figure"), ("User", "text"), ("Queue", "text")),
            *((f"Submitted ({zone_name()})", "time"), ("At the end", "time")),
        ],
        [
            [
                *(job.app, elapsed(job.wait), job.user, job.queue, clock(job.submitted)),
                "still waiting" if job.started is None else shown_outcome(job),
            ]
            for job in report.waits.longest
        ],
    )


def top_users(report: Report) -> Table:
    usage, total = report.usage, report.usage.total
    kinds = by_importance(set(total))
    units = {kind: consumption_unit(kind, total[kind]) for kind in kinds[:_MOST_TYPES]}
    names = {kind: shortened(unit.name, LONGEST_NAME) for kind, unit in units.items()}
    first, *others = units
    ranked = sorted(usage.real, key=lambda user: (-usage.real[user].get(first, 0), user))
    shown: list[tuple[str, Rows, str]] = [(names[kind], usage.real, kind) for kind in others]
    for name, rows in (("Preempted", usage.preempted), ("Placeholders", usage.placeholder)):
        if rows:
            shown.append((name, rows, first))

    def amount(rows: Rows, user: str, kind: str) -> str:
        consumed = rows.get(user, {}).get(kind)
        return fixed(consumed / units[kind].size) if consumed else "-"

    def row(user: str) -> list[str]:
        used, most = (usage.real[name].get(first, 0) for name in (user, ranked[0]))
        figures = (amount(rows, user, kind) for _, rows, kind in shown)
        share = percent(used, total[first])
        return [user, _bar(used, most), amount(usage.real, user, first), share, *figures]

    rest = sum(usage.real[user].get(first, 0) for user in ranked[_MOST_ROWS:])
    notes = [_rest(len(ranked), "more user", f"with {percent(rest, total[first])} of the use")]
    if left_out := kinds[_MOST_TYPES:]:
        notes.append(f"Not shown: {type_names(left_out)}; hoofprint usage lists every type.")
    if usage.preempted:
        notes.append(f"Preempted {names[first]} are a part of the real use.")
    if usage.placeholder:
        notes.append(f"Placeholders' {names[first]} are apart from the real use.")
    return Table(
        "Real use",
        [
            *(("User", "text"), ("", "bar")),
            *_figures(names[first], "Share", *(name for name, *_ in shown)),
        ],
        [row(user) for user in ranked[:_MOST_ROWS]],
        " ".join(filter(None, notes)),
    )


def preemption_flows(report: Report) -> Table:
    flows = report.preemptions.flows
    top = flows.most_common(_MOST_ROWS)
    return Table(
        "Who gave way to whom",
        [
            ("From", "text"),
            ("For", "text"),
            ("Because of", "text"),
            ("", "bar"),
            ("Victims", "figure"),
        ],
        [
            [
                *(flow.donor, flow.claimant or "not recorded", _RULES[flow.kind]),
                *(_bar(victims, top[0][1]), f"{victims:,}"),
            ]
            for flow, victims in top
        ],
        _rest(len(flows), "more pair", "ranked by victims"),
    )


def latest_victims(report: Report) -> Table:
    flows, latest = report.preemptions
    earlier = flows.total() - len(latest)
    return Table(
        "The latest victims",
        [(f"Time ({zone_name()})", "time"), ("Event", "figure"), ("What happened", "sentence")],
        [[clock(event.at), event.seq, _reason(event)] for event in latest],
        f"Not shown: {count(earlier, 'earlier one')}." if earlier else "",
    )


def type_names(kinds: list[str]) -> str:
    return some([shortened(kind, LONGEST_NAME) for kind in kinds])


def _reason(victim: VictimMarked) -> Markup:
    """Its names are shortened, and the sentence is never cut: the reason comes last."""
    claimant, text = victim.claimant, describe(victim)
    names = {victim.key, victim.app, victim.node, claimant.queue, *claimant.allocated}
    names.update(claimant.guaranteed or (), claimant.max or ())
    if victim.preemptor:
        names.update((victim.preemptor.key, victim.preemptor.app))
    for name in sorted(map(plain, names), key=lambda name: (-len(name), name)):
        text = text.replace(name, shortened(name, LONGEST_NAME))
    return escape(plain(text))


def _figures(*names: str) -> list[Column]:
    return [(name, "figure") for name in names]


def _bar(part: int, most: int) -> str:
    return f"{max(100 * part / most, 0.5):.1f}%" if part else "0"


def _rest(number: int, noun: str, remark: str) -> str:
    return f"Not shown: {count(number - _MOST_ROWS, noun)}, {remark}." * (number > _MOST_ROWS)
