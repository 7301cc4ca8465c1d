"""The verdict on a configuration file."""

import click

from hoofprint.configuration.checking import ConfigCheck
from hoofprint.output.text import count, plain


def print_findings(check: ConfigCheck, *, err: bool = False) -> None:
    """As a compiler would, so that editors can jump to each line."""
    for level, findings in (("error", check.problems), ("warning", check.warnings)):
        for finding in findings:
            click.echo(plain(f"{check.file}:{finding.line}: {level}: {finding.message}"), err=err)


def print_check(check: ConfigCheck) -> None:
    print_findings(check)
    if not check.valid:
        click.echo(plain(f"{check.file} is invalid: {count(len(check.problems), 'problem')}."))
        return
    queues = sum(map(len, check.queues.values()))
    counts = [count(len(check.queues), "partition"), count(queues, "queue")]
    if check.warnings:
        counts.append(count(len(check.warnings), "warning"))
    click.echo(plain(f"{check.file} is valid: {', '.join(counts)}."))
