import pytest

from hoofprint.domain import events as ev
from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.config import load_config
from hoofprint.projections.invariants import check_event
from hoofprint.projections.invariants.legality import RULES
from hoofprint.projections.state import evolve, fold
from tests.projections.invariants.samples import changed, decided, steps

INPUTS = {
    "node_added": {"node", "resources"},
    "node_updated": {"resources"},
    "app_submitted": {"app", "user"},
    "app_placed": {"app", "user"},  # the inspector compares these with the submission
    "app_rejected": {"app", "user"},
    "ask_added": {"key", "resources"},
    "ask_resized": {"resources"},
    "foreign_allocated": {"key", "resources"},
    "release_received": {"app", "key"},
    "confirm_received": {"key"},
    "swap_completed": {"group", "placeholder_node"},  # and these with the release before
}
"""Fields that bring something new, and so may hold anything."""


def test_every_type_of_event_has_a_rule():
    assert set(EVENT_TYPES.values()) - set(RULES) == {
        ev.CommandRejected,
        ev.Configured,
        ev.Ticked,
        ev.ModeSet,
        ev.GapReported,
    }


def test_true_events_are_legal():
    assert [check_event(state, event) for state, event in steps()] == [None] * len(steps())


@pytest.mark.parametrize(
    "field",
    [
        *("partition", "app", "queue", "user", "group", "key", "node", "resources"),
        *("previous", "victim", "listed", "placeholder_key", "placeholder_node"),
    ],
)
def test_an_event_must_name_the_right_things(field):
    tried = 0
    for state, event in steps():
        if field in vars(event) and field not in INPUTS.get(event.type, ()):
            value = getattr(event, field)
            wrong = {bool: not value, dict: {"vcore": 12345}}.get(type(value), "stranger")
            assert check_event(state, changed(event, **{field: wrong})), event
            tried += 1
    assert tried


def test_nothing_but_a_repeatable_input_can_happen_twice():
    repeatable = {
        *("configured", "ticked", "command_rejected", "release_received", "confirm_received"),
        *("app_submitted", "app_rejected", "app_removal_requested", "node_removal_requested"),
        *("node_updated", "ask_resized", "queue_quota_tagged", "backoff_started"),
    }
    for state, event in steps():
        if event.type not in repeatable:
            assert check_event(evolve(state, event), changed(event, seq=event.seq + 1)), event


def sample(kind):
    return next((state, event) for state, event in steps() if event.type == kind)


@pytest.mark.parametrize(
    ("kind", "fields", "words"),
    [
        ("ask_added", {"seq": 1}, "is numbered 1"),
        ("ask_added", {"at": -1}, "time is earlier"),
        ("ask_added", {"rules": 0}, "no version 0"),
        ("ask_added", {"resources": {"vcore": 0}}, "not a positive amount"),
        ("node_added", {"resources": {"vcore": -1}}, "not a positive amount"),
        ("ask_allocated", {"cause": 10**6}, "does not precede"),
        ("ask_allocated", {"placeholder": True}, "is a placeholder"),
        ("app_placed", {"queue": "root"}, "takes no application"),
        ("app_state_changed", {"state": "Completed"}, "from New to Completed"),
        ("app_state_changed", {"deadline": 0}, "not in the future"),
        ("victim_marked", {"priority": 99}, "the priority"),
        ("victim_marked", {"preemptor": None}, "has a preemptor"),
        ("victim_marked", {"kind": "required_node"}, "requires"),
    ],
)
def test_illegal_values(kind, fields, words):
    state, event = sample(kind)
    assert words in check_event(state, changed(event, **fields))


def test_a_timer_does_not_fire_early():
    state, event = sample("completing_timed_out")
    assert "not due" in check_event(state, changed(event, at=event.at - 1))


def test_no_victim_is_marked_twice():
    state, event = sample("victim_marked")
    again = changed(event, seq=event.seq + 1)
    assert "marked for release already" in check_event(evolve(state, event), again)


def config(queue):
    root = f"{{name: root, submitacl: '*', queues: [{{name: lab, {queue}}}]}}"
    return f"partitions: [{{name: default, queues: [{root}]}}]"


def limit(owner, bound):
    return f"limits: [{{limit: x, {owner}, {bound}}}]"


def two_jobs(queue="", node=None, ask=None):
    """The second job waits, and the event is the allocation that it would get."""
    commands = [
        {"op": "configure", "config": config(queue)},
        {"op": "add_node", "node": "n1", "resources": {"vcore": 8}, "attributes": {"gpu": "no"}},
    ]
    for at, name in enumerate(("one", "two")):
        job = {"at": at, "app": name}
        commands += [
            {"at": at, "op": "update_node", "node": "n1", **((at and node) or {})},
            {**job, "op": "add_app", "user": "ana", "groups": ["dev"], "queue": "root.lab"},
            {**job, "op": "ask", "key": name, "resources": {"vcore": 2}, **((at and ask) or {})},
        ]
    events = decided(*commands)
    [first] = [event for event in events if event.type == "ask_allocated"]
    state = fold(events)
    return state, changed(first, seq=state.seq + 1, at=state.at, app="two", key="two")


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"node": {"resources": {"vcore": 3}}}, "node n1 over its capacity: 2000 + 2000 of 3000"),
        ({"node": {"schedulable": False}}, "cordoned"),
        ({"ask": {"required_node": "n2"}}, "requires node n2"),
        ({"ask": {"node_selector": {"gpu": "yes"}}}, "lacks the gpu"),
        ({"queue": "resources: {max: {vcore: 3}}"}, "queue root.lab over its maximum"),
        ({"queue": "maxapplications: 1"}, "queue root.lab over its maxapplications"),
        ({"queue": limit("users: [ana]", "maxresources: {vcore: 3}")}, "user ana over"),
        ({"queue": limit("users: ['*']", "maxapplications: 1")}, "1 + 1 of 1 applications"),
        ({"queue": limit("groups: [dev]", "maxresources: {vcore: 3}")}, "group dev over"),
        ({"queue": limit("groups: [dev]", "maxapplications: 1")}, "group dev over"),
    ],
)
def test_a_decision_keeps_every_limit_and_a_recovery_need_not(setting, words):
    state, event = two_jobs(**setting)
    assert words in check_event(state, event)
    assert check_event(state, changed(event, recovered=True)) is None


def test_a_configuration_is_a_tree():
    state, event = sample("configured")
    settings = load_config(config("")).partitions["default"]
    del settings.queues["root"]
    assert "no place" in check_event(state, changed(event, partitions={"default": settings}))
