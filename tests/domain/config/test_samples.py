import pytest
import yaml

from hoofprint.domain.config import load_config, load_config_file, tree
from tests.domain.config.reading import SAMPLES, assert_storable, only_problem

VALID = sorted((SAMPLES / "valid").iterdir())
INVALID = sorted((SAMPLES / "invalid").iterdir())

# The line, and our words for the reason that the file's first line gives.
REASONS = {
    "acl-two-spaces": (8, "more than one space"),
    "duplicate-key": (9, "'submitacl' appears twice"),
    "duplicate-partition": (6, "two partitions are named 'default'"),
    "duplicate-sibling": (8, "two children are named 'Batch'"),
    "filter-pattern-broken": (6, "neither a legal name nor a regular expression"),
    "filter-type-unknown": (6, "must be allow or deny"),
    "fixed-full-path-with-parent": (6, "full path, so the rule may not have a parent"),
    "fixed-parent-rule-is-leaf": (7, "root.a is a leaf"),
    "fixed-queue-is-parent": (6, "root.a is a parent"),
    "fixed-queue-missing": (6, "root.b is not configured"),
    "fixed-queue-under-leaf": (6, "under the leaf root.a"),
    "guaranteed-over-max": (9, "guaranteed exceeds max (vcore 5 > 4)"),
    "guarantees-over-parent-guaranteed": (8, "add up to more than its own (vcore 5 > 4)"),
    "guarantees-over-parent-max": (8, "add up to more than the max of root.p"),
    "limit-all-zero": (11, "no amount above 0"),
    "limit-drops-ancestor-maxapplications": (14, "user 'ana' on root.p, and has none"),
    "limit-group-wildcard-alone": (9, "needs a named group before it"),
    "limit-illegal-group": (9, "not a legal group name"),
    "limit-limits-nothing": (9, "neither maxresources nor maxapplications"),
    "limit-name-after-wildcard": (11, "'ana' follows '*'"),
    "limit-names-nobody": (9, "no user and no group"),
    "limit-over-ancestor-limit": (15, "exceeds the limit of group 'dev' on root.p"),
    "limit-over-ancestor-wildcard": (15, "exceeds the limit of user '*' on root.p"),
    "limit-over-queue-max": (12, "exceeds the queue's max"),
    "limit-over-queue-maxapplications": (11, "maxapplications exceeds the queue's (3 > 2)"),
    "limit-user-twice": (11, "user 'ana' appears twice"),
    "limits-differ-on-partition-and-root": (4, "different limits"),
    "max-over-ancestor-max": (15, "root.p.c.g: max exceeds the max of root.p "),
    "maxapplications-missing-on-child": (10, "its parent's 2, and has none"),
    "maxapplications-negative": (8, "must be a number from 0"),
    "maxapplications-over-parent": (11, "its parent's 2, and has 3"),
    "maxapplications-quoted": (8, "not the quoted text '3'"),
    "node-policy-unknown": (4, "must be fair or binpacking"),
    "node-weight-negative": (6, "weight of vcore"),
    "partition-without-queues": (3, "has no 'queues'"),
    "quantity-capital-k": (9, "'512K' is not a quantity"),
    "quantity-fraction": (9, "'1.5Gi' is not a quantity"),
    "quantity-milli-not-vcore": (9, "m is for vcore only"),
    "quantity-overflow": (9, "too large"),
    "queue-name-too-long": (7, "1 to 64 characters"),
    "queue-name-with-dot": (7, "'a.b' is not a queue name"),
    "root-with-resources": (7, "the root may not have 'max'"),
    "rule-name-malformed": (5, "must be provided, user, tag or fixed"),
    "template-bad-quantity": (8, "'-1' is not a quantity"),
    "unknown-field": (8, "'maxApplications' in a queue; did you mean 'maxapplications'?"),
}


@pytest.fixture(params=["fastest parser", "Python parser"], autouse=True)
def parser(request, monkeypatch):
    if request.param == "Python parser":
        monkeypatch.setattr(tree, "_LOADER", yaml.BaseLoader)


@pytest.mark.parametrize("path", VALID, ids=lambda path: path.stem)
def test_valid_sample_loads_and_can_be_stored(path):
    text = path.read_text()
    loaded = load_config(text)
    assert loaded == load_config_file(text)
    assert loaded.text == text
    assert_storable(loaded)


@pytest.mark.parametrize("path", INVALID, ids=lambda path: path.stem)
@pytest.mark.parametrize("load", [load_config, load_config_file])
def test_invalid_sample_is_refused_for_its_one_reason(path, load):
    line, reason = REASONS[path.stem]
    problem = only_problem(path.read_text(), load)
    assert problem.line == line
    assert reason in problem.message


@pytest.mark.parametrize("load", [load_config, load_config_file])
def test_byte_order_mark_and_crlf_change_nothing(load):
    for path in VALID:
        clean = load(path.read_text())
        saved = load("\ufeff" + path.read_text().replace("\n", "\r\n"))
        assert (saved.partitions, saved.warnings) == (clean.partitions, clean.warnings)


def test_the_example_in_the_manual_loads_without_warnings():
    manual = (SAMPLES.parents[3] / "docs" / "configuration.md").read_text(encoding="utf-8")
    assert load_config(manual.split("```yaml\n")[1].split("```")[0]).warnings == ()
