"""What changed between two moments."""

from itertools import islice
from typing import NamedTuple

from hoofprint.output.diff.records import Change
from hoofprint.output.diff.render import DIFF_LINES, change_lines
from hoofprint.query.moments import Moment, find_moment
from hoofprint.query.search import Kind
from hoofprint.server.explorer.reading import Scene
from hoofprint.timetravel.diff import compare_states

_ROWS = 15


class Row(NamedTuple):
    name: str
    queue: str | None  # in which a user's or group's use changed
    verb: str
    text: str


class Section(NamedTuple):
    title: str
    kind: Kind | None  # of the page that a row leads to
    rows: list[Row]
    total: int


class Changes(NamedTuple):
    start: Moment
    end: Moment
    totals: list[str]
    configuration: list[str]
    lines_left_out: int
    sections: list[Section]


def describe_changes(scene: Scene) -> Changes:
    """From the earlier moment to the later one, whichever was picked first."""
    other = find_moment(scene.store, scene.address.vs)
    start, end = sorted([other, scene.moment])
    states = sorted([scene.reader.other_states.state(other.seq), scene.state], key=lambda s: s.seq)
    if not any(scene.partition in state.partitions for state in states):
        return Changes(start, end, [], [], 0, [])
    diff = compare_states(scene.store, states[0], states[1], scene.partition)

    def by_name(changes: dict[str, Change]) -> dict[tuple[str, str | None], Change]:
        return {(name, None): change for name, change in changes.items()}

    def by_queue(usages: dict[str, dict[str, Change]]) -> dict[tuple[str, str | None], Change]:
        return {
            (n, path): change for n, levels in usages.items() for path, change in levels.items()
        }

    sections = [
        _section("Queues", "queue", by_name(diff.queues)),
        _section("Nodes", "node", by_name(diff.nodes)),
        _section("Applications", "app", by_name(diff.applications)),
        _section("Asks", "ask", by_name(diff.asks)),
        _section("Foreign allocations", "ask", by_name(diff.foreign)),
        _section("Users", "user", by_queue(diff.users)),
        _section("Groups", None, by_queue(diff.groups)),
    ]
    lines = diff.configuration
    return Changes(
        start,
        end,
        change_lines(diff.totals),
        lines[:DIFF_LINES],
        len(lines[DIFF_LINES:]),
        [section for section in sections if section.total],
    )


def _section(
    title: str, kind: Kind | None, changes: dict[tuple[str, str | None], Change]
) -> Section:
    rows = [
        Row(name, queue, _verb(change), "; ".join(change_lines(change)).replace(" -> ", " → "))
        for (name, queue), change in islice(changes.items(), _ROWS)
    ]
    return Section(title, kind, rows, len(changes))


def _verb(change: Change) -> str:
    return "new" if change.before is None else "gone" if change.after is None else "changed"
