"""Reads YuniKorn's queues.yaml into `domain.settings`. Text in, values out: no I/O."""

from hoofprint.domain.config.loading import LoadedConfig, bare_text, load_config, load_config_file
from hoofprint.domain.config.problems import ConfigError, Problem

__all__ = ["ConfigError", "LoadedConfig", "Problem", "bare_text", "load_config", "load_config_file"]
