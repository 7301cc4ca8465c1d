"""Asks that differ in what the filters read."""

from benchmarks.cliff_cases.commands import app, ask, configure, node, nodes, removals


def pod(number, service, owner="j", cores=1, at=1, **facts):
    labels = {"service": f"s{service}", "pod": f"k{number}"}
    return ask(owner, f"k{number}", cores, at=at, facts={"labels": labels, **facts})


def term(service, topology="host"):
    return [{"topology": topology, "selector": [{"key": "service", "values": [f"s{service}"]}]}]


def cluster(scale, **partition):
    return configure(**partition), *nodes(1000 * scale, 8), app("j")


def many_selectors(scale, hard):
    yield from cluster(3 * scale)
    for n in reversed(range(3000 * scale)):
        where = {"node_selector": {"host": f"n{n}"}} if hard else {"required_node": f"n{n}"}
        yield ask("j", f"k{n}", 1, **where)


def many_node_terms(scale, hard):
    """Each ask wants one rack of 40 nodes, but for one host."""
    yield from cluster(scale)
    for n in range(3000 * scale):
        wanted = {"attributes": [{"key": "rack", "values": [f"r{n // 120}"]}], "never": [f"n{n}"]}
        yield pod(n, 0, node_terms=[wanted] if hard else None)


def many_taints(scale, hard):
    """Each team has ten nodes to itself."""
    yield configure()
    for n in range(1000 * scale):
        yield node(n, 8, facts={"taints": [{"key": "team", "value": f"t{n // 10 * hard}"}]})
    yield app("j")
    for n in range(3000 * scale):
        yield pod(n, 0, tolerations=[{"key": "team", "value": f"t{n // 30 * hard}"}])


def many_tolerations(scale, hard):
    """Half of the nodes have a taint that no ask tolerates, so they stay first in node order."""
    yield configure()
    for n in range(1000 * scale):
        yield node(n, 8, facts={"taints": [{"key": "gpu"}] * (n % 2 * hard)})
    yield app("j")
    yield from (pod(n, 0, tolerations=[{"key": f"t{n * hard}"}]) for n in range(3000 * scale))


def host_ports(scale, hard):
    """Bin packing prefers the nodes on which the port is taken."""
    yield from cluster(scale, nodesortpolicy={"type": "binpacking"})
    yield from (pod(n, 0, ports=[{"port": 80}] * hard) for n in range(1000 * scale))


def many_volumes(scale, hard):
    yield configure()
    yield from (node(n, 8, facts={"attach_limits": {"disk": 3}}) for n in range(1000 * scale))
    yield app("j")
    for n in range(3000 * scale):
        zone = [{"attributes": [{"key": "zone", "values": [f"z{n // (1000 * scale)}"]}]}]
        volume = {"name": f"v{n}", "driver": "disk", "exclusive": True, "node_terms": zone}
        yield pod(n, 0, volumes=[volume] * hard)


def many_anti_affinities(scale, hard):
    yield from cluster(scale)
    yield from (pod(n, n // 5, anti_affinity=term(n // 5) * hard) for n in range(3000 * scale))


def many_namespaces(scale, hard):
    """Each has a service of the same name."""
    yield from cluster(scale)
    for n in range(3000 * scale):
        service, namespace = (0, n // 5) if hard else (n // 5, 0)
        yield pod(n, service, namespace=f"team{namespace}", anti_affinity=term(service))


def wide_anti_affinity(scale, hard):
    """One replica on each host."""
    yield from cluster(scale)
    yield from (pod(n, 0, anti_affinity=term(0) * hard) for n in range(1000 * scale))


def many_affinities(scale, hard):
    yield from cluster(scale)
    yield from (pod(n, n // 3, affinity=term(n // 3) * hard) for n in range(3000 * scale))


def spread_over_zones(scale, hard):
    yield from cluster(scale)
    yield from (pod(n, n // 30, spread=term(n // 30, "zone") * hard) for n in range(3000 * scale))


def spread_over_hosts(scale, hard):
    yield from cluster(scale)
    yield from (pod(n, 0, spread=term(0) * hard) for n in range(3000 * scale))


def waiting_labels(scale, hard):
    """Each waiting ask has a label of its own, as the pods of a stateful set do."""
    yield from (configure(), *nodes(20, 16))
    for n in range(1000 * scale):
        yield app(f"j{n}")
        yield ask(f"j{n}", f"k{n}", 3, facts={"labels": {"pod": f"k{n * hard}"}})
    yield from removals(500 * scale)


def waiting_replicas(scale, hard):
    """Each service has a replica in every zone, and one more that waits for one of them to end."""
    yield from cluster(scale)
    for n in range(200 * scale):
        yield from (app(f"j{n}"), pod(4 * n, n, f"j{n}", anti_affinity=term(n, "zone") * hard))
    for n in range(800 * scale):
        if n % 4:
            yield pod(n, n // 4, at=2, anti_affinity=term(n // 4, "zone") * hard)
    yield from removals(200 * scale, start=10)


CASES = (
    many_selectors,
    many_node_terms,
    many_taints,
    many_tolerations,
    host_ports,
    many_volumes,
    many_anti_affinities,
    many_namespaces,
    wide_anti_affinity,
    many_affinities,
    spread_over_zones,
    spread_over_hosts,
    waiting_labels,
    waiting_replicas,
)
