import gzip
import json
from base64 import b64encode
from textwrap import indent

import pytest
import yaml

from hoofprint.domain.config import bare_text, load_config, load_config_file
from tests.domain.config.reading import only_problem, problems

# The comment's trailing blank is what makes kubectl print the text in quotes.
BARE = """\

# It's "ours": caf\xe9 \\n\x20
partitions:

  - queues:
      - name: a
        submitacl: '*'
        properties:
          odd: 1
      - name: b
"""
FAULTY = BARE.replace("submitacl", "oops").replace("name: b", "name: b.wrong")


def config_map(text, name="yunikorn-configs"):
    return {"kind": "ConfigMap", "metadata": {"name": name}, "data": {"queues.yaml": text}}


def block(header, text):
    return f"{header}: |\n{indent(text, ' ' * 8)}"


def packed(data):
    return {"binaryData": {"queues.yaml.gz": b64encode(gzip.compress(data)).decode()}}


def helm(text):
    return block("password: s3cret\nyunikornDefaults:\n  queues.yaml", text)


STALE = "partitions: [{queues: [{name: stale}]}]"
WRAPPERS = {
    "values as text": lambda text: block("kind: Application\nhelm:\n  values", helm(text)),
    "text in text": lambda text: block("raw", block("data:\n  values.yaml", helm(text))),
    "parameter": lambda text: block("set:\n- name: yunikornDefaults.queues\\.yaml\n  value", text),
    "JSON patch": lambda text: block(
        "patches:\n- patch", block("- op: replace\n  path: /data/queues.yaml\n  value", text)
    ),
    "policy group": lambda text: block(
        f"data:\n  service.policyGroup: prod\n  queues.yaml: '{STALE}'\n  prod.yaml", text
    ),
    "last applied": lambda text: block(
        f"metadata: {{annotations: {{last: '{json.dumps(config_map(STALE))}'}}}}\n"
        "data:\n  queues.yaml",
        text,
    ),
    "script": lambda text: block("run: 'cat a.yaml: [: {'\nqueues.yaml", text),
    "escaped emoji": lambda text: json.dumps({"note": "\U0001f680", **config_map(text)}, indent=1),
    "JSON with tabs": lambda text: json.dumps(config_map(text), indent="\t"),
    "ConfigMap": lambda text: block("kind: ConfigMap\ndata:\n  queues.yaml", text),
    "Helm": lambda text: block("yunikornDefaults:\n  queues.yaml", text),
    "subchart": lambda text: block("yunikorn:\n  yunikornDefaults:\n    queues.yaml", text),
    "old chart": lambda text: block("web: {configuration: x}\nconfiguration", text),
    "manifest": lambda text: block("---\n---\nkind: Pod\n---\ndata:\n  queues.yaml", text) + "---",
    "Windows": lambda text: "\ufeff" + block("data:\n  queues.yaml", text).replace("\n", "\r\n"),
    "double quotes": lambda text: yaml.dump(config_map(text), default_style='"', width=30),
    "single quotes": lambda text: yaml.dump(
        config_map(text.replace("\x20\n", "\n")), default_style="'", width=30, allow_unicode=True
    ),
    "JSON": lambda text: json.dumps(config_map(text), indent=4),
    "List": lambda text: json.dumps(
        {"kind": "List", "items": [config_map("", "yunikorn-defaults"), config_map(text)]}, indent=4
    ),
}


def line_with(word, text):
    (line,) = (n for n, content in enumerate(text.split("\n"), start=1) if word in content)
    return line


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_the_configuration_inside_is_read(wrapper):
    file = WRAPPERS[wrapper](BARE)
    loaded = load_config_file(file)
    assert loaded.text.replace("\x20\n", "\n") == BARE.replace("\x20\n", "\n")
    assert loaded.partitions == load_config(BARE).partitions
    assert [warning.line for warning in loaded.warnings] == [line_with("odd", file)]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_problems_name_the_lines_of_the_file(wrapper):
    file = WRAPPERS[wrapper](FAULTY)
    lines = [problem.line for problem in problems(file, load_config_file)]
    assert lines == [line_with("oops", file), line_with("b.wrong", file)]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_broken_yaml_inside_names_the_line_of_the_file(wrapper):
    file = WRAPPERS[wrapper](BARE.replace("odd: 1", "odd: 1: 2"))
    assert only_problem(file, load_config_file).line == line_with("odd", file)


