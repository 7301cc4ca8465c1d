"""What one configuration changed in a partition's settings, in words."""

from collections.abc import Collection

from msgspec import to_builtins

from hoofprint.configuration.revisions import queue_fields
from hoofprint.domain.settings import PartitionSettings
from hoofprint.output.diff.records import Change, Fields, compare_all
from hoofprint.output.diff.render import change_lines
from hoofprint.output.text import plain

PARTITION = "the partition"


def settings_changes(before: PartitionSettings, after: PartitionSettings) -> dict[str, Change]:
    """By queue; the partition's own settings are under `PARTITION`."""
    changes = compare_all(_records(before), _records(after))
    own = changes.get(PARTITION)
    if own and own.before and own.after and "placementrules" in own.after:
        old, new = {"placementrules": "old"}, {"placementrules": "new"}  # too long to spell
        changes[PARTITION] = Change({**own.before, **old}, {**own.after, **new})
    return changes


def change_phrases(changes: dict[str, Change], only: Collection[str] | None = None) -> list[str]:
    """Such as `root.ml max: vcore=40 -> vcore=24`."""
    phrases = []
    for name, change in changes.items():
        if only is None or name in only:
            how = " is new" if change.before is None else " is gone" if change.after is None else ""
            lines = [] if change.after is None else change_lines(change)
            joint = ", with " if how and lines else " " if lines else ""
            phrases.append(f"{plain(name)}{how}{joint}{'; '.join(lines)}")
    return phrases


def _records(settings: PartitionSettings) -> dict[str, Fields]:
    own = {
        "preemption": settings.preemption_enabled,
        "quota preemption": settings.quota_preemption_enabled,
        "nodesortpolicy": settings.node_sort,
        "resourceweights": settings.node_weights,
        "placementrules": to_builtins(settings.placement_rules),
    }
    return {PARTITION: own} | {path: queue_fields(q) for path, q in settings.queues.items()}
