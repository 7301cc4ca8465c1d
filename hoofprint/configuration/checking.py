"""Checking a configuration file, whether or not it is then set."""

from msgspec.structs import asdict

from hoofprint.configuration.answers import ConfigRevision
from hoofprint.domain.commands import Command, dump_command, parse_command
from hoofprint.domain.config import Problem
from hoofprint.files.config_file import ConfigFile
from hoofprint.output.answers import Answer


class ConfigCheck(Answer, frozen=True):
    valid: bool
    problems: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    queues: dict[str, list[str]]  # the paths, by partition
    file: str


class ConfigSet(ConfigRevision, frozen=True):
    """With the fields of `ConfigCheck`."""

    valid: bool
    problems: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    queues: dict[str, list[str]]
    file: str


def check_config(file: ConfigFile) -> ConfigCheck:
    partitions = file.loaded.partitions if file.loaded else {}
    queues = {name: list(partition.queues) for name, partition in partitions.items()}
    return ConfigCheck(not file.problems, file.problems, file.warnings, queues, file.name)


def set_command(file: ConfigFile, reason: str | None) -> Command:
    return parse_command(dump_command(file.command()) | {"reason": reason or None})


def set_answer(check: ConfigCheck, revision: ConfigRevision) -> ConfigSet:
    return ConfigSet(**asdict(check), **asdict(revision))
