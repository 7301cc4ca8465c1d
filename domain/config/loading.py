"""The two ways in: a bare queues.yaml, and whichever file a user keeps it in."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

from hoofprint.domain.commands import MAX_CONFIG_LENGTH
from hoofprint.domain.config.document import Document
from hoofprint.domain.config.partitions import read_partitions
from hoofprint.domain.config.problems import (
    ConfigError,
    Findings,
    Problem,
    TooManyProblems,
    nearest,
)
from hoofprint.domain.config.tree import Mapping, Node, Relocate, documents, is_null
from hoofprint.domain.config.wrappers import embedded_config, relocation
from hoofprint.domain.settings import PartitionSettings

_DEFAULT = """
partitions:
  - placementrules: [{name: tag, value: namespace, create: true}]
    queues: [{name: root, submitacl: "*"}]
"""
_BYTE_ORDER_MARK = "\ufeff"
_KEYS_TO_SEARCH = 100  # for a mistyped `partitions`


@dataclass(frozen=True)
class LoadedConfig:
    text: str  # the bare queues.yaml
    partitions: dict[str, PartitionSettings]
    warnings: tuple[Problem, ...]


def load_config(text: str) -> LoadedConfig:
    """Read a bare queues.yaml, or raise `ConfigError`."""
    return _load(text, None)


def load_config_file(text: str) -> LoadedConfig:
    """Read a queues.yaml, or a ConfigMap, manifest or Helm values with one inside.

    Problems and warnings name the lines of `text`.
    """
    text = text.removeprefix(_BYTE_ORDER_MARK)
    if _is_blank(text):
        return _default_with_warning(text, 1)
    findings = Findings()
    later = documents(text, findings)
    first = next(later, None)
    if first is None or (isinstance(first, Mapping) and "partitions" in first):
        return _resolve(text, first, later, findings)
    inner = embedded_config(chain([first], later), findings)
    if inner is None:
        keys = islice(first, _KEYS_TO_SEARCH) if isinstance(first, Mapping) else ()
        if any(nearest(key, ["partitions"]) for key in keys):
            return load_config(text)
        findings.stop(
            first.line,
            "the file has no 'partitions', nor the 'queues.yaml' of a ConfigMap or Helm values",
        )
    if is_null(inner) or _is_blank(inner):
        return _default_with_warning("", inner.line)
    return _load(str(inner), relocation(inner, text))


def bare_text(text: str) -> str | None:
    """The queues.yaml in a file, however invalid. None if it cannot be told from the rest."""
    with suppress(ConfigError, TooManyProblems):
        findings = Findings()
        later = documents(text, findings)
        first = next(later, None)
        if isinstance(first, Mapping) and "partitions" in first:
            return text
        if first is not None and (inner := embedded_config(chain([first], later), findings)):
            return str(inner)
    return text if re.search("^partition", text, re.IGNORECASE | re.MULTILINE) else None


def as_written(text: str) -> Document:
    """The sections of a bare queues.yaml that is known to be valid, with nothing resolved."""
    findings = Findings()
    first = next(documents(_DEFAULT if _is_blank(text) else text, findings))
    return Document.model_validate(first, context=findings)


def _is_blank(text: str) -> bool:
    return not text.removeprefix(_BYTE_ORDER_MARK).strip(" \t\r\n")


def _default_with_warning(text: str, line: int) -> LoadedConfig:
    message = "the configuration is empty, so the default applies, which admits everyone"
    return replace(load_config(text), warnings=(Problem(line, message),))


def _load(text: str, relocate: Relocate | None) -> LoadedConfig:
    findings = Findings()
    source = _DEFAULT if _is_blank(text) and len(text) <= MAX_CONFIG_LENGTH else text
    later = documents(source, findings, relocate)
    first = next(later, None)
    return _resolve(text, first, later, findings, relocate(0) if relocate else 1)


def _resolve(
    text: str, first: Node | None, later: Iterator[Node], findings: Findings, start: int = 1
) -> LoadedConfig:
    if not isinstance(first, Mapping):
        findings.stop(start, "the file has no partition: it must be a mapping with 'partitions'")
    with suppress(TooManyProblems):
        partitions = read_partitions(Document.model_validate(first, context=findings), findings)
    if findings.problems:
        raise ConfigError(findings.problems)
    if (line := _next_content(later)) is not None:
        findings.warn(line, "this has no effect: only the first YAML document is read")
    return LoadedConfig(text, partitions, tuple(sorted(findings.warnings)))


def _next_content(later: Iterator[Node]) -> int | None:
    try:
        return next((document.line for document in later if not is_null(document)), None)
    except ConfigError as error:
        return error.problems[0].line
