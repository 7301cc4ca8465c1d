"""Problems and warnings that the samples do not show."""

import pickle

import pytest

from hoofprint.domain.config import ConfigError, load_config
from tests.domain.config.reading import (
    leaf_text,
    only_problem,
    partition_text,
    problems,
    root_text,
)


def rule_text(rule):
    queues = "[{name: leaf}, {name: Said, parent: true}, {name: full, queues: [{name: x}]}]"
    return partition_text(f"queues: {queues}, placementrules: [{rule}]")


def limits_text(top, middle, bottom):
    return root_text(
        f"limits: [{top}], queues: [{{name: a, limits: [{middle}],"
        f" queues: [{{name: b, limits: [{bottom}]}}]}}]"
    )


def weight_text(weight):
    return partition_text(f"queues: [], nodesortpolicy: {{resourceweights: {{vcore: {weight}}}}}")


REFUSED = [
    ("# only a comment", "no partition"),
    ("partitions: []", "no partition"),
    ("- a list", "no partition"),
    ("partition: []", "did you mean 'partitions'?"),
    ("partitions: {name: default}", "must be a list, not a mapping"),
    ("partitions:\n\t- queues: []", "not tabs"),
    ("partitions:\n- queues:\n  - submitacl: *\n", "write * in quotes"),
    ("partitions: {{ .Values.queues }}", "Helm template"),
    ("partitions: !%ed%a0%80 []", "cannot be read"),
    ('partitions: "\\U99999999"', "cannot be read"),
    ("partitions:\n- name:\xa0a\n  queues: []", "non-breaking space"),
    ("```yaml\npartitions: []\n```", "Markdown fence"),
    ("partitions: *nowhere", "no anchor &nowhere"),
    ("partitions: &loop [*loop]", "no anchor &loop"),
    ("partitions: \x00", "character \\x00"),
    ("partitions: \ud800", "character \\ud800"),
    (partition_text('name: "\\0", queues: []'), "character \\x00"),
    (partition_text("queues: null"), "has no 'queues'"),
    (partition_text("queues: [a]"), "an item of 'queues' must be a mapping"),
    (partition_text("queues: [{parent: true}]"), "has no name"),
    (partition_text("queues: [{nmae: a}]"), "did you mean 'name'?"),
    (root_text("resources: {guaranteed: {}}"), "may not have 'guaranteed'"),
    (root_text("maxapplications: 2, queues: [{name: a, maxapplications: x}]"), "must be a number"),
    (leaf_text("<<: text"), "'<<' takes a mapping"),
    (leaf_text("<<: {}, <<: {}"), "'<<' appears twice"),
    (leaf_text("parent: 'true'"), "true or false"),
    (leaf_text("parent: tRue"), "true or false"),
    (leaf_text("maxapplications: !!str 3"), "must be a number"),
    (leaf_text("maxapplications: " + "9" * 5000), "must be a number"),
    (leaf_text("preemption: {delay: 1.5}"), "whole number of seconds"),
    (leaf_text("preemption: {delay: -1}"), "whole number of seconds"),
    (leaf_text("properties: {a: [b]}"), "must be a single value"),
    (leaf_text("properties: {a: b, a: c}"), "'a' appears twice"),
    (leaf_text("submitacl: ' ana '"), "more than one space"),
    (leaf_text("resources: {max: {vcore: null}}"), "not a quantity"),
    (leaf_text("resources: {max: {vcore: 1e3}}"), "not a quantity"),
    (leaf_text("resources: {max: {vcore: \N{ARABIC-INDIC DIGIT ONE}}}"), "not a quantity"),
    (leaf_text("resources: {max: {vcore: 9223372036854776}}"), "too large"),
    (
        leaf_text(
            "resources: {guaranteed: {gpu: 0}},"
            " queues: [{name: b, resources: {guaranteed: {gpu: 1}}}]"
        ),
        "more than its own (gpu 1 > 0)",
    ),
    *[(weight_text(w), "weight of vcore") for w in (".inf", ".nan", "1e999", "1e308", "'1'")],
    (rule_text("{name: test}"), "must be provided, user, tag or fixed"),
    (rule_text("{name: user, parent: {name: tag}}"), "a tag rule needs a value"),
    (rule_text("{name: fixed, value: a..b, create: true}"), "not a queue path"),
    (rule_text('{name: fixed, value: "\N{KELVIN SIGN}", create: true}'), "not a queue path"),
    (rule_text("{name: fixed, value: ROOT}"), "root is a parent"),
    (
        rule_text("{name: fixed, value: y, parent: {name: fixed, value: full}}"),
        "root.full.y is not",
    ),
    (rule_text("{name: user, parent: {name: fixed, value: new, create: true}}"), "lacks 'create"),
    (rule_text("{name: user, filter: {users: ['*']}}"), "neither a legal name"),
    (rule_text("{name: user, filter: {groups: ['(?=a)']}}"), "neither a legal name"),
    (rule_text("{name: user, filter: {groups: [a@b]}}"), "neither a legal name"),
    (leaf_text("limits: [{users: ['*', '*'], maxapplications: 1}]"), "appears twice"),
    (leaf_text("limits: [{groups: [a, '*', b], maxapplications: 1}]"), "'b' follows '*'"),
    (leaf_text("limits: [{user: [ana], maxapplications: 1}]"), "did you mean 'users'?"),
    (
        limits_text(
            "{users: [ana], maxresources: {gpu: 1}}",
            "{users: [ana], maxresources: {vcore: 1}}",
            "{users: [ana], maxresources: {gpu: 2}}",
        ),
        "on root (gpu 2 > 1)",
    ),
    (
        limits_text("{users: ['*'], maxapplications: 1}", "", "{users: [ana], maxapplications: 2}"),
        "user '*' on root, and has 2",
    ),
]

