"""The verdict on a configuration file."""

from dataclasses import asdict

import click

from hoofprint.files.config_file import ConfigFile
from hoofprint.output.documents import Document
from hoofprint.output.text import count, plain


def check_document(file: ConfigFile) -> Document:
    partitions = file.loaded.partitions if file.loaded else {}
    return {
        "valid": not file.problems,
        "problems": list(map(asdict, file.problems)),
        "warnings": list(map(asdict, file.warnings)),
        "queues": {name: list(partition.queues) for name, partition in partitions.items()},
    }


def print_findings(file: ConfigFile, *, err: bool = False) -> None:
    """As a compiler would, so that editors can jump to each line."""
    for level, findings in (("error", file.problems), ("warning", file.warnings)):
        for finding in findings:
            click.echo(plain(f"{file.name}:{finding.line}: {level}: {finding.message}"), err=err)


def print_check(file: ConfigFile) -> None:
    print_findings(file)
    if file.loaded is None:
        click.echo(plain(f"{file.name} is invalid: {count(len(file.problems), 'problem')}."))
        return
    partitions = file.loaded.partitions.values()
    counts = [count(len(partitions), "partition")]
    counts.append(count(sum(len(partition.queues) for partition in partitions), "queue"))
    if file.warnings:
        counts.append(count(len(file.warnings), "warning"))
    click.echo(plain(f"{file.name} is valid: {', '.join(counts)}."))
