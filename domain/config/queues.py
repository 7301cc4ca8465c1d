"""The tree of queues: names, quotas, inheritance and child templates."""

from dataclasses import dataclass, field

from immutables import Map

from hoofprint.domain.config.access import read_acl
from hoofprint.domain.config.amounts import (
    Ceiling,
    above,
    comparison,
    excesses,
    lowered,
    read_amounts,
)
from hoofprint.domain.config.document import QueueSection, ResourcesSection, TemplateSection
from hoofprint.domain.config.limits import AncestorLimits, QueueLimits
from hoofprint.domain.config.problems import RESOLVED_SIZE, Findings, quoted, shown
from hoofprint.domain.config.properties import (
    PREEMPTION_DELAY,
    QUOTA_DELAY,
    SORT_POLICY,
    heritable,
    policy_of,
    read_properties,
)
from hoofprint.domain.config.scalars import read_duration
from hoofprint.domain.names import MAX_QUEUE_DEPTH, is_queue_name
from hoofprint.domain.resources import Resources, total_of
from hoofprint.domain.settings import ROOT, QueueSettings

QUEUE_NAME_RULE = "a name has 1 to 64 characters from a-z A-Z 0-9 _ : # / @ -"

# About what these take in an event, besides their own text.
_QUEUE_SIZE = 500
_PROPERTY_SIZE = 8
_NO_RESOURCES = ResourcesSection.model_construct(line=0, lines={})


@dataclass(frozen=True)
class _Heritage:
    """What a queue's ancestors hand down to it."""

    depth: int = 0
    properties: dict[str, str] = field(default_factory=dict)
    max_applications: int = 0
    ceiling: Ceiling = field(default_factory=Map)
    limits: AncestorLimits = field(default_factory=Map)


