"""Finds the queues.yaml inside a ConfigMap, Helm values, or what deployment tools wrap them in."""

import gzip
import io
import json
import re
import zlib
from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hoofprint.domain.commands import MAX_CONFIG_LENGTH
from hoofprint.domain.config.problems import ConfigError, Findings, quoted, shown
from hoofprint.domain.config.relocation import relocation
from hoofprint.domain.config.tree import (
    CHARACTERS,
    LINE_BREAK,
    Mapping,
    Node,
    Relocate,
    Scalar,
    Sequence,
    documents,
    is_null,
)

_KEY = "queues.yaml"
_POLICY_GROUP = "service.policyGroup"  # YuniKorn reads the key NAME.yaml that this names
_OLD_CHART_KEY = "configuration"
_OVERRIDING_CONFIG_MAP = "yunikorn-configs"  # YuniKorn lays it over yunikorn-defaults
_DEEPEST_TEXT = 3
_LARGEST_UNPACKED = 4 * MAX_CONFIG_LENGTH  # in bytes of UTF-8
_MAY_WRAP = re.compile(r"\.yaml|policyGroup|configuration")
_SURELY_WRAPS = re.compile(r"queues\.yaml[\"']?:")
_PATCH_PATH = re.compile(r"/(data|binaryData)(?:/(.+))?")
_JSON_ESCAPE = re.compile(r"(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\.", re.IGNORECASE)


class Embedded(NamedTuple):
    text: str
    line: int
    relocate: Relocate


@dataclass
class _Source:
    """The file, or a text within it that is YAML again."""

    text: str
    relocate: Relocate
    depth: int = 0

    @cached_property
    def lines(self) -> list[str]:
        return LINE_BREAK.split(self.text)


class _Entry(NamedTuple):
    """A key and value that may end up in one of YuniKorn's two ConfigMaps."""

    key: str
    line: int
    value: Node
    source: _Source
    overrides: bool
    packed: bool = False  # gzip, in base64


def embedded_config(text: str, parsed: Iterable[Node], findings: Findings) -> Embedded | None:
    """The one queues.yaml that YuniKorn would take from a file's documents, if they hold any."""
    search, source = _Search(findings), _Source(text, lambda line: line + 1)
    for document in parsed:
        search.visit(document, source, False)
    group = search.value_of(_POLICY_GROUP)
    if group is None:
        return search.value_of(_KEY)
    if (found := search.value_of(key := f"{group.text}.yaml")) is None:
        message = f"'{_POLICY_GROUP}' makes YuniKorn read {quoted(key)}, which is not in the file"
        findings.stop(group.line, message)
    return found


def json_as_yaml(text: str) -> str:
    r"""JSON may write a character as a pair of `\u` escapes. YAML may not, so they are joined."""
    if len(text) > MAX_CONFIG_LENGTH or "\\ud" not in text.lower():
        return text
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return _JSON_ESCAPE.sub(
        lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text
    )


class _Search:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._entries: list[_Entry] = []

    def value_of(self, key: str) -> Embedded | None:
        found = [entry for entry in self._entries if entry.key == key]
        found = [entry for entry in found if entry.overrides] or found
        if not found:
            return None
        first, *others = found
        text = self._text(first)
        for other in others:
            if self._text(other) != text:
                message = f"a different {shown(key)} is on line {first.line}; keep one in the file"
                self._findings.stop(other.line, message)
        assert isinstance(first.value, Scalar)
        relocate = relocation(first.value, first.source.lines, first.source.relocate)
        line = first.value.line
        return Embedded(json_as_yaml(text), line, (lambda _: line) if first.packed else relocate)

    def visit(self, node: Node, source: _Source, overrides: bool) -> None:
        if isinstance(node, Scalar):
            self._open(node, source, overrides)
        elif isinstance(node, Sequence):
            for item in node:
                self.visit(item, source, overrides)
        else:
            if (name := _config_map_name(node)) is not None:
                overrides = name == _OVERRIDING_CONFIG_MAP
            for key, line, value, packed in _settings(node):
                if key == _POLICY_GROUP or key.endswith(".yaml"):
                    self._entries.append(_Entry(key, line, value, source, overrides, packed))
                if key != _KEY and not packed:
                    self.visit(value, source, overrides)

    def _open(self, scalar: Scalar, source: _Source, overrides: bool) -> None:
        """Deployment tools keep Helm values and patches as text."""
        if source.depth == _DEEPEST_TEXT or ":" not in scalar or not _MAY_WRAP.search(scalar):
            return
        relocate = relocation(scalar, source.lines, source.relocate)
        inner = _Source(json_as_yaml(str(scalar)), relocate, source.depth + 1)
        try:
            parsed = list(documents(inner.text, self._findings, relocate))
        except ConfigError:
            if _SURELY_WRAPS.search(scalar):
                raise
            return  # a script or a note
        for document in parsed:
            if not isinstance(document, Scalar):
                self.visit(document, inner, overrides)

    def _text(self, entry: _Entry) -> str:
        key = shown(entry.key)
        if not isinstance(entry.value, Scalar):
            self._findings.stop(entry.line, f"'{key}' must hold text; write '{key}: |'")
        if not entry.packed:
            return "" if is_null(entry.value) else str(entry.value)
        try:
            with gzip.open(io.BytesIO(b64decode(entry.value))) as packed:
                data = packed.read(_LARGEST_UNPACKED + 1)
        except (ValueError, OSError, EOFError, zlib.error):
            message = f"'{key}.gz' cannot be unpacked; write it with: gzip -c {key} | base64"
            self._findings.stop(entry.line, message)
        text = data.decode(errors="surrogateescape")  # the YAML reader reports a bad byte
        self._findings.spend(CHARACTERS, len(text), entry.line)
        return text


