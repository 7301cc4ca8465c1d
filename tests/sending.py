"""Commands in few words. Every amount is in cores."""

OPEN_QUEUES = """
partitions:
  - name: default
    preemption: {quotapreemptionenabled: true}
    queues:
      - name: root
        submitacl: "*"
        properties: {quota.preemption.delay: 60s}
        queues:
          - {name: a, resources: {max: {vcore: %d}}}
          - {name: promised, resources: {guaranteed: {vcore: 4}}}
"""


def configure(max_of_a=100):
    return {"op": "configure", "config": OPEN_QUEUES % max_of_a}


def node(name, cores):
    return {"op": "add_node", "node": name, "resources": {"vcore": cores}}


def app(name, queue="root.a", **fields):
    return {"op": "add_app", "app": name, "user": "ana", "queue": queue, **fields}


def ask(app, key, cores, **fields):
    return {"op": "ask", "app": app, "key": key, "resources": {"vcore": cores}, **fields}


def release(app, key=None, **fields):
    return {"op": "release", "app": app, "key": key, **fields}


def at(seconds, *commands):
    """These commands at one time, or a tick without any."""
    return [{"at": seconds, **command} for command in commands or [{"op": "tick"}]]
