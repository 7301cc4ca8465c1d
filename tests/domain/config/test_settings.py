"""What a valid file resolves to."""

import pytest

from hoofprint.domain.config import load_config
from hoofprint.domain.settings import (
    Acl,
    Filter,
    Limit,
    NameList,
    PartitionSettings,
    PlacementRule,
    Policy,
    QueueSettings,
)
from hoofprint.domain.time import HOUR, SECOND
from tests.domain.config.reading import SAMPLES, leaf, partition_text, root_text, settings


def sample(name):
    return settings((SAMPLES / "valid" / f"{name}.yaml").read_text())


@pytest.mark.parametrize("text", ["", "\n", "\ufeff"])
def test_empty_text_is_the_default_configuration(text):
    assert load_config(text).text == text
    assert settings(text) == PartitionSettings(
        queues={"root": QueueSettings(leaf=False, submit_acl=Acl(everyone=True))},
        placement_rules=(PlacementRule(name="tag", value="namespace", create=True),),
    )


@pytest.mark.parametrize(
    ("queues", "paths"),
    [
        ("[]", ["root"]),
        ("[{name: Root}]", ["root"]),
        ("[{name: A}, null]", ["root", "root.a"]),
        ("[{name: root}, {name: b}]", ["root", "root.root", "root.b"]),
        ("[{name: b, queues: [{name: c}]}, {name: a}]", ["root", "root.b", "root.b.c", "root.a"]),
        ("[{name: 010}, {name: no}, {name: 1e3}]", ["root", "root.010", "root.no", "root.1e3"]),
    ],
)
def test_paths_start_at_the_root_with_parents_first(queues, paths):
    assert list(settings(partition_text(f"queues: {queues}")).queues) == paths


def test_only_the_default_partition_loses_its_case():
    text = "partitions: [{name: DEFAULT, queues: []}, {name: GPU, queues: []}]"
    assert list(load_config(text).partitions) == ["default", "GPU"]


def test_merges_yield_to_own_keys_then_to_earlier_mappings():
    queues = settings(
        root_text(
            "queues: [&a {name: a, maxapplications: 1, submitacl: ana},"
            " &b {name: b, maxapplications: 2, adminacl: bo},"
            " {name: c, submitacl: null, <<: [*a, *b]}]"
        )
    ).queues
    assert queues["root.c"] == QueueSettings(max_applications=1, admin_acl=Acl(users=("bo",)))


def test_quantities_are_base_units():
    queue = sample("quantity-spellings").queues["root.a"]
    assert queue.guaranteed == {"memory": 2**30, "vcore": 500}
    assert queue.max == {"disk": 9 * 10**18, "licence": 2000, "memory": 7 * 2**60, "vcore": 10**6}


def test_zeros_forbid_in_a_max_and_are_no_guarantee():
    queue = leaf("resources: {max: {gpu: 0}, guaranteed: {gpu: 0}}")
    assert (queue.max, queue.guaranteed) == ({"gpu": 0}, None)
    assert leaf("resources: {max: {}}").max is None


@pytest.mark.parametrize(
    ("written", "count"),
    [("010", 8), ("08", 8), ("1e3", 1000), ("1_000", 1000), ("0x10", 16), ("+3", 3), ("2.9", 2)],
)
def test_counts_are_yaml_numbers(written, count):
    assert leaf(f"maxapplications: {written}").max_applications == count


@pytest.mark.parametrize(
    ("text", "acl"),
    [
        ("*", Acl(everyone=True)),
        ("ana *", Acl(everyone=True)),
        (" ", Acl()),
        (" dev", Acl(groups=("dev",))),
        ("a#b,*,b!o,,a#b sys:ops,x@y", Acl(users=("a#b",), groups=("sys:ops",))),
    ],
)
def test_acl(text, acl):
    assert leaf(f"submitacl: '{text}'").submit_acl == acl


@pytest.mark.parametrize(
    ("written", "policy"),
    [
        ("application.sort.policy: fair", Policy(sort_policy="fair")),
        ("application.sort.policy: Fair", Policy()),
        ("application.sort.policy: stateaware", Policy()),
        ("application.sort.priority: DISABLED", Policy(sort_by_priority=False)),
        ("priority.policy: Fence", Policy(priority_fence=True)),
        ("priority.offset: -2147483648", Policy(priority_offset=-(2**31))),
        ("priority.offset: 2147483648", Policy()),
        ("priority.offset: 010", Policy(priority_offset=10)),
        ("preemption.policy: fence", Policy(preemption="fence")),
        ("application.unschedasks.backoff: 3", Policy(backoff_after=3)),
        ("application.unschedasks.backoff: -3", Policy()),
        ("application.unschedasks.backoff.delay: 1s", Policy(backoff_delay=SECOND)),
        ("preemption.delay: 0s", Policy()),
        ("preemption.delay: 2s", Policy(preemption_delay=2 * SECOND)),
    ],
)
def test_property(written, policy):
    assert leaf(f"properties: {{{written}}}").policy == policy


