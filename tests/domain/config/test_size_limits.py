import json

import pytest

from hoofprint.domain.commands import MAX_CONFIG_LENGTH
from hoofprint.domain.config import load_config, load_config_file
from hoofprint.domain.config.placement import MAX_RULE_DEPTH
from hoofprint.domain.config.problems import MAX_FINDINGS
from hoofprint.domain.names import MAX_QUEUE_DEPTH
from tests.domain.config.reading import (
    leaf_text,
    only_problem,
    partition_text,
    problems,
    root_text,
    settings,
)


def nested_queues(levels):
    queue = {"name": "q", "limits": [{"users": ["ana"], "maxresources": {"vcore": 1}}]}
    for _ in range(levels - 2):  # the root is implied
        queue = {"name": "q", "queues": [queue]}
    return partition_text(f"queues: [{json.dumps(queue)}]")


def nested_rules(levels):
    rule = {"name": "user", "filter": {"users": ["ana"]}}
    for _ in range(levels - 1):
        rule = {"name": "user", "parent": rule}
    return rules_text([rule])


def rules_text(rules):
    return partition_text(f"queues: [], placementrules: {json.dumps(rules)}")


def doubling(first, pair):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {pair.replace('*', f'*a{n}')}\n" for n in range(60)
    )


def many(pattern, count):
    return ", ".join(pattern.replace("#", str(n)) for n in range(count))


def test_deepest_queues_and_rules_load_and_can_be_stored():
    assert len(settings(nested_queues(MAX_QUEUE_DEPTH)).queues) == MAX_QUEUE_DEPTH
    assert settings(nested_rules(MAX_RULE_DEPTH)).placement_rules[0].parent


TOO_MUCH = {
    "length": ("#" * (MAX_CONFIG_LENGTH + 1), "longer than 4,194,304"),
    "blank length": (" " * (MAX_CONFIG_LENGTH + 1), "longer than 4,194,304"),
    "queues": (nested_queues(MAX_QUEUE_DEPTH + 1), "nested more than 64"),
    "rules": (nested_rules(MAX_RULE_DEPTH + 1), "nested more than 32"),
    "fixed path": (rules_text([{"name": "fixed", "value": "a." * 5000 + "a"}]), "64 levels"),
    "brackets": ("[" * 100_000, "nested more than 160"),
    "braces": ("{a: " * 100_000, "nested more than 160"),
    "dashes": ("- " * 100_000, "nested more than 160"),
    "depth by alias": (doubling("x", "[[[[*]]]]"), "nested more than 160"),
    "aliases": (doubling("x", "[*, *]"), "more than 250,000 keys and values"),
    "merges": (doubling("{x: 1}", "{<<: [*, *]}"), "more than 250,000 keys and values"),
    "aliased text": (doubling("x" * 100_000, "[*, *]"), "more than 8,388,608 characters"),
    "inheritance": (
        root_text(f"properties: {{a: {'x' * 500_000}}}, queues: [{many('{name: q#}', 100)}]"),
        "settings come to more than",
    ),
    "names times types": (
        leaf_text(
            f"limits: [{{users: [{many('u#', 999)}], maxresources: {{{many('t#: 1', 999)}}}}}]"
        ),
        "settings come to more than",
    ),
    "patterns": (rules_text([{"name": "user", "filter": {"users": ["a+"]}}] * 513), "than 512"),
    "pattern text": (
        rules_text([{"name": "user", "filter": {"users": ["a+" * 20_000]}}]),
        "more than 32,768 characters",
    ),
}


@pytest.mark.parametrize("case", TOO_MUCH)
@pytest.mark.parametrize("load", [load_config, load_config_file])
def test_past_a_limit_the_refusal_names_it(case, load):
    text, reason = TOO_MUCH[case]
    assert reason in only_problem(text, load).message


@pytest.mark.parametrize(
    "text",
    [leaf_text(many("key#: 1", 2000)), root_text(f"queues: [{many('{name: q.#}', 2000)}]")],
    ids=["shape", "meaning"],
)
def test_checking_stops_after_too_many_problems(text):
    found = problems(text)
    assert len(found) == MAX_FINDINGS + 1
    assert any("checking stopped" in problem.message for problem in found)


def test_warnings_are_bounded():
    loaded = load_config(leaf_text(f"properties: {{{many('k#: 1', 2000)}}}"))
    assert len(loaded.warnings) == MAX_FINDINGS
