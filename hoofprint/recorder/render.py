"""The summary of a recording."""

from collections.abc import Iterator

import click

from hoofprint.domain.time import from_datetime
from hoofprint.output.text import count, plain
from hoofprint.output.units import format_time
from hoofprint.recorder.answers import Recorded

_NAMED = 10


def print_recorded(done: Recorded) -> None:
    jobs = [f"{count(done.jobs, 'job')} from {done.format}"]
    others = {"continued": done.continued, "in the log already": done.known}
    jobs += [f"{number:,} {what}" for what, number in others.items() if number]
    skipped = [f"{number:,} {why}" for why, number in done.skipped_reasons.items()]
    renamed = [
        f"{what} {name} is {legal}" + f" (and {len(names) - 1:,} more)" * (len(names) > 1)
        for what, names in done.renamed.items()
        for name, legal in [min(names.items())]
    ]
    end = f", which ends at {format_time(from_datetime(done.time))}" if done.time else ""
    lines = {
        "Recorded": ", ".join(jobs),
        "Still open": f"{done.running:,} running, {done.waiting:,} waiting"
        * bool(done.running + done.waiting),
        "After --until": count(done.later, "job") * bool(done.later),
        "Skipped rows": ", ".join(skipped),
        "Renamed": "; ".join(renamed),
        "Log": f"{count(done.events, 'new event')} in {done.log}{end}",
    }
    for title, text in lines.items():
        if text:
            click.echo(f"{click.style(f'{title:15}', bold=True)}{plain(text)}")


def print_warnings(done: Recorded) -> None:
    for warning in _warnings(done):
        click.echo(plain(f"Warning: {warning}"), err=True)


def _warnings(done: Recorded) -> Iterator[str]:
    yield from done.warnings
    late = {
        recorded: [f"{row.job} (line {row.line})" for row in done.late if row.recorded == recorded]
        for recorded in (False, True)
    }
    problems = {
        "left out, because they ended before the log's end": late[False],
        "recorded only from the log's end on, so their waits or use are off": late[True],
        "left open, though the file does not say that they still run or wait": done.unlisted,
        "ended with no result when their ids came again; export with --duplicates": done.superseded,
    }
    for problem, names in problems.items():
        if names:
            yield f"jobs {problem} ({len(names):,}): {_some(names)}"
    if done.rejected:
        yield f"the log rejected {count(len(done.rejected), 'command')}: {_some(done.rejected)}"


def _some(names: list[str]) -> str:
    rest = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + f", and {rest:,} more that --json lists" * (rest > 0)
