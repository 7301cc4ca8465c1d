import pytest

from hoofprint.server.yunikorn.spelling import go_duration, percentages
from tests.server.yunikorn.history import COMMANDS, PARTITION, START, Site, at, ns

NO_PRIORITY = -(2**31)
P2 = {
    "allocationKey": "p2",
    "applicationId": "gang",
    "nodeId": "n1",
    "resource": {"vcore": 3000},
    "priority": "0",
    "requestTime": ns(10),
    "allocationTime": ns(10),
    "placeholder": True,
    "taskGroupName": "workers",
    "preempted": True,
}
W1 = {
    "allocationKey": "w1",
    "applicationId": "gang",
    "nodeId": "n1",
    "resource": {"vcore": 3000},
    "priority": "2",
    "requestTime": ns(20),
    "allocationTime": ns(25),
    "allocationDelay": 5 * 10**9,
    "placeholderUsed": True,
    "taskGroupName": "workers",
    "originator": True,
}
QUEUE = {
    "partition": "default",
    "status": "Active",
    "isLeaf": True,
    "isManaged": True,
    "parent": "root",
    "currentPriority": NO_PRIORITY,
    "sortingPolicy": "fifo",
    "prioritySorting": True,
    "isPriorityFence": False,
    "preemptionEnabled": True,
    "isPreemptionFence": False,
    "preemptionDelay": "30s",
    "quotaPreemptionDelay": "0s",
}


def states(*entries):
    return [{"time": ns(second), "applicationState": state} for second, state in entries]


def test_clusters(site):
    [cluster] = site.get("/ws/v1/clusters")
    assert cluster.pop("rmBuildInformation")[0].keys() == {"rmId", "buildVersion"}
    assert cluster == {"clusterName": "hoofprint", "partition": "default", "startTime": ns(0)}


def test_partitions(site):
    assert site.get("/ws/v1/partitions") == [
        {
            "clusterId": "hoofprint",
            "name": "default",
            "state": "Active",
            "lastStateTransitionTime": ns(0),
            "capacity": {
                "capacity": {"gpu": 1, "vcore": 10000},
                "usedCapacity": {"vcore": 6000},
                "utilization": {"vcore": 60},
            },
            "nodeSortingPolicy": {"type": "binpacking", "resourceWeights": {"vcore": 1.5}},
            "preemptionEnabled": True,
            "quotaPreemptionEnabled": False,
            "applications": {
                "Accepted": 1,
                "Completed": 1,
                "Rejected": 1,
                "Running": 1,
                "total": 4,
            },
            "totalNodes": 2,
            "totalContainers": 2,
        }
    ]


def test_queues(site):
    batch = QUEUE | {
        "queuename": "root.batch",
        "maxResource": {"vcore": 8000},
        "allocatedResource": {"vcore": 6000},
        "preemptingResource": {"vcore": 3000},
        "headroom": {"gpu": 1, "vcore": 2000},
        "absUsedCapacity": {"vcore": 75},
        "maxRunningApps": 5,
        "runningApps": 1,
    }
    parent = QUEUE | {"isLeaf": False, "sortingPolicy": "fair"}
    free = {"headroom": {"gpu": 1, "vcore": 4000}}
    teams = parent | free | {"queuename": "root.teams", "template": {"maxApplications": 2}}
    waiting = free | {
        "pendingResource": {"vcore": 4000},
        "currentPriority": 15,
        "allocatingAcceptedApps": ["shop"],
    }
    web = {
        **QUEUE,
        **waiting,
        "queuename": "root.web",
        "guaranteedResource": {"vcore": 4000},
        "properties": {"priority.offset": "10", "preemption.delay": "90s"},
        "priorityOffset": 10,
        "preemptionDelay": "1m30s",
    }
    root = {
        **parent,
        **waiting,
        "queuename": "root",
        "maxResource": {"gpu": 1, "vcore": 10000},
        "allocatedResource": {"vcore": 6000},
        "preemptingResource": {"vcore": 3000},
        "absUsedCapacity": {"vcore": 60},
        "runningApps": 1,
        "childNames": ["root.batch", "root.teams", "root.web"],
    }
    del root["parent"]
    tree = root | {"children": [batch, teams, web]}
    assert site.get(f"{PARTITION}/queues") == tree
    assert site.get(f"{PARTITION}/queue/root?subtree") == tree
    assert site.get(f"{PARTITION}/queue/root") == root
    assert site.get(f"{PARTITION}/queue/Root.Web") == web
    assert site.get(f"{PARTITION}/queue/root.teams.red", at=28)["isManaged"] is False