def _config_map_name(node: Mapping) -> Node | None:
    """Of a ConfigMap, of a patch's target, or of one that Kustomize generates."""
    for holder in (node.get("metadata"), node.get("target"), "literals" in node and node):
        if isinstance(holder, Mapping):
            return holder.get("name", Scalar())
    return None


_Setting = tuple[str, int, Node, bool]
"""A key, its line, its value, and whether that is packed."""


def _settings(node: Mapping) -> Iterator[_Setting]:
    """What a mapping sets, in any of the ways that tools spell a key and a value."""
    if (named := _named_value(node)) is not None:
        yield from named
        return
    packed = list(_packed(node.get("binaryData")))
    yield from packed
    replaced = {key for key, *_ in packed}  # within a ConfigMap, the packed text wins
    for key, value in node.items():
        line = node.lines[key]
        if key == "data" and replaced and isinstance(value, Mapping):
            yield from (setting for setting in _settings(value) if setting[0] not in replaced)
        elif key == "data" and node.get("kind") == "Secret" and isinstance(value, Mapping):
            yield from _decoded(value)
        elif key == "literals" and isinstance(value, Sequence):
            yield from (_literal(item) for item in value if isinstance(item, Scalar))
        elif key == _OLD_CHART_KEY and isinstance(value, Scalar) and "partitions" in value:
            yield _KEY, line, value, False  # other charts have a `configuration` too
        elif key not in ("metadata", "binaryData", "status"):  # they can hold earlier versions
            yield key, line, value, False


def _named_value(node: Mapping) -> Iterable[_Setting] | None:
    """A step of a JSON patch, or a Helm parameter as `--set` spells it."""
    if (value := node.get("value")) is None:
        return None
    line, path, name = node.lines["value"], node.get("path"), node.get("name")
    if "op" in node and isinstance(path, Scalar) and (place := _PATCH_PATH.fullmatch(path)):
        entries = value
        if place[2]:
            entries = Mapping(line)
            entries[place[2]], entries.lines[place[2]] = value, line
        if node["op"] == "test" or not isinstance(entries, Mapping):
            return ()
        return _packed(entries) if place[1] == "binaryData" else _settings(entries)
    if isinstance(name, Scalar) and "\\." in name:
        return [(re.split(r"(?<!\\)\.", name)[-1].replace("\\.", "."), line, value, False)]
    return None


def _packed(entries: Node | None) -> Iterator[_Setting]:
    if isinstance(entries, Mapping):
        for key, value in entries.items():
            if key.lower().endswith(".gz"):
                yield key[:-3], entries.lines[key], value, True


def _decoded(secret: Mapping) -> Iterator[_Setting]:
    for key, value in secret.items():
        if key.endswith(".yaml") and isinstance(value, Scalar):
            with suppress(ValueError):  # a Secret may hold anything
                yield _made(key, value.line, b64decode(value).decode())


def _literal(item: Scalar) -> _Setting:
    """Kustomize's `KEY=VALUE`."""
    key, _, text = item.partition("=")
    return _made(key, item.line, text)


def _made(key: str, line: int, text: str) -> _Setting:
    value = Scalar(text)
    value.line, value.plain = line, False
    return key, line, value, False
