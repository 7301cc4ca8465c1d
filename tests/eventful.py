"""A small log in which a little of everything happens."""

import json

from tests.running import apply


def config(*queues, **partition):
    root = {"name": "root", "submitacl": "*", "queues": queues}
    spare = {
        "name": "gpu",
        "queues": [{"name": "root", "submitacl": "*", "queues": [{"name": "g"}]}],
    }
    return json.dumps({"partitions": [{"queues": [root], **partition}, spare]}, indent=1)


def app(at, name, user, queue, **more):
    return {"at": at, "op": "add_app", "app": name, "user": user, "queue": queue, **more}


def ask(at, name, key, cores, **more):
    return {"at": at, "op": "ask", "app": name, "key": key, "resources": {"vcore": cores}, **more}


def node(at, name, cores, **more):
    return {"at": at, "op": "add_node", "node": name, "resources": {"vcore": cores}, **more}


TEAM = {
    "name": "team",
    "queues": [{"name": "batch", "limits": [{"users": ["ana"], "maxresources": {"vcore": 6}}]}],
}
WEB = {"name": "team-web", "resources": {"guaranteed": {"vcore": 2}}}
BIGGER_WEB = {"name": "team-web", "resources": {"guaranteed": {"vcore": 3}}}

COMMANDS = [
    {"at": 0, "op": "configure", "config": config(TEAM, WEB), "actor": "olga"},
    node(0, "n1", 4),
    node(0, "n1", 8, partition="gpu"),
    app(10, "etl", "ana", "root.team.batch"),
    ask(10, "etl", "etl-1", 2),
    ask(10, "etl", "etl-2", 2),
    app(20, "shop", "bo", "root.team-web"),
    ask(20, "shop", "shop-1", 2),  # preempts etl-2 at 50
    {"at": 60, "op": "confirm"},
    {"at": 70, "op": "configure", "config": "partitions: 3", "actor": "mal"},
    {"at": 80, "op": "configure", "config": config(BIGGER_WEB), "actor": "sam"},
    {"at": 90, "op": "remove_node", "node": "n1", "actor": "kim"},
    ask(95, "ghost", "ghost-1", 1),
    node(200, "n1", 2),
    app(210, "etl", "etl", "root.team-web"),
    ask(210, "etl", "etl-1", 1),
]


def write(folder):
    db = folder / "eventful.db"
    apply(db, *COMMANDS)
    return db
