"""Guarantees, and the preemptions that they lead to."""

from random import Random

from benchmarks.cliff_cases.commands import app, ask, configure, nodes, queue, removals, tick
from benchmarks.cliff_cases.filters import pod, term


def futile_round(scale, preemptor, leaves=("b",)):
    """Each node has an allocation that no preemptor can take, and each wants a whole node."""
    yield configure(queue("a"), *(queue(name, guaranteed=400) for name in leaves))
    yield from (*nodes(1000 * scale, 8), app("a"), *(app(name, f"root.{name}") for name in leaves))
    yield from (ask("a", f"high{n}", 1, priority=10**6) for n in range(1000 * scale))
    yield from (ask("a", f"low{n}", 1) for n in range(7000 * scale))
    yield from (preemptor(n) | {"at": 2} for n in range(200 * scale))
    yield tick(33)


def futile_preemption(scale, hard):
    return futile_round(scale, lambda n: ask("b", f"b{n}", 8, n * hard))


def futile_priorities(scale, hard):
    return futile_round(scale, lambda n: ask("b", f"b{n}", 8, priority=n * hard))


def futile_queues(scale, hard):
    leaves = [f"b{n}" for n in range(200 * scale if hard else 1)]
    return futile_round(scale, lambda n: ask(leaves[n * hard], f"b{n}", 8), leaves)


def futile_surpluses(scale, hard):
    """Each node belongs to a queue that can spare half of it, and 200 queues want a whole one."""
    count = 200 * scale
    giving = [queue(f"a{n}", guaranteed=36) for n in range(count)]
    asking = [queue(f"b{n}", guaranteed=400) for n in range(200)]
    yield from (configure(*giving, *asking), *nodes(5 * count, 8))
    yield from (app(each["name"], f"root.{each['name']}") for each in giving + asking)
    yield from (ask(f"a{n // 40}", f"a{n}", 1, node=f"n{n // 8}") for n in range(40 * count))
    yield from (ask(f"b{n * hard}", f"b{n}", 8, at=2) for n in range(200))
    yield tick(33)


def takeover(scale, preemptor, queues=None, leaves=("root.a", "root.b"), cores=4):
    """One queue fills the cluster, and then each ask of another needs two victims."""
    yield configure(*queues or (queue("a"), queue("b", guaranteed=2000 * scale)))
    yield from (*nodes(500 * scale, cores), *map(app, "ab", leaves))
    yield from (ask("a", f"a{n}", 1, n % 500) for n in range(2000 * scale))
    yield from (preemptor(n) | {"at": 2} for n in range(400 * scale))
    yield {"at": 33, "op": "confirm"}


def plain_preemptor(number):
    return ask("b", f"b{number}", 2)


def preempting_sizes(scale, hard):
    return takeover(scale, lambda n: ask("b", f"b{n}", 2, n * hard))


def preempting_priorities(scale, hard):
    return takeover(scale, lambda n: ask("b", f"b{n}", 2, priority=n * hard))


def preempting_replicas(scale, hard):
    return takeover(scale, lambda n: pod(n, n // 5, "b", 2, anti_affinity=term(n // 5) * hard))


def preempting_mixed_sizes(scale, hard):
    """The victims differ in size too, so that each size of ask ranks the nodes in its own way."""
    random = Random(0)
    yield configure(queue("a"), queue("b", guaranteed=4000 * scale))
    yield from (*nodes(500 * scale, 8), app("a"), app("b", "root.b"))
    yield from (ask("a", f"a{n}", f"{random.randrange(500, 1500)}m") for n in range(3700 * scale))
    yield from (ask("b", f"b{n}", f"{3000 + n % 200 * hard}m", at=2) for n in range(200 * scale))
    yield tick(65)


def preempting_for_a_port(scale, hard):
    """More replicas come when the port is taken on many nodes."""

    def replica(number, at=2):
        return pod(number, 0, "b", 2, at, ports=[{"port": 80}] * hard)

    yield from takeover(scale, replica)
    yield from (replica(n, at=40) for n in range(400 * scale, 440 * scale))
    yield tick(71)


def preempting_under_a_maximum(scale, hard):
    """The nodes have room, and the parent of the two queues has none."""
    leaves = queue("a"), queue("b", guaranteed=2000 * scale)
    parent = queue("p", *leaves, max=2000 * scale * hard)
    return takeover(scale, plain_preemptor, [parent], ("root.p.a", "root.p.b"), 8 if hard else 4)


def inherited_guarantee(scale, hard):
    cores = 2000 * scale
    parent = queue("p", queue("b", guaranteed=0 if hard else cores), guaranteed=cores)
    return takeover(scale, plain_preemptor, [queue("a"), parent], ("root.a", "root.p.b"))


def preempting_queues(scale, hard):
    """A hundred queues take their guarantees back from a hundred others."""
    count = 100 if hard else 1
    giving = [queue(f"a{n}", guaranteed=500 * scale // count) for n in range(count)]
    asking = [queue(f"b{n}", guaranteed=1000 * scale // count) for n in range(count)]
    yield from (configure(*giving, *asking), *nodes(500 * scale, 4))
    yield from (app(each["name"], f"root.{each['name']}") for each in giving + asking)
    yield from (ask(f"a{n % count}", f"a{n}", 1) for n in range(2000 * scale))
    yield from (ask(f"b{n % count}", f"b{n}", 2, at=2) for n in range(400 * scale))
    yield {"at": 33, "op": "confirm"}


def contended_guarantees(scale, hard):
    """Two queues are over their guarantees, so their waiting asks try to preempt in vain."""
    yield configure(*(queue(name, guaranteed=100 * hard) for name in "ab"))
    yield from nodes(20, 16)
    for n in range(1000 * scale):
        yield from (app(f"j{n}", f"root.{'ab'[n % 2]}"), ask(f"j{n}", f"k{n}", 4))
    yield from (each | {"at": each["at"] * 5} for each in removals(500 * scale))


def quota_preemption(scale, hard):
    """Every queue's maximum is halved, and their delays end one after another."""

    def configured(at, cores):
        leaves = [
            queue(f"q{n}", max=cores) | {"properties": {"quota.preemption.delay": f"{delay}s"}}
            for n in range(500 * scale)
            for delay in [10 + n * hard]
        ]
        return configure(*leaves, preemption={"quotapreemptionenabled": True}) | {"at": at}

    yield from (configured(0, 4), *nodes(500 * scale, 4))
    for n in range(500 * scale):
        yield from (app(f"j{n}", f"root.q{n}"), *(ask(f"j{n}", f"k{n}-{m}", 1) for m in range(4)))
    yield configured(2, 2)
    yield from ({"at": 12 + n, "op": "confirm"} for n in range(500 * scale))


CASES = (
    futile_preemption,
    futile_priorities,
    futile_queues,
    futile_surpluses,
    preempting_sizes,
    preempting_priorities,
    preempting_replicas,
    preempting_mixed_sizes,
    preempting_for_a_port,
    preempting_under_a_maximum,
    inherited_guarantee,
    preempting_queues,
    contended_guarantees,
    quota_preemption,
)
