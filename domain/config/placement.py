"""Placement rules, their filters, and where their fixed paths lead."""

from itertools import takewhile
from typing import Literal

from hoofprint.domain.config.access import IS_LEGAL, Who, legal_names
from hoofprint.domain.config.document import FilterSection, RuleSection
from hoofprint.domain.config.problems import Allowance, Findings, nearest, quoted, shown, suggestion
from hoofprint.domain.config.queues import QUEUE_NAME_RULE, QueueTree
from hoofprint.domain.config.tree import Scalar
from hoofprint.domain.names import MAX_QUEUE_DEPTH, is_queue_name
from hoofprint.domain.settings import ROOT, Filter, NameList, PlacementRule, lineage

MAX_RULE_DEPTH = 32
# A few characters of a pattern can stand for megabytes of program.
PATTERNS = Allowance(512, "the filters have more than {} regular expressions")
PATTERN_TEXT = Allowance(32_768, "the regular expressions have more than {} characters in all")
_PATTERN_MEMORY = 2**19

_RULE_NAMES: dict[str, Literal["provided", "user", "tag", "fixed"]] = {
    "provided": "provided",
    "user": "user",
    "tag": "tag",
    "fixed": "fixed",
}
_PATTERN_SIGNS = frozenset("^$*+?()[{}|")


def read_rules(
    sections: list[RuleSection] | None, queues: QueueTree, findings: Findings
) -> tuple[PlacementRule, ...]:
    rules = (_read_chain(section, queues, findings) for section in sections or ())
    return tuple(rule for rule in rules if rule) or (PlacementRule(name="provided"),)


def _read_chain(
    outermost: RuleSection, queues: QueueTree, findings: Findings
) -> PlacementRule | None:
    chain = [outermost]  # innermost first
    while chain[0].parent:
        chain.insert(0, chain[0].parent)
    if len(chain) > MAX_RULE_DEPTH:
        findings.error(outermost.line, f"the rule is nested more than {MAX_RULE_DEPTH} levels deep")
        return None
    rules: list[PlacementRule] = []
    for section in chain:
        if rule := _read_rule(section, rules[-1] if rules else None, findings):
            rules.append(rule)
    if len(rules) < len(chain):
        return None
    if not any(section.unread("parent", "create") for section in chain):
        _check_fixed_path(rules, chain, queues, findings)
    return rules[-1]


def _read_rule(
    section: RuleSection, parent: PlacementRule | None, findings: Findings
) -> PlacementRule | None:
    rule_filter = _read_filter(section.filter, findings) if section.filter else Filter()
    written, value, line = section.name or "", section.value or "", section.line_of("value")
    if (name := _RULE_NAMES.get(written.lower())) is None:
        if not section.unread("name"):
            message = f"a rule's name must be provided, user, tag or fixed, not {quoted(written)}"
            advice = suggestion(nearest(written, _RULE_NAMES))
            findings.error(section.line_of("name"), message + advice)
        return None
    if name in ("provided", "user"):
        if value:
            findings.warn(line, f"'value' has no effect in a {name} rule")
        value = ""
    elif not value:
        if not section.unread("value"):
            findings.error(line, f"a {name} rule needs a value")
        return None
    elif name == "fixed" and (fault := _fixed_value_fault(value, section)):
        findings.error(line, f"the fixed value {quoted(value)} {fault}")
        return None
    return PlacementRule(
        name=name,
        value=value.lower(),
        create=bool(section.create),
        filter=rule_filter,
        parent=parent,
    )


def _is_full_path(value: str) -> bool:
    return value.partition(".")[0].lower() == ROOT


def _fixed_value_fault(value: str, section: RuleSection) -> str | None:
    if not all(map(is_queue_name, value.split("."))):
        return f"is not a queue path: {QUEUE_NAME_RULE}"
    if section.parent and _is_full_path(value):
        return "is a full path, so the rule may not have a parent"
    return None


def _check_fixed_path(
    rules: list[PlacementRule], chain: list[RuleSection], queues: QueueTree, findings: Findings
) -> None:
    values = [rule.value for rule in takewhile(lambda rule: rule.name == "fixed", rules)]
    if not values:
        return
    path = ".".join(values if _is_full_path(values[0]) else [ROOT, *values])
    line, subject = chain[len(values) - 1].line_of("value"), f"the fixed queue {shown(path)}"
    if path.count(".") >= MAX_QUEUE_DEPTH:
        findings.error(line, f"{subject} is more than {MAX_QUEUE_DEPTH} levels deep")
        return
    deepest = next(queue for queue in lineage(path) if queue in queues.settings)
    leaf = queues.settings[deepest].leaf
    if deepest != path:
        if leaf:
            findings.error(line, f"{subject} would be under the leaf {shown(deepest)}")
        elif not rules[-1].create:
            findings.error(line, f"{subject} is not configured, and the rule lacks 'create: true'")
    elif len(values) < len(rules):
        if leaf:
            findings.error(line, f"{subject} is a leaf, but a parent rule must name a parent")
    elif path in queues.declared_parents:
        findings.error(line, f"{subject} is a parent, and applications run only in leaves")
    elif not leaf:
        findings.warn(line, f"{subject} has children, so the rule places nothing")


def _read_filter(section: FilterSection, findings: Findings) -> Filter:
    kind = (section.type or "allow").lower()
    if kind not in ("allow", "deny"):
        message = f"a filter's type must be allow or deny, not {quoted(section.type or '')}"
        findings.error(section.line_of("type"), message)
    return Filter(
        allow=kind == "allow",
        users=_read_names("user", section.users, findings),
        groups=_read_names("group", section.groups, findings),
    )


def _read_names(who: Who, entries: list[Scalar] | None, findings: Findings) -> NameList | None:
    if not entries:
        return None
    if len(entries) == 1:
        only = entries[0]
        if _PATTERN_SIGNS.intersection(only) and _compiles(only, findings):
            return NameList(pattern=str(only))
        if not IS_LEGAL[who](only):
            findings.error(
                only.line,
                f"the filter's only {who}, {quoted(only)}, is neither a legal name"
                " nor a regular expression that RE2 can compile",
            )
    return NameList(names=legal_names(who, ((name, name.line) for name in entries), findings))


def _compiles(pattern: Scalar, findings: Findings) -> bool:
    import re2

    findings.spend(PATTERNS, 1, pattern.line)
    findings.spend(PATTERN_TEXT, len(pattern), pattern.line)
    options = re2.Options()
    options.log_errors = False
    options.max_mem = _PATTERN_MEMORY
    try:
        re2.compile(str(pattern), options)
    except re2.error:
        return False
    return True
