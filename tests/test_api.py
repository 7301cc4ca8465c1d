import inspect
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import hoofprint
import hoofprint.testing
from tests.sending import app, ask, at, configure, node, release

OPENING = [configure(), node("n1", 4), app("job")]


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


def allocated(state):
    return state.partitions["default"].queues["root.a"].allocated


def test_a_clock_of_the_caller_moves_time():
    clock = Clock()
    with hoofprint.open_log(clock=clock, actor="ana") as log:
        log.apply(OPENING)
        assert log.next_deadline() is None
        clock.now = 101.25
        started = log.apply(ask("job", "k", 1))
        log.apply(release("job"))
        assert log.next_deadline() == 131.25
        clock.now = 131.249999
        assert log.advance() == ([], [], [])
        clock.now = log.next_deadline()
        completed = log.advance()
    assert [(e.action, e.key, e.node) for e in started.effects] == [("start", "k", "n1")]
    assert (started.events[0].at, started.events[0].actor) == (101_250_000, "ana")
    assert [event.state for event in completed.events] == ["Completed"]


def test_a_rejection_is_an_outcome_and_not_an_error():
    with hoofprint.open_log() as log:
        outcomes = log.apply([*OPENING, ask("nobody", "k", 1)]).outcomes
    assert [outcome.accepted for outcome in outcomes] == [True, True, True, False]
    assert outcomes[-1].rejection == "there is no application nobody"


@pytest.mark.parametrize(
    ("command", "message"),
    [({"op": "ask"}, "command 4: app: Field required"), ("tick", "command 4: expected a mapping")],
)
def test_one_malformed_command_refuses_all(command, message):
    with hoofprint.open_log() as log:
        with pytest.raises(hoofprint.HoofprintError, match=message):
            log.apply(iter([*OPENING, command]))
        assert list(log.events()) == []


def test_the_state_at_a_number_or_a_time_is_the_fold_up_to_there():
    with hoofprint.open_log() as log:
        log.apply(at(0, *OPENING) + at(60, ask("job", "k", 1)) + at(120, release("job")))
        for seq in (9, 0, 4, 7):
            assert log.state(seq) == hoofprint.fold(log.events(upto=seq))
        for moment in ("1970-01-01T00:01:30Z", datetime(1970, 1, 1, 0, 1, tzinfo=UTC), "-1s"):
            assert allocated(log.state(moment)) == {"vcore": 1000}
        assert log.state() == hoofprint.fold(log.events(after=4), log.state(4))
        assert hoofprint.check_invariants(log.state()) == []
        with pytest.raises(hoofprint.HoofprintError, match="there is no event 99"):
            log.state(99)


def test_folding_events_that_do_not_fit_is_a_clear_error():
    with hoofprint.open_log() as log:
        events = log.apply(OPENING).events
    with pytest.raises(hoofprint.HoofprintError, match=r"event 2 \(node_added\) does not fit"):
        hoofprint.fold(events[1:])


def test_the_invariants_notice_a_forged_event():
    with hoofprint.open_log() as log:
        events = log.apply([*OPENING, ask("job", "k", 1)]).events
    forged = {"resources": {"vcore": 9}}
    events = [e.model_copy(update=forged) if e.type == "ask_allocated" else e for e in events]
    assert any("node n1" in line for line in hoofprint.check_invariants(hoofprint.fold(events)))


@pytest.mark.parametrize("kind", ["path", "postgresql"])
def test_readers_and_writers_follow_each_other(kind, tmp_path, request):
    location = tmp_path / "log.db" if kind == "path" else request.getfixturevalue("postgres_url")
    with (
        hoofprint.open_log(location, write=True, clock=lambda: 1) as one,
        hoofprint.open_log(location, write=True, clock=lambda: 100) as other,
        hoofprint.open_log(location) as reader,
    ):
        one.apply([*OPENING, ask("job", "k", 1)])
        assert allocated(reader.state()) == allocated(other.state()) == {"vcore": 1000}
        one.apply(release("job"))
        assert [event.state for event in other.advance().events] == ["Completed"]
        assert reader.state() == one.state() == other.state()
        with pytest.raises(hoofprint.HoofprintError, match="write=True"):
            reader.apply({"op": "tick"})


def test_a_mistyped_path_or_a_bad_actor_creates_nothing(tmp_path):
    with pytest.raises(hoofprint.HoofprintError, match="there is no log here"):
        hoofprint.open_log(tmp_path / "typo.db")
    with pytest.raises(hoofprint.HoofprintError, match="actor"):
        hoofprint.open_log(tmp_path / "log.db", write=True, actor="")
    assert list(tmp_path.iterdir()) == []


def test_importing_the_package_loads_nothing_else():
    code = "import sys; old = set(sys.modules); import hoofprint; print(*set(sys.modules) - old)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in loaded if name.split(".")[0] not in sys.stdlib_module_names} == {
        "hoofprint"
    }


