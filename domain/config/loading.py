"""The two ways in: a bare queues.yaml, and whichever file a user keeps it in."""

import re
from collections.abc import Iterable, Iterator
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
from hoofprint.domain.config.wrappers import embedded_config, json_as_yaml
from hoofprint.domain.settings import PartitionSettings

_DEFAULT = """
partitions:
  - placementrules: [{name: tag, value: namespace, create: true}]
    queues: [{name: root, submitacl: "*"}]
"""
_BYTE_ORDER_MARK = "\ufeff"
_KEYS_TO_SEARCH = 100  # for a mistyped `partitions`
_NEAR_THE_TOP = frozenset({"checksum", "queues", "placementrules", "limits", "nodesortpolicy"})
_MARKER = re.compile(r"^(?:---|\.\.\.)(?=\s|$)")
_NO_CONTENT = re.compile(r"%|\ufeff?(?:---)?\s*(?:#|$)")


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
    text = json_as_yaml(text.removeprefix(_BYTE_ORDER_MARK))
    if _is_blank(text):
        return _default_with_warning(text, 1)
    findings = Findings()
    later = documents(text, findings)
    first = next(later, None)
    if first is None or (isinstance(first, Mapping) and "partitions" in first):
        return _resolve(_first_document(text), first, later, findings)
    inner = embedded_config(text, chain([first], later), findings)
    if inner is None:
        keys = islice(first, _KEYS_TO_SEARCH) if isinstance(first, Mapping) else ()
        if any(nearest(key, ["partitions"]) for key in keys):
            return load_config(text)
        findings.stop(
            first.line,
            "the file has no 'partitions', nor the 'queues.yaml' of a ConfigMap or Helm values",
        )
    if _is_blank(inner.text):
        return _default_with_warning("", inner.line)
    return replace(_load(inner.text, inner.relocate), text=_first_document(inner.text))


def bare_text(text: str) -> str | None:
    """The queues.yaml in a file, however invalid, and nothing else: the rest may hold secrets.

    None if it cannot be told from the rest.
    """
    text = json_as_yaml(text.removeprefix(_BYTE_ORDER_MARK))
    with suppress(ConfigError):
        findings = Findings()
        later = documents(text, findings)
        first = next(later, None)
        if first is not None and not (isinstance(first, Mapping) and "partitions" in first):
            inner = embedded_config(text, chain([first], later), findings)
            text = inner.text if inner else text
    text = _first_document(text)
    keys = set(_top_level_keys(text)) - _NEAR_THE_TOP
    return text if len(keys) == 1 and nearest(keys.pop(), ["partitions"]) else None


def _first_document(text: str) -> str:
    """Without the later ones, which have no effect. A marker ends a document wherever it stands."""
    begun, offset = False, 0
    lines = iter(text.splitlines(keepends=True))
    for line in lines:
        if begun and _MARKER.match(line):
            rest = (_MARKER.sub("", later).strip() for later in chain([line], lines))
            return text[:offset] if any(rest) else text
        begun = begun or not _NO_CONTENT.match(line)
        offset += len(line)
    return text


def _top_level_keys(text: str) -> Iterable[str]:
    """Of broken YAML, the start of each line that is not indented."""
    try:
        first = next(documents(text, Findings()), None)
    except ConfigError:
        lines = (line for line in text.splitlines() if not _NO_CONTENT.match(line))
        return (re.split(r"\W", line)[0] for line in lines if not re.match(r"-?\s|-$", line))
    return first if isinstance(first, Mapping) else ()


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
