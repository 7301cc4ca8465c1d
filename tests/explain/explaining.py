"""Small logs, and what `explain` says about them."""

import json

from hoofprint.domain.commands import parse_command
from hoofprint.engine.engine import Engine
from hoofprint.eventstore import memory_store
from hoofprint.explain.answers import Explanation
from hoofprint.explain.explanation import explain
from hoofprint.explain.render import explanation_text
from hoofprint.output.documents import from_json, to_json
from hoofprint.query.moments import find_moment


def queues(*leaves, partition=None, **root):
    tree = {"name": "root", "submitacl": "*", "queues": leaves, **root}
    config = {"partitions": [{"name": "default", "queues": [tree], **(partition or {})}]}
    return {"op": "configure", "config": json.dumps(config)}


def leaf(name, most=None, guaranteed=None, **fields):
    bounds = {"max": most, "guaranteed": guaranteed}
    resources = {bound: {"vcore": cores} for bound, cores in bounds.items() if cores}
    return {"name": name, "resources": resources, **fields}


def log_of(*batches):
    store = memory_store()
    Engine(store, "olga").apply([parse_command(c) for batch in batches for c in batch])
    return store


def explained(store, name, at=None, partition=None):
    """The JSON document, with the terminal's text as `text`."""
    explanation = explain(store, name, find_moment(store, at and str(at)), partition)
    line = to_json(explanation)
    decoded = from_json(line, Explanation)
    assert decoded == explanation
    return json.loads(line) | {"text": explanation_text(decoded)}


def codes(document):
    return [reason["code"] for reason in document["reasons"]]