@pytest.mark.parametrize(
    ("written", "delay"),
    [
        ("1m30s", 90 * SECOND),
        ("1.5h", 3 * HOUR // 2),
        ("+.5s", SECOND // 2),
        ("5ms", 5000),
        ("2\N{MICRO SIGN}s", 2),
        ("1ns", 1),
        ("1001ns", 2),
        ("2562047h", 2562047 * HOUR),
        *[(text, None) for text in ("2562048h", "0.1ns", "90", "0", "-5s", "1d", "1S", "1m 3s")],
    ],
)
def test_durations_round_up_to_microseconds(written, delay):
    assert leaf(f"properties: {{quota.preemption.delay: {written}}}").policy.quota_delay == delay


def test_inheritance():
    queues = settings(
        root_text(
            "properties: {priority.offset: 5, priority.policy: fence, preemption.policy: fence,"
            " preemption.delay: 5s, owner: ana},"
            " queues: [{name: a},"
            " {name: b, properties: {preemption.policy: Disabled, preemption.delay: soon},"
            " queues: [{name: c}]}]"
        )
    ).queues
    assert queues["root.a"].properties == {"owner": "ana", "preemption.delay": "5s"}
    assert queues["root.a"].policy == Policy(preemption_delay=5 * SECOND)
    assert queues["root.b.c"].policy == Policy(preemption="disabled")


def test_older_delay_is_the_property():
    queues = settings(
        root_text(
            "preemption: {delay: 7}, queues: [{name: a}, {name: b, preemption: {delay: 0}},"
            " {name: c, preemption: {delay: 9}, properties: {quota.preemption.delay: 1s}}]"
        )
    ).queues
    assert queues["root.a"].properties == {"quota.preemption.delay": "7s"}
    delays = [queue.policy.quota_delay for queue in queues.values()]
    assert delays == [7 * SECOND, 7 * SECOND, None, SECOND]


def test_template_is_a_parents_own_and_inherits_nothing():
    queues = settings(
        root_text(
            "properties: {preemption.delay: 5s}, childtemplate: {maxapplications: 2,"
            " properties: {priority.offset: 1}, resources: {max: {gpu: 0}, guaranteed: {gpu: 0}}},"
            " queues: [{name: empty, parent: true, childtemplate: {resources: {max: {}}}},"
            " {name: leaf, childtemplate: {resources: {max: {vcore: unread}}}}]"
        )
    ).queues
    assert queues["root"].template == QueueSettings(
        max={"gpu": 0},
        max_applications=2,
        properties={"priority.offset": "1"},
        policy=Policy(priority_offset=1),
    )
    assert queues["root.empty"].template is None
    assert queues["root.leaf"].template is None


def test_partition_limits_are_the_roots_in_the_files_order():
    root = settings(
        partition_text(
            "queues: [], limits: [{users: [ana], groups: [z, b], maxapplications: 2},"
            " {groups: ['*'], maxresources: {vcore: 1, gpu: 0}}]"
        )
    ).queues["root"]
    assert root.user_limits == {"ana": Limit(applications=2)}
    assert list(root.group_limits) == ["z", "b", "*"]
    assert root.group_limits["*"] == Limit(resources={"gpu": 0, "vcore": 1000})


def test_placement_rules():
    rules = settings(
        partition_text(
            "queues: [], placementrules: [{name: TAG, value: Team, create: yes,"
            " filter: {type: Deny, users: [host$], groups: ['1', '2']},"
            " parent: {name: fixed, value: Roots, filter: {users: [a.b], groups: []}}}]"
        )
    ).placement_rules
    parent = PlacementRule(
        name="fixed", value="roots", filter=Filter(users=NameList(names=("a.b",)))
    )
    deny = Filter(allow=False, users=NameList(pattern="host$"), groups=NameList())
    assert rules == (
        PlacementRule(name="tag", value="team", create=True, filter=deny, parent=parent),
    )


def test_partition_switches_and_node_sort():
    switched = sample("yes-and-off-as-booleans")
    assert (switched.preemption_enabled, switched.quota_preemption_enabled) == (False, True)
    weights = "{vcore: 4.11, memory: -0.0, gpu: 010, disk: null}"
    sort = settings(
        partition_text(
            f"queues: [], nodesortpolicy: {{type: binpacking, resourceweights: {weights}}}"
        )
    )
    assert sort.node_sort == "binpacking"
    assert sort.node_weights == {"disk": "0", "gpu": "8", "memory": "0", "vcore": "4.11"}
    unweighted = settings(partition_text("queues: [], nodesortpolicy: {resourceweights: {}}"))
    assert unweighted.node_weights == {"memory": "1", "vcore": "1"}
    assert unweighted.placement_rules == (PlacementRule(name="provided"),)
