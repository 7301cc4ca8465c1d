"""Keeps all but the queues.yaml out of the log: Helm values and manifests may hold passwords."""

from hashlib import sha256

from hoofprint.domain.commands import Command
from hoofprint.domain.config import ConfigError, bare_text, load_config_file
from hoofprint.scheduler.reconfiguration import WITHHELD


def unwrapped(command: Command) -> Command:
    """A `configure` with only its queues.yaml or, if it has none, only the digest of its text."""
    if command.op != "configure":
        return command
    text: str | None
    try:
        text = load_config_file(command.config).text
    except ConfigError:
        text = bare_text(command.config)
    if text is None or "\0" in text:
        text = WITHHELD + sha256(command.config.encode()).hexdigest()
    return command.model_copy(update={"config": text})
