from pathlib import Path

import msgspec
import pytest

from hoofprint.domain.time import SECOND
from hoofprint.simulator.answers import Summary
from hoofprint.simulator.simulate import simulate_trace
from tests.running import documents, output, run
from tests.simulator.simulating import SHARED, Lab, busy_trace, csv, nodes, swf

SAMPLES = Path(__file__).parents[1] / "traces" / "samples"


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def test_jobs_wait_for_room_and_the_summary_says_how_long(lab):
    summary = lab.simulate(swf((0, 100, 8, 1), (10, 50, 4, 2), (20, 0, 4, 2), (60, 100, 4, 1)))

    assert lab.times("ask_allocated") == [(0, "1/1"), (100, "4/1"), (100, "2/1")]
    counts = [summary[name] for name in ("jobs", "skipped", "finished", "unschedulable")]
    assert counts == [3, 1, 3, 0]
    assert summary["events"] == len(lab.events())
    assert summary["skipped_reasons"] == {"no run time": 1}
    assert summary["wait_s"] == {"median": 40, "p95": 90, "max": 90}
    assert summary["slowdown"] == pytest.approx((1 + 140 / 50 + 140 / 100) / 3)
    assert summary["utilisation"] == {"vcore": 1400 / 1600}
    assert lab.usage() == {"user1": 1200, "user2": 200}
    assert {job["outcome"] for job in documents("jobs", "--db", lab.db)} == {"Completed"}


def test_a_job_that_need_not_wait_costs_eleven_events(lab):
    assert lab.simulate(swf(*((10 * n, 5, 1, n % 3) for n in range(20))))["events"] == 2 + 20 * 11


def test_the_summary_reads_as_sentences(lab):
    text = output(*lab.arguments(swf((0, 100, 8, 1), (10, 50, 9, 2), (20, 0, 4, 2))))

    assert "1 of 2 jobs" in text
    assert "1 larger than the cluster (job 2: it needs vcore=9, and all nodes have vcore=8)" in text
    assert "1 no run time" in text
    assert "1 is user1" in text


@pytest.mark.parametrize(
    ("trace", "node_list", "too_large"),
    [
        ("small.swf", None, 1),
        ("sacct.txt", None, 0),
        ("xdmod.txt", None, 0),
        ("openb_pods.csv", "openb_nodes.csv", 0),
    ],
)
def test_each_format_runs(lab, trace, node_list, too_large):
    summary = lab.simulate(
        (SAMPLES / trace).read_text(), nodes=node_list and (SAMPLES / node_list).read_text()
    )

    assert summary["finished"] == summary["jobs"] - too_large > 0


def test_a_trace_with_nothing_to_run_ends(lab):
    summary = lab.simulate(swf((0, 0, 1, 1)))

    assert (summary["jobs"], summary["wait_s"], summary["slowdown"]) == (0, None, None)


def test_user_group_and_queue_go_through_the_placement_rules(lab):
    config = """
    partitions:
      - name: batch
        placementrules:
          - {name: provided, create: true, parent: {name: user, create: true}}
        queues: [{name: root, submitacl: " group7"}]
    """
    assert lab.simulate(swf((0, 5, 1, 4)), config=config)["finished"] == 1
    assert [(e.partition, e.queue) for e in lab.events("app_placed")] == [("batch", "root.user4.2")]


def test_a_configmap_is_unwrapped_and_the_namespace_is_the_queue_or_else_the_user(lab):
    config = """
apiVersion: v1
kind: ConfigMap
data:
  queues.yaml: |
    partitions:
      - name: default
        placementrules: [{name: tag, value: namespace, create: true}]
        queues: [{name: root, submitacl: "*"}]
"""
    trace = csv(
        "a,ana,0,5,1,long jobs", "b,bo,0,5,1,", header="name,user,submit_s,runtime,cpus,queue"
    )
    lab.simulate(trace, config=config)

    assert [e.queue for e in lab.events("app_placed")] == ["root.long_jobs", "root.bo"]


