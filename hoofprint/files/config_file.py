"""A user's configuration file: what is wrong with it, and the command that sets it."""

from contextlib import suppress
from typing import NamedTuple, TextIO

from hoofprint.domain.commands import MAX_CONFIG_LENGTH, Command, parse_command
from hoofprint.domain.config import ConfigError, LoadedConfig, Problem, bare_text, load_config_file
from hoofprint.domain.errors import InputError


class ConfigFile(NamedTuple):
    name: str
    text: str
    loaded: LoadedConfig | None
    problems: tuple[Problem, ...] = ()

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return self.loaded.warnings if self.loaded else ()

    def command(self) -> Command:
        """Also for an invalid queues.yaml, so that the attempt is logged.

        The rest of a file never is: Helm values may hold secrets, and the log is for ever.
        """
        if (text := self.loaded.text if self.loaded else bare_text(self.text)) is not None:
            with suppress(InputError):  # too long, or not text
                return parse_command({"op": "configure", "config": text})
        raise InputError(f"{self.name}, {self.problems[0]}\nNothing was written to the log.")


def read_config_file(source: TextIO) -> ConfigFile:
    name = str(getattr(source, "name", "<stdin>"))
    text = source.read(MAX_CONFIG_LENGTH + 1)
    try:
        return ConfigFile(name, text, load_config_file(text))
    except ConfigError as error:
        return ConfigFile(name, text, None, error.problems)