ACCEPTED = [
    leaf_text("parent: 'yes'"),
    rule_text("{name: user, parent: {name: fixed, value: root}}"),
    rule_text("{name: user, parent: {name: fixed, value: full}}"),
    rule_text("{name: user, parent: {name: fixed, value: root.said}}"),
    rule_text("{name: fixed, value: X, parent: {name: fixed, value: full}}"),
    rule_text("{name: fixed, value: nowhere, parent: {name: user}}"),
    leaf_text("properties: {quota.preemption.delay: 0s}"),
    leaf_text("properties: {preemption.delay: 5s}") + "\n---\n",
    # A name that an ancestor lists is no longer compared with the wildcard.
    limits_text(
        "{users: [ana], maxapplications: 9}, {users: ['*'], maxapplications: 1}",
        "{users: ['*'], maxapplications: 1}",
        "{users: [ana], maxapplications: 9}",
    ),
    # A limit is not compared with an ancestor's max.
    leaf_text(
        "resources: {max: {gpu: 1}},"
        " queues: [{name: b, limits: [{users: [a], maxresources: {gpu: 2}}]}]"
    ),
]

WARNED = [
    (leaf_text("properties: {priority.ofset: 1}"), "did you mean 'priority.offset'?"),
    (leaf_text("properties: {preemption.delay: 30}"), "so the default applies"),
    (leaf_text("properties: {application.sort.policy: stateaware}"), "acts as fifo"),
    (leaf_text("parent: true, properties: {application.sort.policy: fair}"), "childtemplate"),
    (leaf_text("properties: {quota.preemption.delay: 5s}"), "quotapreemptionenabled"),
    (leaf_text("preemption: {delay: 5}"), "quotapreemptionenabled"),
    (leaf_text("preemption: {delay: 1e18}"), "over 292 years"),
    (leaf_text("preemption: {delay: 5}, properties: {quota.preemption.delay: 0}"), "is set too"),
    (leaf_text("childtemplate: {maxapplications: 1}"), "no effect on a leaf"),
    (root_text("childtemplate: {properties: {quota.preemption.delay: 5s}}"), "no timer"),
    (leaf_text("submitacl: 'ana,*'"), "'*' is skipped"),
    (leaf_text("submitacl: 'ana, bo'"), "names groups"),
    (leaf_text("maxapplications: 0.5"), "rounded down to 0"),
    (leaf_text("resources: {max: {cpu: 1}}"), "'vcore'"),
    (root_text("parent: false"), "the root is a parent"),
    (partition_text("queues: [{name: root}, {name: b}]"), "root.root"),
    (partition_text("queues: [], usergroupresolver: {type: ldap}"), "usergroupresolver"),
    (rule_text("{name: user, value: x}"), "'value' has no effect"),
    (rule_text("{name: fixed, value: full}"), "places nothing"),
    (rule_text("{name: user, filter: {users: [a, b.*]}}"), "'b.*' is skipped"),
    (leaf_text("") + "\n---\nmore: 1", "only the first YAML document"),
    (leaf_text("") + "\n---\n[broken", "only the first YAML document"),
]


def last_words(value):
    return value[-40:].encode("unicode_escape").decode()


@pytest.mark.parametrize(("text", "reason"), REFUSED, ids=last_words)
def test_one_fault_is_one_problem(text, reason):
    assert reason in only_problem(text).message


@pytest.mark.parametrize("text", ACCEPTED, ids=last_words)
def test_accepted_without_a_word(text):
    assert load_config(text).warnings == ()


@pytest.mark.parametrize(("text", "words"), WARNED, ids=last_words)
def test_setting_without_effect_gets_a_warning(text, words):
    (warning,) = load_config(text).warnings
    assert words in warning.message


def test_faults_of_shape_and_of_meaning_come_together_in_line_order():
    text = """\
partitions:
  - queues:
      - name: a
        resources: {max: {vcore: 1}, guaranteed: {vcore: 2}}
        submitACL: ana
      - name: b.c
        parent: maybe
    placementrules:
      - name: tag
"""
    assert [problem.line for problem in problems(text)] == [4, 5, 6, 7, 9]
    assert str(ConfigError(problems(text)[:2])) == (
        "line 4: root.a: guaranteed exceeds max (vcore 2 > 1)\n"
        "line 5: unknown key 'submitACL' in a queue; did you mean 'submitacl'?"
    )


def test_summary_is_bounded_and_safe_for_a_terminal():
    keys = "".join(f'? "\\e[2J{n}{"x" * 5000}"\n: 1\n' for n in range(100))
    error = ConfigError(problems(f"{leaf_text('')}\n{keys}"))
    assert len(error.problems) == 100
    assert str(error).endswith("\nand 80 more")
    assert len(str(error)) < 4000
    assert "\x1b" not in str(error)
    assert pickle.loads(pickle.dumps(error)).problems == error.problems