def test_illegal_names_are_respelled_and_stay_apart(lab):
    users = [
        "Ana María",
        "Ana_Maria",
        "李",
        "王",
        "007",
        "a.b",
        "root",
        "x" * 70,
        "x" * 71,
        "host$",
    ]
    rows = [f"j{n},{user},0,5,1,R&D" for n, user in enumerate(users)]
    summary = lab.simulate(csv(*rows, header="name,user,submit_s,runtime,cpus,group"))

    assert summary["finished"] == len(lab.usage()) == len(users)
    renamed = summary["renamed"]
    assert renamed["group"] == {"R&D": "R_D"}
    assert (renamed["user"]["007"], renamed["user"]["Ana María"]) == ("user007", "Ana_Maria-2")
    assert not renamed["user"].keys() & {"Ana_Maria", "a.b", "root"}


def test_what_can_never_fit_is_counted_and_holds_up_nobody(lab):
    config = """
    partitions:
      - name: default
        placementrules: [{name: user}]
        queues:
          - name: root
            submitacl: "*"
            queues:
              - name: ana
              - {name: bo, resources: {max: {vcore: 2}}}
              - {name: cy, limits: [{users: [cy], maxresources: {vcore: 2}}]}
              - {name: di, limits: [{groups: [di], maxresources: {vcore: 2}}]}
    """
    trace = csv(
        *("huge,ana,0,5,9,,", "wide,ana,0,5,5,,no", "picky,ana,0,5,1,model=x,"),
        *("capped,bo,0,5,3,,", "limited,cy,0,5,6,,", "grouped,di,0,5,3,,", "stranger,ed,0,5,1,,"),
        "fine,ana,0,5,6,,",
        header="name,user,submit_s,runtime,cpus,node_selector,may_span_nodes",
    )
    summary = lab.simulate(trace, config=config, nodes=nodes(4, 4))

    assert summary["unschedulable_reasons"] == dict.fromkeys(
        [
            *("larger than the cluster", "larger than any node", "no node matches its selector"),
            *("above a queue's maximum", "above a user limit", "above a group limit"),
            "rejected by placement",
        ],
        1,
    )
    assert (summary["finished"], summary["unschedulable"], summary["wait_s"]["max"]) == (1, 7, 0)
    assert not lab.events("command_rejected")


def test_selectors_choose_the_node(lab):
    trace = csv("a,ana,0,5,1,model=T4|A10", header="name,user,submit_s,runtime,cpus,node_selector")
    lab.simulate(trace, nodes=csv("n1,8,V100", "n2,8,A10", header="name,cpu,model"))

    assert [e.node for e in lab.events("ask_allocated")] == ["n2"]


def test_ignored_columns_and_missing_types_get_a_warning(lab):
    trace = csv("a,ana,0,5,1,1,9", header="name,user,submit_s,runtime,cpus,gpus,prio_rity_x")
    result = run(*lab.arguments(trace, nodes=nodes(4)))

    assert "these columns are ignored: prio_rity_x" in result.stderr
    assert "jobs ask for gpu, which no node has" in result.stderr


def test_a_wide_job_is_a_hard_gang_whose_time_starts_at_its_last_swap(lab):
    summary = lab.simulate(swf((0, 100, 3, 1), (10, 50, 10, 2), processors=10), "--node-cores", 4)

    assert [e.resources["vcore"] for e in lab.events("node_added")] == [4000, 4000, 2000]
    assert [e.gang_style for e in lab.events("app_placed") if e.gang_total] == ["Hard"]
    assert lab.times("swap_completed") == [(100, "2/1"), (100, "2/2"), (100, "2/3")]
    assert lab.times("allocation_released")[1:] == [(150, "2/1"), (150, "2/2"), (150, "2/3")]
    assert (summary["gangs"], summary["wait_s"]["max"]) == (1, 90)
    assert lab.usage() == {"user1": 300, "user2": 500}


def test_a_gang_is_cut_by_whichever_type_is_short_and_adds_up_exactly(lab):
    trace = csv("a,ana,0,10,1,25", header="name,user,submit_s,runtime,cpus,memory")
    lab.simulate(trace, nodes=csv("n1,4,10", "n2,4,20", header="name,cpu,memory"))

    sizes = [e.resources for e in lab.events("swap_completed")]
    assert sizes == [{"memory": 20, "vcore": 800}, {"memory": 5, "vcore": 200}]


