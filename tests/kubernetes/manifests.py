"""Nodes and pods, as the API server takes and gives them."""

from hoofprint.domain.time import SECOND, format_instant

T0 = 1_790_000_000


def stamp(seconds):
    return format_instant((T0 + seconds) * SECOND)


def node(name, cpu=4, **metadata):
    size = {"cpu": str(cpu), "memory": "64Gi", "pods": "110"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, **metadata},
        "status": {"allocatable": size, "capacity": size},
    }


def pod(name, cpu=1, *, namespace="default", metadata=None, **spec):
    container = {
        "name": "main",
        "image": "none",
        "args": ["--password=hunter2"],
        "env": [{"name": "PASSWORD", "value": "hunter2"}],
        "resources": {"requests": {"cpu": str(cpu)}},
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace, **(metadata or {})},
        "spec": {"containers": [container], **spec},
    }


def stored(name, created, bound=None, ended=None, *, on="n1", phase="Succeeded", **more):
    """A pod with its stamps, which are seconds after T0."""
    found = pod(name, **more)
    found["metadata"] |= {"uid": f"uid-{name}", "creationTimestamp": stamp(created)}
    scheduled = {"type": "PodScheduled", "status": "False", "message": "0/1 nodes are available"}
    found["status"] = {"phase": "Pending", "conditions": [scheduled]}
    if bound is not None:
        found["spec"]["nodeName"] = on
        found["status"]["phase"] = "Running"
        scheduled |= {"status": "True", "lastTransitionTime": stamp(bound), "message": ""}
    if ended is not None:
        state = {"terminated": {"finishedAt": stamp(ended)}}
        found["status"] |= {"phase": phase, "containerStatuses": [{"name": "main", "state": state}]}
    return found
