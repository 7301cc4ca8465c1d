"""A short history with every kind of fact, and every command that changes one."""

CONFIG = """
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: batch}
          - {name: web, resources: {guaranteed: {vcore: 4}}}
"""
WEB = [{"key": "role", "values": ["web"]}]
SERVER = {
    "namespace": "shop",
    "labels": {"role": "web"},
    "ports": [{"port": 443, "address": "10.0.0.1"}],
    "volumes": [{"name": "pages", "driver": "disk", "node_terms": [{"never": ["n3"]}]}],
    "anti_affinity": [{"topology": "zone", "selector": WEB, "namespace_selector": []}],
    "affinity": [{"topology": "zone", "selector": WEB}],
    "spread": [{"topology": "zone", "selector": WEB, "max_skew": 2}],
    "node_terms": [{"attributes": [{"key": "zone", "operator": "Exists"}]}],
    "tolerations": [{"key": "gpu"}],
}


def _node(name, **facts):
    node = {"node": name, "resources": {"vcore": 2}, "attributes": {"zone": name}}
    return {"at": 0, "op": "add_node", **node, "facts": facts}


def _ask(at, app, key, cores, **facts):
    ask = {"app": app, "key": key, "resources": {"vcore": cores}, "facts": facts}
    return {"at": at, "op": "ask", **ask}


COMMANDS = [
    {"at": 0, "op": "configure", "config": CONFIG},
    _node("n1", attach_limits={"disk": 1}),
    _node("n2", taints=[{"key": "down", "effect": "NoExecute"}]),
    {"at": 0, "op": "namespace", "namespace": "shop", "labels": {"team": "a"}},
    {"at": 0, "op": "foreign", "key": "f", "node": "n2", "resources": {}, "name": "x", "facts": {}},
    {"at": 0, "op": "add_app", "app": "batch", "user": "ana", "queue": "root.batch"},
    {"at": 0, "op": "add_app", "app": "web", "user": "bo", "queue": "root.web"},
    _ask(1, "batch", "b1", 1, ports=[{"port": 443}]),
    _ask(1, "batch", "b2", 2, parked="its claim is unbound"),
    {"at": 2, "op": "unbind", "key": "b1", "reason": "refused"},
    {"at": 4, "op": "amend", "key": "b2", "facts": {}},
    {"at": 5, "op": "amend", "key": "b2", "facts": {"parked": "its claim is gone"}},
    {"at": 5, "op": "amend", "key": "f", "facts": {"labels": {"role": "db"}}},
    _ask(10, "web", "w1", 1, **SERVER),
    {"at": 42, "op": "spare", "key": "b1", "duration": 20, "reason": "a disruption budget"},
    {"at": 100, "op": "confirm"},
    {"at": 101, "op": "update_node", "node": "n2", "attributes": {}, "facts": {}},
    {"at": 700, "op": "tick"},
]