@pytest.mark.parametrize(
    ("file", "line", "reason"),
    [
        ("kind: ConfigMap\ndata: {log.level: INFO}", 1, "nor the 'queues.yaml'"),
        ("# nothing", 1, "no partition"),
        ("\nPartitions: []", 2, "did you mean 'partitions'?"),
        ("data:\n  queues.yaml:\n    partitions: []", 2, "write 'queues.yaml: |'"),
        ("data:\n  queues.yaml: |\n    # nothing\n", 3, "no partition"),
        ("queues.yaml: a\n---\nqueues.yaml: b", 3, "a different queues.yaml is on line 1"),
        ("data:\n  service.policyGroup: a\n  queues.yaml: b", 2, "read 'a.yaml', which is not"),
        ("binaryData:\n  queues.yaml.gz: cGxhaW4=", 2, "cannot be unpacked"),
        ("values: |\n  queues.yaml: a\n  b: c: d", 3, "cannot be read"),
        (json.dumps(packed(b" " * 2**25)), 1, "more than 8,388,608 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_file_without_one_clear_configuration(file, line, reason):
    problem = only_problem(file, load_config_file)
    assert problem.line == line
    assert reason in problem.message


@pytest.mark.parametrize("file", ["", "data: {queues.yaml: ''}", "data: {queues.yaml: null}"])
def test_empty_file_is_the_default_with_a_warning(file):
    loaded = load_config_file(file)
    assert (loaded.text, loaded.partitions) == ("", load_config("").partitions)
    assert "admits everyone" in loaded.warnings[0].message


def test_a_configure_command_takes_no_wrapper():
    assert any("unknown key 'data'" in p.message for p in problems(WRAPPERS["ConfigMap"](BARE)))


DEFAULTS = config_map(STALE, "yunikorn-defaults")


@pytest.mark.parametrize(
    "manifest",
    [
        [config_map(STALE) | packed(BARE.encode())],
        [DEFAULTS, {"metadata": {"name": "yunikorn-configs"}, **packed(BARE.encode())}],
        [{"kind": "Secret", "data": {"values.yaml": b64encode(helm(BARE).encode()).decode()}}],
        [config_map(BARE), DEFAULTS | packed(STALE.encode())],
        [
            DEFAULTS | {"data": {"queues.yaml": STALE, "prod.yaml": BARE}},
            config_map("") | {"data": {"service.policyGroup": "prod"}},
        ],
        [DEFAULTS, {"target": {"name": "yunikorn-configs"}, "patch": block("queues.yaml", BARE)}],
        [DEFAULTS, {"name": "yunikorn-configs", "literals": ["a=b", f"queues.yaml={BARE}"]}],
    ],
)
def test_the_text_that_yunikorn_would_read_wins(manifest):
    assert load_config_file(yaml.dump_all(manifest)).partitions == load_config(BARE).partitions


def test_escaped_pairs_in_a_bare_file_are_joined_before_the_core_reads_it():
    properties = {"note": "\U0001f680 \\ud83d"}
    file = json.dumps({"partitions": [{"queues": [{"name": "a", "properties": properties}]}]})
    text = load_config_file(file).text
    assert load_config(text).partitions["default"].queues["root.a"].properties == properties
    assert only_problem(file).line == 1  # as a rule of the scheduler, it still refuses them


@pytest.mark.parametrize("text", [FAULTY, "partitions: [\n", "---\nPartitions:\n- a\n---\n"])
def test_an_invalid_queues_yaml_is_told_from_what_is_around_it(text):
    assert bare_text(text) == bare_text(helm(text)) == text
    assert "s3cret" not in bare_text(f"{text}---\npassword: s3cret")


@pytest.mark.parametrize(
    "file",
    [
        "partitions: []\npassword: s3cret",
        "partitions: [\npassword: s3cret",
        "password: s3cret\npartitioning: {\n",
        '{"partitions": [], "password": "s3cret"',
        helm("partitions: []\npassword: s3cret"),
        helm("s3cret"),
        helm(BARE) + "oops: [",
    ],
)
def test_text_that_may_hold_more_than_a_queues_yaml_is_withheld(file):
    assert bare_text(file) is None


def test_later_documents_are_not_handed_on():
    file = f"{BARE}---\nkind: Secret\npassword: s3cret\n"
    assert load_config_file(file).text == load_config_file(helm(file)).text == BARE
    assert load_config(file).text == file
