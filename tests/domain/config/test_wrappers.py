import json
from textwrap import indent

import pytest
import yaml

from hoofprint.domain.config import load_config, load_config_file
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


WRAPPERS = {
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
    ],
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