def test_a_small_member_does_not_take_the_only_node_for_a_large_one(lab):
    trace = csv("first,cy,0,100,1", "second,cy,0,100,2", "wide,ana,10,10,10")
    summary = lab.simulate(trace, nodes=nodes(8, 2))

    assert (summary["finished"], summary["resubmitted"], summary["wait_s"]["max"]) == (3, 0, 90)


def test_one_gang_gathers_at_a_time(lab):
    lab.simulate(swf((0, 100, 4, 1), (1, 10, 8, 2), (2, 10, 8, 3)), "--node-cores", 4)

    asked = {e.app: e.at // SECOND for e in lab.events("ask_added") if e.placeholder}
    assert asked == {"2": 1, "3": 100}


def test_a_gang_that_fails_is_resubmitted_with_twice_the_time(lab):
    summary = lab.simulate(swf((0, 20_000, 4, 1), (0, 10, 8, 2)), "--node-cores", 4)

    timeouts = [e.placeholder_timeout // SECOND for e in lab.events("app_placed") if e.gang_total]
    assert timeouts == [3600, 7200, 14400]
    assert (summary["finished"], summary["resubmitted"]) == (2, 2)
    assert summary["wait_s"]["max"] == 20_000


@pytest.mark.parametrize(
    ("options", "stop"), [((), 160), (("--grace", 0), 130), (("--grace", 5), 135)]
)
def test_a_victim_stops_after_the_grace_period_and_starts_again(lab, options, stop):
    trace = csv("low,cy,0,1000,8", "owed,ana,100,50,8")
    summary = lab.simulate(trace, *options, config=SHARED, nodes=nodes(8))

    assert lab.times("ask_allocated") == [(0, "low/1"), (stop, "owed/1"), (stop + 50, "low/1")]
    assert (summary["finished"], summary["preemptions"]) == (2, 1)
    assert summary["lost_work"] == {"vcore": 8000 * stop}


def test_a_victim_that_finishes_within_the_grace_period_loses_nothing(lab):
    summary = lab.simulate(
        csv("low,cy,0,140,8", "owed,ana,100,50,8"), config=SHARED, nodes=nodes(8)
    )

    assert (summary["preemptions"], summary["lost_work"]) == (1, {})


def test_a_gang_that_loses_one_member_starts_again_whole(lab):
    trace = csv("low,cy,0,1000,8", "owed,ana,100,50,4")
    summary = lab.simulate(trace, config=SHARED, nodes=nodes(4, 4))

    assert [at for at, _ in lab.times("swap_completed")] == [0, 0, 210, 210]
    assert (summary["preemptions"], summary["lost_work"]) == (1, {"vcore": 8000 * 160})


def test_two_gangs_that_preempt_each_other_both_finish(lab):
    summary = lab.simulate(
        csv("a,ana,0,1h,16", "b,bo,10,1h,16"), config=SHARED, nodes=nodes(4, 4, 4, 4)
    )

    assert summary["finished"] == 2
    assert 2 < summary["resubmitted"] < 20
    for start in ("1970-01-01T00:03", "1970-01-01T00:20", "1970-01-01T01:00"):
        assert not lab.whatif(SHARED, "--from", start)["differs"]


@pytest.mark.parametrize(
    "quota",
    [
        "resources: {max: {vcore: 12}}",
        "maxapplications: 1",
        "limits: [{users: [cy], maxresources: {vcore: 8}}]",
    ],
)
def test_a_gang_that_waits_for_its_quota_holds_up_no_other(lab, quota):
    config = f"{SHARED}          - {{name: cy, {quota}}}\n"
    trace = csv("first,cy,0,9000,8", "second,cy,10,50,8", "other,di,20,50,8")
    summary = lab.simulate(trace, config=config, nodes=nodes(*[4] * 6))

    assert sorted({at for at, _ in lab.times("swap_completed")}) == [0, 20, 9000]
    assert (summary["finished"], summary["resubmitted"]) == (3, 0)
    assert not lab.whatif(config, "--from", "1970-01-01T00:00:15")["differs"]


def test_a_job_that_is_preempted_without_end_is_given_up(lab, monkeypatch):
    monkeypatch.setattr("hoofprint.simulator.jobs.MAX_RESTARTS", 2)
    trace = csv("low,cy,0,1000,8", *(f"owed{n},ana,{200 * n},50,8" for n in (1, 2, 3)))
    summary = lab.simulate(trace, config=SHARED, nodes=nodes(8))

    assert summary["unschedulable_reasons"] == {"restarted too often": 1}


def test_a_busy_log_passes_the_audit_and_is_the_same_each_time(tmp_path_factory):
    labs = [Lab(tmp_path_factory.mktemp("run")) for _ in range(2)]
    for lab in labs:
        summary = lab.simulate(busy_trace(1), config=SHARED, nodes=nodes(4, 4, 8))

    assert summary["finished"] == 60
    assert summary["preemptions"] > 0
    assert labs[0].events() == labs[1].events()
    assert not lab.events("command_rejected")
    output("audit", "--redecide", "--db", lab.db)


def test_a_log_with_events_is_refused(lab):
    lab.simulate(swf((0, 5, 1, 1)))
    before = lab.events()

    result = run(*lab.arguments(swf((9, 5, 1, 1))))

    assert result.exit_code == 2
    assert "already holds 13 events" in result.stderr
    assert lab.events() == before


@pytest.mark.parametrize(
    ("trace", "options", "files", "message"),
    [
        (swf((0, 5, 1, 1)) + "2 3 x\n", (), {}, "expected 18 fields"),
        (
            swf((0, 5, 1, 1)),
            (),
            {"config": "partitions: [{queues: [{name: 'a b'}]}]"},
            "config:1: error",
        ),
        (swf((0, 5, 1, 1)), (), {"nodes": "name,cpu\n"}, "the list has no nodes"),
        (swf((0, 5, 1, 1)), ("--node-cores", 2), {"nodes": nodes(4)}, "not both"),
        (swf((0, 5, 1, 1), processors=10**6), ("--node-cores", 2), {}, "limit of 100,000"),
        (csv("0,5,1", header="submit_s,runtime,gpus"), ("--node-cores", 2), {}, "ask for cores"),
    ],
)
def test_bad_input_writes_nothing(lab, trace, options, files, message):
    result = run(*lab.arguments(trace, *options, **files))

    assert result.exit_code == 2
    assert message in result.stderr
    assert not lab.db.exists()


def test_the_json_decodes_to_what_the_function_returns(lab):
    trace = csv("a,ana,0,1.5,8", "b,bo,0.25,10,8", "c,bo,1,0,1")
    printed = output(*lab.arguments(trace), "--json")

    simulated = simulate_trace(lab.folder / "trace", str(lab.folder / "other.db"))

    assert msgspec.json.decode(printed, type=Summary) == simulated.summary


def test_a_held_job_arrives_when_it_is_eligible_and_does_not_wait(lab):
    header = "name,submit_s,eligible_s,runtime,cpus"
    trace = csv("held,0,500,100,8", "first,1,1,100,8", header=header)

    assert lab.simulate(trace, nodes=nodes(8))["wait_s"]["max"] == 0
    assert lab.times("ask_allocated") == [(1, "first/1"), (500, "held/1")]


def test_the_warnings_of_a_reader_are_shown(lab):
    result = run(*lab.arguments(csv("a,0,10,1", "b,20,10,1", header="name,start,end,cpus")))

    assert "Warning: line 3: the job ends before it starts" in result.stderr


def test_an_ask_carries_its_time_limit_and_a_restart_names_what_it_retries(lab):
    header = "name,user,submit_s,runtime,cpus,timelimit"
    trace = csv("low,cy,0,1000,8,2h", "owed,ana,100,10,8,", header=header)
    lab.simulate(trace, config=SHARED, nodes=nodes(8))

    details = [(event.key, event.details) for event in lab.events("ask_added")]

    assert [(key, d and (d.expected, d.retry_of)) for key, d in details] == [
        ("low/1", (7200 * 10**6, None)),
        ("owed/1", None),
        ("low/1", (7200 * 10**6, "low/1")),
    ]
