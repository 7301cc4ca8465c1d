import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofprint.domain.errors import InputError
from hoofprint.engine.replay import state_at
from hoofprint.projections.state import EMPTY_CLUSTER
from hoofprint.timetravel.conditions import (
    check_mentions,
    complete,
    parse_condition,
    parse_expression,
)
from hoofprint.timetravel.conditions.fields import SUBJECTS
from tests.explain.explaining import leaf, log_of, queues
from tests.sending import app, ask, at, node

SIZE = {"vcore": 4, "memory": "8Gi", "nvidia.com/gpu": 1}
STORE = log_of(
    at(0, queues(leaf("a", most=3, limits=[{"groups": ["dev"], "maxapplications": 9}]), leaf("b"))),
    at(
        0,
        node("n1.example.org", 0) | {"resources": SIZE},
        app("and"),
        app("my job", groups=["dev"]),
    ),
    at(1, ask("my job", "k.1", "2500m"), ask("my job", "k.2", 1)),
)
CLUSTER = state_at(STORE, STORE.head().seq).partitions["default"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("queue root.a allocated cores", 2500),
        ("QUEUE Root.A Pending VCORE", 1000),
        ("queue root.a pending memory", 0),
        ("queue root.b max cores", math.inf),
        ("queue root.b guaranteed cores", 0),
        ("queue root.gone allocated cores", 0),
        ("queue root.gone state", "absent"),
        ("node n1.example.org available nvidia.com/gpu", 1),
        ("app 'my job' state", "Running"),
        ("app and state", "New"),
        ("ask k.2 node", "none"),
        ("user ana usage cores", 2500),
        ("user ana in root.b usage cores", 0),
        ("group dev in root.a applications", 1),
        ("cluster waiting", 1),
        ("queue root.a allocated cores=2.5", True),
        ("queue root.a allocated cores is 2500m", True),
        ("queue root.a allocated cores above 2.5", False),
        ("queue root.a allocated cores < queue root.a max cores", True),
        ("node n1.example.org available memory >= 8Gi", True),
        ("node n1.example.org available memory below 8GiB", False),
        ("node n1.example.org available nvidia.com/gpu > 0.5", True),
        ('app "my job" state is not running', False),
        ("ask k.1 node == n1.example.org", True),
        ("cluster nodes = 1 or cluster nodes = 2 and cluster nodes = 3", True),
        ("(cluster nodes = 1 or cluster nodes = 2) and cluster nodes = 3", False),
        ("not cluster nodes = 2 and not (cluster waiting != 1)", True),
    ],
)
def test_values(text, value):
    assert parse_expression(text).read(CLUSTER) == value


@pytest.mark.parametrize("word", SUBJECTS)
def test_every_field_can_be_read_with_and_without_its_subject(word):
    subject = SUBJECTS[word]
    name = f'"{min(subject.known(CLUSTER))}"' if subject.known else ""
    for field, (sort, *_) in subject.fields.items():
        read = parse_expression(f"{word} {name} {field} {'cores' * (sort == 'amount')}").read
        assert read(EMPTY_CLUSTER) == ("absent" if sort == "word" else 0)
        assert isinstance(read(CLUSTER), str if sort == "word" else int)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "at the start, expected one of cluster, queue"),
        ("queues root.a pending cores > 1", "did you mean queue"),
        ("queue root.a pendng cores > 1", "did you mean pending"),
        ("queue root.a pending > 1", "expected a resource type"),
        ("queue root.a pending above 1", "expected a resource type"),
        ("queue root.a pending cores", "a shell takes > and <"),
        ("queue root.a pending cores => 1", "but found '=>'"),
        ("queue root.a pending cores > lots", "expected an amount such as"),
        ("queue root.a pending cores > cluster nodes", "cannot be compared with a count"),
        ("cluster pending '' > 1", "expected a resource type"),
        ("app x state = runing", "did you mean Running"),
        ("app x state > Running", "expected one of = "),
        ("app 'x state = Running", "quote at character 5 is not closed"),
        ("(cluster nodes > 1", r"expected and, or, or \)"),
        ("cluster nodes > 1 adn cluster nodes > 2", "did you mean and"),
        ("__import__('os').getpid()", "at the start"),
        ("(" * 40, "nested more than 32 deep"),
        ("not " * 40, "nested more than 32 deep"),
        ("cluster nodes > 1 or " * 200, "longer than 4,000 characters"),
        ("queue root.aa pending cores > 1", "no queue root.aa; did you mean root.a"),
        ("user anna usage cores > 1", "did you mean ana"),
        ("group devs usage cores > 1", "did you mean dev"),
        ("ask k.1 node = n1.example.com", "did you mean n1.example.org"),
        ("cluster pending nvidia/gpu > 0", "did you mean nvidia.com/gpu"),
        ("cluster pending cpu > 0", "no resource type cpu; try cores"),
    ],
)
def test_mistakes(text, said):
    with pytest.raises(InputError, match=said):
        check_mentions(STORE, parse_condition(text), "default", EMPTY_CLUSTER)


def test_a_name_needs_only_to_be_somewhere_in_the_log():
    text = "group dev usage nvidia.com/gpu > 0 or ask k.1 node = n1.example.org"
    check_mentions(STORE, condition := parse_condition(text), "default", EMPTY_CLUSTER)
    assert not condition.read(EMPTY_CLUSTER)


def test_completion_follows_the_grammar():
    assert complete("app", CLUSTER) == ['"my job"', "and"]
    assert complete("user ana", CLUSTER) == ["in", "usage", "applications"]
    assert complete("cluster pending", CLUSTER) == ["cores", "vcore", "memory", "nvidia.com/gpu"]
    assert complete("(cluster nodes > 1", CLUSTER) == ["and", "or", ")"]
    assert complete("nonsense '", CLUSTER) == []


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.data())
def test_any_run_of_words_is_a_value_or_a_clear_error(data):
    text = ""
    for _ in range(12):
        words = [*complete(text, CLUSTER) * 3, "1", "-1e9Gi", "'", "''"]
        text += " " + data.draw(st.sampled_from(words))
        try:
            value = parse_expression(text).read(CLUSTER)
        except InputError:
            continue
        assert isinstance(value, int | float | str)
