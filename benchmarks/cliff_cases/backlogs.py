"""Asks that differ in their size or their owner."""

from benchmarks.cliff_cases.commands import app, ask, configure, node, nodes, removals


def cordoned_gang(scale, hard):
    members = 400 * scale
    yield from (configure(), node(0, members))
    yield app("j", gang={"resources": {"vcore": members}})
    yield from (ask("j", f"p{n}", 1, task_group="w", placeholder=True) for n in range(members))
    yield {"at": 2, "op": "update_node", "node": "n0", "schedulable": not hard}
    yield node(1, members, at=2)
    yield from (ask("j", f"w{n}", 1, at=3, task_group="w") for n in range(members))


def many_sizes(scale, hard):
    yield from (configure(), *nodes(20, 16))
    for n in range(1000 * scale):
        yield from (app(f"j{n}"), ask(f"j{n}", f"k{n}", 3, n * hard))
    yield from removals(500 * scale)


def many_queues(scale, hard):
    yield from (configure() | {"config": ""}, *nodes(20, 16))
    for n in range(6000 * scale):
        yield app(f"j{n}", None, tags={"namespace": f"q{n * hard}"})
        yield ask(f"j{n}", f"k{n}", 3)
    yield from removals(3000 * scale)


def packed_sizes(scale, hard):
    yield from (configure(nodesortpolicy={"type": "binpacking"}), *nodes(2000 * scale, 8), app("j"))
    yield from (ask("j", f"k{n}", 3, n % 300 * hard) for n in range(4000 * scale))


def many_priorities(scale, hard):
    yield from (configure(), *nodes(20, 16))
    for n in range(2000 * scale):
        yield from (app(f"j{n}"), ask(f"j{n}", f"k{n}", 3, priority=-n * hard))
    yield from removals(1000 * scale)


def many_users(scale, hard):
    limit = {"limit": "each", "users": ["*"], "maxresources": {"vcore": 400}}
    yield from (configure(root={"limits": [limit]}), *nodes(20, 16))
    for n in range(2000 * scale):
        yield from (app(f"j{n}", user=f"u{n * hard}"), ask(f"j{n}", f"k{n}", 3))
    yield from removals(1000 * scale)


def many_groups(scale, hard):
    groups = [f"g{n}" for n in range(2000 * scale)]
    limit = {"limit": "each", "groups": groups, "maxresources": {"vcore": 400}}
    yield from (configure(root={"limits": [limit]}), *nodes(20, 16))
    for n in range(2000 * scale):
        yield from (app(f"j{n}", groups=[groups[n * hard]]), ask(f"j{n}", f"k{n}", 3))
    yield from removals(1000 * scale)


def many_resource_types(scale, hard):
    """Each node has one of a hundred kinds of device."""
    yield configure()
    for n in range(1000 * scale):
        yield node(n, 8, resources={"vcore": 8, f"device{n % 100 * hard}": 4})
    yield app("j")
    for n in range(3000 * scale):
        yield ask("j", f"k{n}", 1, resources={"vcore": 1, f"device{n // 30 % 100 * hard}": 1})


def many_reservations(scale, hard):
    """Every node is reserved, and they come free one after another."""
    count = 500 * scale
    yield from (configure(), *nodes(count, 16))
    for n in range(count):
        yield from (app(f"j{n}"), ask(f"j{n}", f"k{n}", 9))
    yield app("large")
    yield from (ask("large", f"large{n}", 12, n * hard, at=2) for n in range(count))
    yield from removals(count, start=10)


CASES = (
    cordoned_gang,
    many_sizes,
    many_queues,
    packed_sizes,
    many_priorities,
    many_users,
    many_groups,
    many_resource_types,
    many_reservations,
)