def test_only_public_names_are_offered():
    assert dir(hoofprint) == hoofprint.__all__
    assert not hasattr(hoofprint, "open_store")


def outline(thing):
    """A function's parameters, or a class's own public members."""
    if inspect.isclass(thing):
        fields = getattr(thing, "_fields", None) or getattr(thing, "__struct_fields__", None)
        return " ".join(fields or getattr(thing, "model_fields", ()))
    parameters = inspect.signature(thing).parameters.values()
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    return str(bare).replace(repr(hoofprint.fold([])), "EMPTY")


def test_the_public_api_is_as_promised():
    """Add to this, and never change or remove anything."""
    log, machine = hoofprint.Log, hoofprint.testing.ClusterMachine
    period = "start=None, end=None, partition=None"
    promised = {
        hoofprint.open_log: (
            "(location=None, *, write=False, clock=<built-in function time>, actor='python')"
        ),
        hoofprint.fold: "(events, state=EMPTY)",
        hoofprint.check_invariants: "(state)",
        log.apply: "(self, commands, *, allow_time_jump=False)",
        log.advance: "(self)",
        log.next_deadline: "(self)",
        log.state: "(self, at=None)",
        log.events: "(self, after=0, upto=None)",
        log.explain: "(self, name, at=None, *, partition=None)",
        log.explain_wait: "(self, name, at=None, *, partition=None)",
        log.explain_eta: "(self, name, at=None, *, partition=None)",
        log.story: f"(self, name, *, kind=None, {period})",
        log.diff: "(self, start, end=None, *, partition=None)",
        log.when: f"(self, condition, *, {period})",
        log.usage: f"(self, by='user', *, {period})",
        log.jobs: (
            "(self, *, app=None, user=None, group=None, queue=None, outcome=(), sort=None, "
            f"limit=None, {period})"
        ),
        log.bill: (
            "(self, month=None, *, by=('queue', 'user'), rates=None, per=None, depth=None, "
            f"tz=None, {period})"
        ),
        log.config_history: "(self, *, start=None, end=None)",
        log.whatif: (
            "(self, settings=(), *, config=None, add_nodes=(), remove_nodes=(), app=None, "
            f"{period})"
        ),
        log.close: "(self)",
        hoofprint.Result: "outcomes events effects",
        hoofprint.Outcome: "seq rejection repeated",
        hoofprint.Effect: (
            "seq at action partition app key node resources placeholder reason confirm"
        ),
        hoofprint.Event: "seq at type version cause rules last",
        hoofprint.State: "seq at partitions configuration rules origin",
        hoofprint.testing.configurations: "()",
        hoofprint.testing.histories: "(config=None, *, steps=30, max_wait=None)",
        machine.run: "(*, histories=30, steps=40, seed=0, save_to='failure.jsonl')",
        machine.check: "(self, state)",
        machine.allows: "(self, command, state)",
    }
    assert {thing: outline(thing) for thing in promised} == promised
    offered = {getattr(m, name) for m in (hoofprint, hoofprint.testing) for name in m.__all__}
    assert offered - promised.keys() == {log, machine, hoofprint.HoofprintError}


def test_the_documented_fields_of_a_state_are_there():
    with hoofprint.open_log() as log:
        log.apply([*OPENING, ask("job", "k", 1)])
        cluster = log.state().partitions["default"]
    promised = [
        (cluster.queues["root.a"], "path state max allocated pending preempting settings"),
        (cluster.queues["root.a"].settings, "guaranteed max_applications"),
        (cluster.nodes["n1"], "name capacity allocated occupied available schedulable attributes"),
        (cluster.apps["job"], "name state queue user group allocated pending peak"),
        (cluster.asks["k"], "key app at state resources priority placeholder node releasing"),
        (cluster.trackers.users["ana"]["root"], "usage applications"),
        (cluster.trackers, "users groups"),
    ]
    assert [
        name for record, names in promised for name in names.split() if not hasattr(record, name)
    ] == []


def test_events_takes_times_as_well_as_numbers():
    with hoofprint.open_log() as log:
        log.apply([{"op": "tick", "at": f"2026-12-{day}"} for day in (21, 22, 23)])
        assert [event.seq for event in log.events(after="2026-12-22")] == [3]
        assert [event.seq for event in log.events(1, datetime(2026, 12, 22, 12))] == [2]
        with pytest.raises(hoofprint.HoofprintError, match="not an event's number"):
            log.events(after="Tuesday")


@pytest.mark.parametrize("file", ["log.db", ":memory:"])
def test_a_stored_log_refuses_a_mistyped_year(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with hoofprint.open_log(file, write=True) as log:
        with pytest.raises(hoofprint.HoofprintError, match="command 2: 2620"):
            log.apply([{"op": "tick"}, {"op": "tick", "at": "2620-01-01"}])
        assert log.state().seq == 0
        assert log.apply({"op": "tick", "at": "2620-01-01"}, allow_time_jump=True).events
