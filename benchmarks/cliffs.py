"""Each case against a plain one of the same size, in CPU seconds of a whole `hoofprint apply`.

python -m benchmarks.cliffs [--scale N] [CASE...]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.against_release import cost
from benchmarks.measuring import write_commands

ONE_QUEUE = "queues: [{name: a, submitacl: u}]"


def configure(partition):
    return {"at": 0, "op": "configure", "config": partition and f"partitions: [{{{partition}}}]"}


def nodes(count, cores, at=0, prefix="n"):
    for name in (f"{prefix}{number}" for number in range(count)):
        size = {"vcore": cores, "memory": "64Gi"}
        yield {
            "at": at,
            "op": "add_node",
            "node": name,
            "resources": size,
            "attributes": {"host": name},
        }


def app(name, queue="root.a", **more):
    return {"at": 1, "op": "add_app", "app": name, "user": "u", "queue": queue, **more}


def ask(app, key, cores, size=None, at=1, **more):
    amount = {"vcore": cores} | ({} if size is None else {"memory": f"{1000 + size}Mi"})
    return {"at": at, "op": "ask", "app": app, "key": key, "resources": amount, **more}


def removals(count):
    return ({"at": 2 + n, "op": "remove_app", "app": f"j{n}"} for n in range(count))


def futile_preemption(scale, hard):
    b = "{name: b, resources: {guaranteed: {vcore: 400}}}"
    yield configure(f"queues: [{{name: root, submitacl: u, queues: [{{name: a}}, {b}]}}]")
    yield from nodes(1000 * scale, 8)
    yield from (app("a"), app("b", "root.b"))
    yield from (ask("a", f"high{n}", 1, priority=10) for n in range(1000 * scale))
    yield from (ask("a", f"low{n}", 1) for n in range(7000 * scale))
    yield from (ask("b", f"b{n}", 8, n * hard, at=2) for n in range(200 * scale))
    yield {"at": 33, "op": "tick"}


def cordoned_gang(scale, hard):
    members = 400 * scale
    yield configure(ONE_QUEUE)
    yield from nodes(1, members)
    yield app("j", gang={"resources": {"vcore": members}})
    yield from (ask("j", f"p{n}", 1, task_group="w", placeholder=True) for n in range(members))
    yield {"at": 2, "op": "update_node", "node": "n0", "schedulable": not hard}
    yield from nodes(1, members, at=2, prefix="new")
    yield from (ask("j", f"w{n}", 1, at=3, task_group="w") for n in range(members))


def many_sizes(scale, hard):
    yield configure(ONE_QUEUE)
    yield from nodes(20, 16)
    for n in range(1000 * scale):
        yield from (app(f"j{n}"), ask(f"j{n}", f"k{n}", 3, n * hard))
    yield from removals(500 * scale)


def many_queues(scale, hard):
    yield configure("")
    yield from nodes(20, 16)
    for n in range(6000 * scale):
        yield from (
            app(f"j{n}", None, tags={"namespace": f"q{n * hard}"}),
            ask(f"j{n}", f"k{n}", 3),
        )
    yield from removals(3000 * scale)


def many_selectors(scale, hard):
    yield configure(ONE_QUEUE)
    yield from nodes(3000 * scale, 8)
    yield app("j")
    for n in reversed(range(3000 * scale)):
        where = {"node_selector": {"host": f"n{n}"}} if hard else {"required_node": f"n{n}"}
        yield ask("j", f"k{n}", 1, **where)


def packed_sizes(scale, hard):
    yield configure(f"nodesortpolicy: {{type: binpacking}}, {ONE_QUEUE}")
    yield from nodes(2000 * scale, 8)
    yield app("j")
    yield from (ask("j", f"k{n}", 3, n % 300 * hard) for n in range(4000 * scale))


CASES = futile_preemption, cordoned_gang, many_sizes, many_queues, many_selectors, packed_sizes


def seconds(commands):
    with TemporaryDirectory() as folder:
        file = write_commands(Path(folder, "commands.jsonl"), commands)
        return cost(Path(__file__).parents[1], "apply", file, "--db", Path(folder, "log.db"))[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--scale", type=int, default=1)
    given = parser.parse_args()
    for case in CASES:
        if case.__name__ in given.cases or not given.cases:
            plain, hard = (seconds(case(given.scale, hard)) for hard in (False, True))
            print(
                f"{case.__name__}: {hard:.2f} s against {plain:.2f} s, {hard / plain:.1f}x",
                flush=True,
            )
