"""Seeded fuzzers for the readers. Each makes one input, and fails on anything but a clean error.

The tests run a few hundred rounds. For a longer run: python -m tests.domain.fuzzing SECONDS
"""

import json
import random
import sys
import time
from contextlib import suppress
from textwrap import indent

import yaml

from hoofprint.domain.commands import dump_command, parse_command
from hoofprint.domain.config import ConfigError, load_config, load_config_file
from hoofprint.domain.config.tree import LINE_BREAK
from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import MAX_AMOUNT, as_quantities, format_amount, parse_quantity
from hoofprint.domain.time import as_seconds, format_instant, parse_instant, parse_seconds
from tests.domain.config.reading import SAMPLES, assert_storable, leaf_text

CONFIGS = [path.read_text() for path in sorted(SAMPLES.glob("*/*.yaml"))]
YAML_PIECES = [
    *"\n\t\r \x00\x85\u2028\ufeff\ud800\U0001f40e*&!|>'\"%@#:-?,[]{}\\~.",
    *["<<: ", "*base", "&base ", "!!int ", "!x ", "\n---\n", "\n...\n", "null", "%YAML 1.1\n---\n"],
    *['"\\ud800"', '"\\U99999999"', "%TAG ! %ff\n---\n", "!%ff ", "!%ed%a0%80 ", "|9\n", "9" * 30],
]
NUMBER_PIECES = [
    *"0123456789012345678901234567890123456789..+-eE _:TZ\x00\u0663\xb2\ud800",
    *["m", "k", "Ki", "Ei", "n", "s", "ms", "ns", "\xb5s", "h", "d", "nan", "inf", "9" * 19],
    *["2026-03-01", "T09:30:00", "+23:59", "0001-01-01", "9999-12-31", "9" * 5000],
]
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1.5,
    1e308,
    2**64,
    "",
    "*",
    "root",
    "a.b",
    "\x00",
    "\ud800",
    [],
    {},
]
COMMANDS = [
    {"op": "configure", "config": "", "at": 1, "id": "i", "actor": "ana", "partition": "p"},
    {"op": "add_node", "node": "n", "resources": {"vcore": "500m"}, "attributes": {"a": "b"}},
    {"op": "update_node", "node": "n", "resources": {"memory": "2Gi"}, "schedulable": False},
    {"op": "remove_node", "node": "n", "at": "2026-03-01T09:30:00.25Z"},
    {
        "op": "add_app",
        "app": "a",
        "user": "ana",
        "groups": ["dev"],
        "tags": {"a": "b"},
        "gang": {"resources": {"vcore": 2}, "style": "hard", "timeout": 1.5},
    },
    {"op": "remove_app", "app": "a"},
    {
        "op": "ask",
        "app": "a",
        "key": "k",
        "resources": {"vcore": 1},
        "priority": -1,
        "node_selector": {"zone": ["a", "b"], "disk": "ssd"},
    },
    {"op": "foreign", "key": "k", "node": "n", "resources": {"gpu": 1}, "static": True},
    {"op": "release", "app": "a", "reason": "timeout"},
    {"op": "confirm", "key": "k"},
    {"op": "tick"},
]


def number_like(rng):
    return "".join(rng.choices(NUMBER_PIECES, k=rng.randint(1, 5)))


def with_typos(rng, text):
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(text) + 1), rng.choice(CONFIGS)
        piece = rng.choice([rng.choice(YAML_PIECES), other[rng.randrange(len(other)) :][:40], ""])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 8]) :]
    return text


def slots(value):
    """Every place in nested data, as (container, key)."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def with_swaps(rng, data, donor):
    data = json.loads(json.dumps(data))
    for _ in range(rng.randint(1, 3)):
        container, key = rng.choice(list(slots(data)))
        source, name = rng.choice(list(slots(donor)))
        graft = json.loads(json.dumps(source[name]))
        if isinstance(container, dict) and isinstance(name, str) and rng.random() < 0.5:
            container[name] = graft
        else:
            odd = json.loads(json.dumps(rng.choice(ODD_VALUES)))
            container[key] = rng.choice([graft, odd, number_like(rng)])
    return data


CONFIG_DATA = [json.loads(json.dumps(yaml.safe_load(text), default=str)) for text in CONFIGS]


def fuzz_config(rng):
    if rng.random() < 0.5:
        text = with_typos(rng, rng.choice(CONFIGS))
    else:
        text = json.dumps(with_swaps(rng, *rng.choices(CONFIG_DATA, k=2)), indent=1)
    text = rng.choice(
        [
            lambda: text,
            lambda: text,
            lambda: with_typos(rng, "data:\n  queues.yaml: |\n" + indent(text, "    ")),
            lambda: yaml.dump({"queues.yaml": text}, default_style=rng.choice("'\"|>")),
        ]
    )()
    try:
        loaded = load_config_file(text)
    except ConfigError as error:
        findings = error.problems
        assert findings
        assert str(error).isascii()
    else:
        findings = loaded.warnings
        assert load_config(loaded.text).partitions == loaded.partitions
        assert_storable(loaded)
    assert all(1 <= finding.line <= len(LINE_BREAK.split(text)) for finding in findings)


def fuzz_quantity(rng):
    kind, text = rng.choice(["vcore", "memory"]), number_like(rng)
    try:
        amount = parse_quantity(kind, text)
    except InputError:
        amount = None
    else:
        assert abs(amount) <= MAX_AMOUNT
        assert parse_quantity(kind, as_quantities({kind: amount})[kind]) == amount
        assert parse_quantity(kind, format_amount(kind, amount)) == amount
    with suppress(ConfigError):
        loaded = load_config(leaf_text(f"resources: {{max: {{{kind}: '{text}'}}}}"))
        assert amount is None or loaded.partitions["default"].queues["root.a"].max == {kind: amount}


def fuzz_time(rng):
    text = number_like(rng)
    for parse, spell in (parse_instant, format_instant), (parse_seconds, as_seconds):
        try:
            value = parse(text)
        except InputError:
            continue
        assert parse(spell(value)) == value
    if text.isprintable():
        loaded = load_config(leaf_text(f"properties: {{preemption.delay: '{text}'}}"))
        assert loaded.partitions["default"].queues["root.a"].policy.preemption_delay > 0


def fuzz_command(rng):
    data = with_swaps(rng, *rng.choices(COMMANDS, k=2))
    try:
        command = parse_command(
            rng.choice([data, json.dumps(data), with_typos(rng, json.dumps(data))])
        )
    except InputError as error:
        assert 0 < len(str(error).encode()) < 10_000
    else:
        assert parse_command(json.dumps(dump_command(command))) == command


FUZZERS = [fuzz_config, fuzz_quantity, fuzz_time, fuzz_command]


def run(fuzzer, seed):
    try:
        fuzzer(random.Random(seed))
    except Exception as error:
        error.add_note(f"{fuzzer.__name__}, seed {seed}")
        raise


if __name__ == "__main__":
    for fuzzer in FUZZERS:
        seed, end = 0, time.monotonic() + float(sys.argv[1])
        while time.monotonic() < end:
            run(fuzzer, seed := seed + 1)
        print(f"{fuzzer.__name__}: {seed:,} clean rounds")