def test_nodes(site):
    n1 = {
        "nodeID": "n1",
        "hostName": "one",
        "attributes": {"si/hostname": "one"},
        "schedulable": True,
        "capacity": {"vcore": 8000},
        "allocated": {"vcore": 6000},
        "occupied": {"vcore": 1000},
        "available": {"vcore": 1000},
        "utilized": {"vcore": 75},
        "allocations": [P2, W1],
        "foreignAllocations": [
            {
                "allocationKey": "agent",
                "allocationTime": ns(5),
                "resource": {"vcore": 1000},
                "priority": "0",
                "nodeId": "n1",
                "preemptable": True,
            }
        ],
        "isReserved": True,
        "reservations": ["front"],
    }
    size = {"gpu": 1, "vcore": 2000}
    n2 = {
        "nodeID": "n2",
        "schedulable": False,
        "isReserved": False,
        "capacity": size,
        "available": size,
    }
    assert site.get(f"{PARTITION}/nodes") == [n1, n2]
    assert site.get(f"{PARTITION}/node/n1") == n1


def test_node_utilizations(site):
    def buckets(filled):
        return [
            {"bucketName": f"{low}-{low + 10}%"}
            | ({"numOfNodes": 1, "nodeNames": [filled[low]]} if low in filled else {})
            for low in range(0, 100, 10)
        ]

    utilizations = [
        {"type": "gpu", "utilization": buckets({0: "n2"})},
        {"type": "vcore", "utilization": buckets({0: "n2", 70: "n1"})},
    ]
    assert site.get("/ws/v1/scheduler/node-utilizations") == [
        {"clusterId": "hoofprint", "partition": "default", "utilizations": utilizations}
    ]


def test_active_applications(site):
    gang = {
        "applicationID": "gang",
        "partition": "default",
        "queueName": "root.batch",
        "applicationState": "Running",
        "user": "ana",
        "groups": ["ml"],
        "submissionTime": ns(10),
        "startTime": (START + 10) * 1000,
        "stateLog": states((10, "Accepted"), (10, "Running")),
        "usedResource": {"vcore": 3000},
        "maxUsedResource": {"vcore": 6000},
        "allocations": [P2, W1],
        "placeholderData": [
            {"taskGroupName": "workers", "count": 2, "minResource": {"vcore": 3000}, "replaced": 1}
        ],
        "maxRequestPriority": NO_PRIORITY,
        "resourceHistory": {},
    }
    shop = {
        "applicationID": "shop",
        "partition": "default",
        "queueName": "root.web",
        "applicationState": "Accepted",
        "user": "cy",
        "groups": ["cy"],
        "submissionTime": ns(110),
        "stateLog": states((110, "Accepted")),
        "pendingResource": {"vcore": 4000},
        "requests": [
            {
                "allocationKey": "front",
                "applicationId": "shop",
                "requestTime": ns(110),
                "resource": {"vcore": 4000},
                "priority": "5",
                "triggeredPreemption": True,
            }
        ],
        "hasReserved": True,
        "reservations": ["front"],
        "maxRequestPriority": 5,
        "resourceHistory": {},
    }
    assert site.get(f"{PARTITION}/applications/Active") == [gang, shop]
    assert site.get(f"{PARTITION}/applications/active", status="Accepted") == [shop]
    assert site.get(f"{PARTITION}/application/gang") == gang
    assert site.get(f"{PARTITION}/queue/root.batch/application/gang") == gang
    assert site.get(f"{PARTITION}/queue/root.batch/applications") == [gang]
    assert site.get(f"{PARTITION}/queue/root.batch/applications/active") == [gang]
    assert site.get(f"{PARTITION}/queue/root.batch/applications/active", status="new") == []
    assert site.get(f"{PARTITION}/queue/root/applications") == []


