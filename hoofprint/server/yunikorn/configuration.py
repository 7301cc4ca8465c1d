"""The configuration in force, and the verdict on another."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

import yaml

from hoofprint.domain.config import ConfigError, load_config
from hoofprint.domain.config.document import Section
from hoofprint.domain.config.loading import as_written
from hoofprint.domain.config.scalars import read_number
from hoofprint.projections.state import Configuration
from hoofprint.server.yunikorn.spelling import Document

_JSON_NAMES = {
    name.lower(): name
    for name in (
        *("AdminACL", "SubmitACL", "ChildTemplate", "MaxApplications", "MaxResources"),
        *("NodeSortPolicy", "PlacementRules", "QuotaPreemptionEnabled", "ResourceWeights"),
        "UserGroupResolver",
    )
}


def config_json(configuration: Configuration | None) -> Document:
    return _document(configuration, lambda key: _JSON_NAMES.get(key, key.capitalize()))


def config_yaml(configuration: Configuration | None) -> str:
    return yaml.safe_dump(_document(configuration, str), sort_keys=False, allow_unicode=True)


def _document(configuration: Configuration | None, spell: Callable[[str], str]) -> Document:
    if configuration is None:
        return {spell("partitions"): []}
    checksum = sha256(configuration.text.encode()).hexdigest().upper()
    return {**_plain(as_written(configuration.text), spell), spell("checksum"): checksum}


def _plain(value: Any, spell: Callable[[str], str], key: str = "") -> Any:
    if isinstance(value, Section):
        present = (key for key in value.lines if getattr(value, key) is not None)
        return {spell(key): _plain(getattr(value, key), spell, key) for key in present}
    if key == "resourceweights":
        return {kind: read_number(weight) or 0 for kind, weight in value.items()}
    if isinstance(value, dict):
        return {name: str(text) for name, text in value.items()}
    if isinstance(value, list):
        return [_plain(item, spell) for item in value]
    return str(value) if isinstance(value, str) else value


def verdict(body: bytes) -> Document:
    try:
        load_config(body.decode())
    except UnicodeDecodeError:
        return {"allowed": False, "reason": "the file is not UTF-8"}
    except ConfigError as error:
        return {"allowed": False, "reason": str(error)}
    return {"allowed": True}