class QueueTree:
    """Checks and resolves the queues of one partition."""

    def __init__(self, root: QueueSection, quota_preemption: bool, findings: Findings) -> None:
        self.settings: dict[str, QueueSettings] = {}
        self.declared_parents = {ROOT}  # children alone do not declare it
        self._quota_preemption = quota_preemption
        self._findings = findings
        for name in ("max", "guaranteed"):
            if root.resources and getattr(root.resources, name) is not None:
                message = f"the root may not have '{name}': its size is that of the nodes"
                findings.error(root.resources.line_of(name), message)
        self._add(root.model_copy(update={"resources": None}), ROOT, _Heritage())

    def _error(self, path: str, line: int, message: str) -> None:
        self._findings.error(line, f"{shown(path)}: {message}")

    def _warn(self, path: str, line: int, message: str) -> None:
        self._findings.warn(line, f"{shown(path)}: {message}")

    def _add(self, queue: QueueSection, path: str, heritage: _Heritage) -> Resources:
        """Adds the queue and all below it. Returns what it counts as in its parent's guarantee."""
        findings = self._findings
        leaf = self._is_leaf(queue, path)
        resources = queue.resources or _NO_RESOURCES
        maximum = read_amounts(resources.max, findings)
        guaranteed = read_amounts(resources.guaranteed, findings)
        self._check_quota(path, resources, maximum, guaranteed, heritage.ceiling)
        self._check_max_applications(queue, path, heritage.max_applications)

        properties = heritage.properties | self._own_properties(queue, path, leaf)
        size = sum(_PROPERTY_SIZE + len(key) + len(value) for key, value in properties.items())
        findings.spend(RESOLVED_SIZE, _QUEUE_SIZE + len(path) + size, queue.line)
        limits = QueueLimits(path, maximum, queue.maxapplications or 0, heritage.limits, findings)
        for entry in queue.limits or ():
            limits.add(entry)

        self.settings[path] = QueueSettings(
            leaf=leaf,
            max=maximum or None,
            guaranteed=_if_any(guaranteed),
            max_applications=queue.maxapplications or 0,
            submit_acl=read_acl(queue.submitacl, queue.line_of("submitacl"), findings),
            admin_acl=read_acl(queue.adminacl, queue.line_of("adminacl"), findings),
            properties=dict(sorted(properties.items())),
            policy=policy_of(properties),
            user_limits=limits.limits["user"],
            group_limits=limits.limits["group"],
            template=self._template(queue, path, leaf),
        )
        if not queue.queues:
            return guaranteed

        below = _Heritage(
            depth=heritage.depth + 1,
            properties=heritable(properties),
            max_applications=queue.maxapplications or 0,
            ceiling=lowered(heritage.ceiling, maximum, path),
            limits=limits.for_children,
        )
        promised = total_of(self._add_children(queue.queues, path, below))
        self._check_promises(queue, path, promised, guaranteed, below.ceiling)
        return _if_any(guaranteed) or promised

    def _add_children(
        self, children: list[QueueSection], path: str, heritage: _Heritage
    ) -> list[Resources]:
        if heritage.depth >= MAX_QUEUE_DEPTH:
            message = f"queues are nested more than {MAX_QUEUE_DEPTH} levels deep"
            self._error(path, children[0].line, message)
            return []
        guarantees = []
        for child in children:
            name, line = child.name or "", child.line_of("name")
            legal = is_queue_name(name)
            child_path = f"{path}.{name.lower() if legal else quoted(name)}"
            if child.name is None:
                if not child.unread("name"):
                    self._error(path, line, "a child queue has no name")
            elif not legal:
                self._error(path, line, f"{quoted(name)} is not a queue name: {QUEUE_NAME_RULE}")
            elif child_path in self.settings:
                self._error(path, line, f"two children are named {quoted(name)}, ignoring case")
            guarantees.append(self._add(child, child_path, heritage))
        return guarantees

    def _is_leaf(self, queue: QueueSection, path: str) -> bool:
        if queue.parent:
            self.declared_parents.add(path)
        leaf = not (
            path == ROOT or queue.parent or queue.queues or queue.unread("parent", "queues")
        )
        if queue.parent is False and not leaf:
            reason = "the root" if path == ROOT else "a queue with children"
            self._warn(path, queue.line_of("parent"), f"{reason} is a parent, whatever it says")
        return leaf

    def _check_quota(
        self,
        path: str,
        section: ResourcesSection,
        maximum: Resources,
        guaranteed: Resources,
        ceiling: Ceiling,
    ) -> None:
        for kind in above(guaranteed, maximum):
            figures = comparison(kind, guaranteed[kind], maximum[kind])
            self._error(path, section.line_of("guaranteed"), f"guaranteed exceeds max ({figures})")
        for kind, bound in excesses(maximum, ceiling):
            figures = comparison(kind, maximum[kind], bound.amount)
            message = f"max exceeds the max of {shown(bound.queue)} ({figures})"
            self._error(path, section.line_of("max"), message)

    def _check_promises(
        self,
        queue: QueueSection,
        path: str,
        promised: Resources,
        guaranteed: Resources,
        ceiling: Ceiling,
    ) -> None:
        broken = {
            kind: (f"the max of {shown(bound.queue)}", bound.amount)
            for kind, bound in excesses(promised, ceiling)
        }
        broken |= {kind: ("its own", guaranteed[kind]) for kind in above(promised, guaranteed)}
        for kind, (what, bound) in broken.items():
            figures = comparison(kind, promised[kind], bound)
            message = f"the guarantees of its children add up to more than {what} ({figures})"
            self._error(path, queue.line_of("resources"), message)

    def _check_max_applications(self, queue: QueueSection, path: str, most: int) -> None:
        own = queue.maxapplications or 0
        if most and not 0 < own <= most and not queue.unread("maxapplications"):
            message = f"it needs maxapplications from 1 to its parent's {most}, and has"
            self._error(path, queue.line_of("maxapplications"), f"{message} {own or 'none'}")

    def _own_properties(self, queue: QueueSection, path: str, leaf: bool) -> dict[str, str]:
        properties = read_properties(queue.properties, self._findings)
        lines = {key: value.line for key, value in (queue.properties or {}).items()}
        if queue.preemption and queue.preemption.delay is not None:
            line, delay = queue.preemption.line_of("delay"), f"{queue.preemption.delay}s"
            if QUOTA_DELAY in properties:
                self._warn(path, line, f"'delay' has no effect, as {QUOTA_DELAY} is set too")
            else:
                properties[QUOTA_DELAY], lines[QUOTA_DELAY] = delay, line
                if read_duration(delay) is None:
                    self._warn(path, line, "'delay' has no effect, as it is over 292 years")
        if not self._quota_preemption and read_duration(properties.get(QUOTA_DELAY, "")):
            message = "the quota delay has no effect without the partition's quotapreemptionenabled"
            self._warn(path, lines[QUOTA_DELAY], message)
        for key in (SORT_POLICY, PREEMPTION_DELAY):
            if key in properties and not leaf and not queue.queues:
                message = f"{key} acts on leaves, and dynamic ones take it only from childtemplate"
                self._warn(path, lines[key], message)
        return properties

    def _template(self, queue: QueueSection, path: str, leaf: bool) -> QueueSettings | None:
        template = queue.childtemplate
        if template is None or not template.lines:
            return None
        if leaf:
            message = "childtemplate has no effect on a leaf; add 'parent: true'"
            self._warn(path, queue.line_of("childtemplate"), message)
            return None
        if template.properties and QUOTA_DELAY in template.properties:
            message = f"{QUOTA_DELAY} has no effect in a template: dynamic queues have no timer"
            self._warn(path, template.properties[QUOTA_DELAY].line, message)
        self._findings.spend(RESOLVED_SIZE, _QUEUE_SIZE, template.line)
        return _dynamic_leaf(template, self._findings)


def _dynamic_leaf(template: TemplateSection, findings: Findings) -> QueueSettings | None:
    resources = template.resources or _NO_RESOURCES
    written = read_properties(template.properties, findings)
    properties = {key: value for key, value in sorted(written.items()) if key and value}
    if not (template.maxapplications or properties or resources.max or resources.guaranteed):
        return None
    return QueueSettings(
        max=read_amounts(resources.max, findings) or None,
        guaranteed=_if_any(read_amounts(resources.guaranteed, findings)),
        max_applications=template.maxapplications or 0,
        properties=properties,
        policy=policy_of(properties),
    )


def _if_any(guaranteed: Resources) -> Resources | None:
    return guaranteed if any(guaranteed.values()) else None