def test_ended_applications(site):
    [short] = site.get(f"{PARTITION}/applications/completed")
    assert (short["queueName"], short["finishedTime"]) == ("root.teams.red", ns(100))
    assert short["stateLog"] == states(
        (30, "Accepted"), (30, "Running"), (70, "Completing"), (100, "Completed")
    )
    [lost] = site.get(f"{PARTITION}/applications/rejected")
    assert (lost["finishedTime"], lost["stateLog"]) == (ns(30), states((30, "Rejected")))
    assert lost["rejectedMessage"].startswith("no queue takes it")


def test_a_reused_name_starts_a_new_life():
    site = Site([*COMMANDS, at(300, "add_app", app="short", user="bo", queue="root.web")])
    short = site.get(f"{PARTITION}/application/short")
    assert short["stateLog"] == states((300, "New"))
    assert not short.keys() & {"startTime", "finishedTime"}


def test_a_placeholder_that_goes_unreplaced_counts_as_timed_out():
    [group] = Site([*COMMANDS, at(210, "confirm")]).get(f"{PARTITION}/application/gang")[
        "placeholderData"
    ]
    assert (group["count"], group["replaced"], group["timedout"]) == (2, 1, 1)


def test_usage(site):
    def tree(**limit):
        held = {"resourceUsage": {"vcore": 6000}, "runningApplications": ["gang"]}
        batch = {"queuePath": "root.batch", **held, **limit}
        return {"queuePath": "root", **held, "children": [batch]}

    ana = {
        "userName": "ana",
        "groups": {"gang": "ml"},
        "queues": tree(maxResources={"vcore": 7000}),
    }
    ml = {"groupName": "ml", "applications": ["gang"], "queues": tree(maxApplications=3)}
    assert site.get(f"{PARTITION}/usage/users") == [ana]
    assert site.get(f"{PARTITION}/usage/user/ana") == ana
    assert site.get(f"{PARTITION}/usage/groups") == [ml]
    assert site.get(f"{PARTITION}/usage/group/ml") == ml


def test_placement_rules(site):
    fixed = {"queue": "root.teams", "create": "false", "qualified": "true"}
    assert site.get(f"{PARTITION}/placementrules") == [
        {
            "name": "tag",
            "parameters": {"tagName": "team", "create": "true"},
            "filter": {"type": "deny", "userList": ["eve", "mal"], "groupExp": "guest.*"},
            "parentRule": {"name": "fixed", "parameters": fixed},
        },
        {"name": "provided", "parameters": {"create": "false"}},
        {"name": "recovery", "parameters": {"queue": "root.@recovery@"}},
    ]


@pytest.mark.parametrize(
    ("microseconds", "text"),
    [
        (0, "0s"),
        (15, "15\N{MICRO SIGN}s"),
        (999_999, "999.999ms"),
        (10_000_000, "10s"),
        (60_000_000, "1m0s"),
        (90_000_500_000, "25h0m0.5s"),
    ],
)
def test_durations(microseconds, text):
    assert go_duration(microseconds) == text


def test_percentages():
    used = {"exact": 29, "over": 3, "forbidden": 1, "unbounded": 1}
    bound = {"exact": 100, "over": 2, "forbidden": 0, "unused": 1}
    assert percentages(used, bound) == {"exact": 29, "over": 150, "forbidden": 100}
