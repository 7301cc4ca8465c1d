"""Changes one setting in the text of a configuration, such as `root.ml:max.vcore=24`."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import yaml

from hoofprint.domain.config import ConfigError, load_config
from hoofprint.domain.config.document import Section
from hoofprint.domain.config.loading import as_written
from hoofprint.domain.config.tree import Scalar
from hoofprint.domain.errors import InputError
from hoofprint.domain.settings import DEFAULT_PARTITION

_RESOURCES = ("max", "guaranteed")
_TABLES = (*_RESOURCES, "properties", "resourceweights")  # their keys may hold dots
_LISTS = ("queues", "limits", "placementrules", "name")
_Data = dict[str, Any]


class Setting(NamedTuple):
    text: str
    queue: str | None  # None for the partition
    path: list[str]  # of keys in the YAML
    value: str  # empty to remove it

    @property
    def resource_type(self) -> str | None:
        """The type of which it sets a maximum or a guarantee."""
        is_amount = self.value and len(self.path) > 1 and self.path[-2] in _RESOURCES
        return self.path[-1] if is_amount else None


def parse_setting(text: str) -> Setting:
    target, equals, value = text.partition("=")
    queue, _, name = target.strip().rpartition(":")
    path: list[str] = []
    while name and not (path and path[-1] in _TABLES):
        key, _, name = name.partition(".")
        if key.lower() in _RESOURCES and path[-1:] != ["resources"]:
            path.append("resources")
        path.append(key.lower())
    if not equals or not path:
        raise InputError(
            f"cannot read the setting {text!r:.80}: write it like root.ml:max.vcore=24 or, for "
            "the partition, preemption.enabled=false"
        )
    if path[0] in _LISTS:
        raise InputError(f"{text!r:.80}: {path[0]} can be changed only by a whole configuration")
    return Setting(text, queue.lower() or None, [*path, name] if name else path, value.strip())


def with_settings(
    text: str, partition: str, settings: Iterable[Setting], dynamic: Collection[str]
) -> str:
    """A setting of a queue that the text lacks is skipped, unless that queue is in `dynamic`."""
    document = _as_data(as_written(text))
    for section in document["partitions"]:
        name = section.get("name") or DEFAULT_PARTITION
        if partition != (DEFAULT_PARTITION if name.lower() == DEFAULT_PARTITION else name):
            continue
        for setting in settings:
            queue = setting.queue
            target = _queue(section, queue, create=queue in dynamic) if queue else section
            if target is not None:
                _put(target, setting)
    edited = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    try:
        load_config(edited)
    except ConfigError as error:
        problems = "; ".join(problem.message for problem in error.problems[:3])
        raise InputError(f"the settings make the configuration invalid: {problems}") from None
    return edited


def _queue(partition: _Data, path: str, *, create: bool) -> _Data | None:
    top = partition.get("queues", [])
    if [queue["name"].lower() for queue in top] != ["root"]:  # the file may leave root out
        partition["queues"] = [{"name": "root", "parent": True, "queues": top}]
    section = partition
    for name in path.split("."):
        child = next((q for q in section.get("queues", ()) if q["name"].lower() == name), None)
        if child is None:
            if not create:
                return None
            section.setdefault("queues", []).append(child := {"name": name})
        section = child
    return section


def _put(section: Any, setting: Setting) -> None:
    for key in setting.path[:-1]:
        section = section.setdefault(key, {})
        if not isinstance(section, dict):
            raise InputError(f"{setting.text!r:.80}: {key} is a single value")
    value = Scalar(setting.value)
    value.plain = True
    section[setting.path[-1]] = value if setting.value else None
    if not setting.value and len(setting.path) > 1 and setting.path[-2] in _TABLES:
        del section[setting.path[-1]]  # in a table, null would be an empty value


def _as_data(value: Any) -> Any:
    if isinstance(value, Section):
        fields = (field for field in value if field[0] not in ("line", "lines", "checksum"))
        return {name: _as_data(inner) for name, inner in fields if inner is not None}
    if isinstance(value, dict):
        return {str(name): inner for name, inner in value.items()}
    return [_as_data(item) for item in value] if isinstance(value, list) else value


class _Dumper(yaml.SafeDumper):
    """Keeps a scalar quoted or plain as it was, since that decides how it is read."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_kept(self, scalar: Scalar) -> yaml.ScalarNode:
        text = str(scalar)
        if not (scalar.plain and text):
            return self.represent_str(text)
        tag = self.resolve(yaml.ScalarNode, text, (True, False))
        return self.represent_scalar(tag, text)


_Dumper.add_representer(Scalar, _Dumper.represent_kept)
