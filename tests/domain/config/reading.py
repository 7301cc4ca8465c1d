"""Short ways to write a configuration and see what comes of it."""

from pathlib import Path

import pytest

from hoofprint.domain.codec import decode, encode
from hoofprint.domain.config import ConfigError, load_config
from hoofprint.domain.events import Configured

SAMPLES = Path(__file__).parent / "samples"


def partition_text(fields):
    return f"partitions: [{{{fields}}}]"


def root_text(fields):
    return partition_text(f"queues: [{{name: root, {fields}}}]")


def leaf_text(fields):
    return root_text(f"queues: [{{name: a, {fields}}}]")


def settings(text):
    """The default partition, after checking that it can be stored and read back."""
    loaded = load_config(text)
    assert_storable(loaded)
    return loaded.partitions["default"]


def leaf(fields):
    return settings(leaf_text(fields)).queues["root.a"]


def problems(text, load=load_config):
    with pytest.raises(ConfigError) as caught:
        load(text)
    return caught.value.problems


def only_problem(text, load=load_config):
    (problem,) = problems(text, load)
    return problem


def assert_storable(loaded):
    event = Configured(seq=1, at=0, actor="ana", text=loaded.text, partitions=loaded.partitions)
    stored = encode(event)
    assert decode("configured", stored) == event
    assert encode(decode("configured", stored)) == stored
