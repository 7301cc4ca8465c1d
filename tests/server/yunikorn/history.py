"""A small history, and YuniKorn's routes over any log."""

import asyncio

import httpx

from hoofprint.domain.commands import parse_command
from hoofprint.engine.engine import Engine
from hoofprint.eventstore import memory_store
from hoofprint.server.app import reading_app

START = 1_000_000_020  # a whole minute: 2001-09-09T01:47:00Z
PARTITION = "/ws/v1/partition/default"
CONFIG = """
partitions:
  - name: default
    nodesortpolicy: {type: binpacking, resourceweights: {vcore: 1.5}}
    placementrules:
      - name: tag
        value: Team
        create: yes
        parent: {name: fixed, value: root.teams}
        filter: {type: deny, users: [eve, mal], groups: ["guest.*"]}
      - name: provided
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: batch
            maxapplications: 5
            resources: {max: {vcore: 8}}
            limits:
              - {users: [ana], maxresources: {vcore: 7}}
              - {groups: [ml], maxapplications: 3}
          - name: teams
            parent: true
            childtemplate: {maxapplications: 2}
          - name: web
            resources: {guaranteed: {vcore: 4}}
            properties: {priority.offset: 10, preemption.delay: 90s}
"""


def at(second, op, **fields):
    return {"at": START + second, "op": op, **fields}


def ask(second, app, key, vcore, **fields):
    return at(second, "ask", app=app, key=key, resources={"vcore": vcore}, **fields)


def ns(second):
    return (START + second) * 10**9


_WORKER = {"task_group": "workers"}
COMMANDS = [
    at(0, "configure", config=CONFIG),
    at(0, "add_node", node="n1", resources={"vcore": 8}, attributes={"si/hostname": "one"}),
    at(0, "add_node", node="n2", resources={"vcore": 2, "gpu": 1}, schedulable=False),
    at(5, "foreign", key="agent", node="n1", resources={"vcore": 1}),
    at(10, "add_app", app="gang", user="ana", groups=["ml"], queue="root.batch")
    | {"gang": {"resources": {"vcore": 6}}},
    ask(10, "gang", "p1", 3, placeholder=True, **_WORKER),
    ask(10, "gang", "p2", 3, placeholder=True, **_WORKER),
    ask(20, "gang", "w1", 3, priority=2, originator=True, **_WORKER),
    at(25, "confirm"),
    at(30, "add_app", app="lost", user="bo", queue="root.nowhere"),
    at(30, "add_app", app="short", user="bo", tags={"team": "red"}),
    ask(30, "short", "s1", 1),
    at(70, "release", app="short", key="s1"),
    at(110, "add_app", app="shop", user="cy", queue="root.web"),
    ask(110, "shop", "front", 4, priority=5),
    at(200, "tick"),  # `front` has waited out its delay, and preempts `p2`
]


class Site:
    """The routes, as a server that has just started on this log would serve them."""

    def __init__(self, commands=(), store=None):
        self.store = store or memory_store()
        self.engine = Engine(self.store, "test")
        self.apply(*commands)
        self.app = reading_app(self.store)

    def apply(self, *commands):
        self.engine.apply([parse_command(command) for command in commands])

    def request(self, path, method="GET", **options):
        async def send():
            transport = httpx.ASGITransport(self.app)
            async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
                return await http.request(method, path, **options)

        return asyncio.run(send())

    def get(self, path, **parameters):
        response = self.request(path, params=parameters or None)
        assert response.status_code == 200, response.text
        return response.json()
