"""Commands in few words."""

import json


def configure(*queues, root=None, **partition):
    tree = {"name": "root", "submitacl": "*", "queues": queues or [queue("a")], **(root or {})}
    config = json.dumps({"partitions": [{"queues": [tree], **partition}]})
    return {"at": 0, "op": "configure", "config": config}


def queue(name, *children, **cores):
    resources = {bound: {"vcore": amount} for bound, amount in cores.items() if amount}
    return {"name": name, "resources": resources, "queues": children}


def node(number, cores, at=0, **more):
    return {
        "at": at,
        "op": "add_node",
        "node": f"n{number}",
        "resources": {"vcore": cores, "memory": "64Gi"},
        "attributes": {"host": f"n{number}", "zone": f"z{number % 3}", "rack": f"r{number // 40}"},
        **more,
    }


def nodes(count, cores):
    return (node(number, cores) for number in range(count))


def app(name, queue="root.a", **more):
    return {"at": 1, "op": "add_app", "app": name, "user": "u", "queue": queue, **more}


def ask(app, key, cores, size=None, at=1, **more):
    amount = {"vcore": cores} | ({} if size is None else {"memory": f"{1000 + size}Mi"})
    return {"at": at, "op": "ask", "app": app, "key": key, "resources": amount, **more}


def removals(count, start=2):
    return ({"at": start + n, "op": "remove_app", "app": f"j{n}"} for n in range(count))


def tick(at):
    return {"at": at, "op": "tick"}
