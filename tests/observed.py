"""A small history of what another scheduler did, with everything that such a log can hold."""

CONFIG = """
partitions:
  - preemption: {quotapreemptionenabled: true}
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: lab
            resources: {max: {vcore: 2}}
            properties: {quota.preemption.delay: 1s}
"""


def ask(at, app, cores, **more):
    return {
        "at": at,
        "op": "ask",
        "app": app,
        "key": f"{app}-1",
        "resources": {"vcore": cores},
        **more,
    }


COMMANDS = [
    {"at": 0, "op": "mode", "mode": "observe", "source": "kubernetes", "cluster": "c1"},
    {"at": 0, "op": "configure", "config": CONFIG},
    {"at": 0, "op": "add_node", "node": "n1", "resources": {"vcore": 4}},
    {"at": 10, "op": "add_app", "app": "etl", "user": "ana", "queue": "root.lab"},
    ask(10, "etl", 4, name="lab/etl", expected_s=600, held_s=5),
    ask(70, "etl", 4, node="n1"),
    {"at": 100, "op": "add_app", "app": "web", "user": "bo", "queue": "root.unknown"},
    ask(100, "web", 2, name="shop/web"),
    {"at": 101, "op": "amend", "key": "web-1", "message": "0/1 nodes: Insufficient cpu."},
    {"at": 130, "op": "stopping", "key": "etl-1", "cause": "preempted", "preemptor": "web-1"},
    {"at": 160, "op": "release", "app": "etl", "key": "etl-1", "result": "preempted"},
    ask(161, "web", 2, node="n1"),
    {"at": 200, "op": "gap", "until": 300, "reason": "the recorder was down"},
    {"at": 250, "op": "release", "app": "web", "key": "web-1", "result": "succeeded"},
    {"at": 400, "op": "tick"},
]
