"""The configuration in force, and the verdict on another."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

import msgspec
import yaml

from hoofprint.domain.config import ConfigError, load_config
from hoofprint.domain.config.document import PartitionSection, QueueSection, Section
from hoofprint.domain.config.loading import as_written
from hoofprint.domain.config.scalars import read_number
from hoofprint.domain.settings import DEFAULT_PARTITION, ROOT
from hoofprint.projections.state import Configuration
from hoofprint.server.yunikorn import documents as doc
from hoofprint.server.yunikorn.config_documents import SchedulerConfig, json_name

_CHECKSUM = b"checksum: "


def config_json(configuration: Configuration | None) -> SchedulerConfig:
    return msgspec.convert(_tree(configuration, json_name), SchedulerConfig)


def config_yaml(configuration: Configuration | None) -> str:
    return yaml.safe_dump(_tree(configuration, str), sort_keys=False, allow_unicode=True)


def _tree(configuration: Configuration | None, spell: Callable[[str], str]) -> object:
    if configuration is None:
        return {spell("partitions"): []}
    written = as_written(configuration.text)
    partitions = list(map(_completed, written.partitions or ()))
    changes = {"partitions": partitions, "checksum": _checksum(configuration.text.encode())}
    return _plain(written.model_copy(update=changes), spell)


def _checksum(text: bytes) -> str:
    """YuniKorn leaves an old checksum out, since its own answer may be sent back to it."""
    old = text.partition(_CHECKSUM)[2].partition(_CHECKSUM)[0].rstrip(b"\n")[:64]
    return sha256(text.replace(_CHECKSUM + old, b"")).hexdigest().upper()


def _completed(partition: PartitionSection) -> PartitionSection:
    """As YuniKorn shows it: with a name, and with one top queue that has its limits."""
    top = partition.queues or []
    if len(top) == 1 and (top[0].name or "").lower() == ROOT:
        root = top[0]
    else:
        root = QueueSection.model_construct(line=0, lines={}, name=ROOT, queues=top)
    limits = root.limits or partition.limits
    root = root.model_copy(update={"parent": True, "limits": limits})
    is_default = (partition.name or "").lower() in ("", DEFAULT_PARTITION)
    name = DEFAULT_PARTITION if is_default else partition.name
    return partition.model_copy(update={"name": name, "queues": [root]})


def _plain(value: Any, spell: Callable[[str], str], key: str = "") -> Any:
    if isinstance(value, Section):
        keys = dict.fromkeys([*value.lines, *type(value).model_fields])  # in the file's order
        present = (k for k in keys if k not in ("line", "lines") and getattr(value, k) is not None)
        return {spell(key): _plain(getattr(value, key), spell, key) for key in present}
    if key == "resourceweights":
        return {kind: read_number(weight) or 0 for kind, weight in value.items()}
    if isinstance(value, dict):
        return {name: str(text) for name, text in value.items()}
    if isinstance(value, list):
        return [_plain(item, spell) for item in value]
    return str(value) if isinstance(value, str) else value


def verdict(body: bytes) -> doc.ConfigVerdict:
    try:
        load_config(body.decode())
    except UnicodeDecodeError:
        return doc.ConfigVerdict(False, "the file is not UTF-8")
    except ConfigError as error:
        return doc.ConfigVerdict(False, str(error))
    return doc.ConfigVerdict(True)
