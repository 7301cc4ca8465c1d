"""What callers and stored logs rely on, as sets of one-line facts.

`python -m tests.compatibility.surface` adds the new facts to the pins. It never removes one.
"""

import inspect
import json
import shlex
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from pydantic import TypeAdapter

import hoofprint
import hoofprint.testing
from hoofprint import cli
from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.commands import Command
from tests.running import documents, output
from tests.server.servers import Server

PINS = Path(__file__).with_name("pins")

CALLS = """
demo
state
log
story train
diff 110 130
explain reports-3
explain train-3
explain train-4
explain train
when 'queue root.ml pending cores > 0'
usage --by user
jobs
config show
config history
config check queues.yaml
whatif --config queues.yaml
checkpoint
audit --redecide
rebuild
backup copy.db
report
export events.jsonl
import events.jsonl --db imported.db
config set queues.yaml
apply tick.jsonl
simulate jobs.csv --db simulated.db
"""


def events():
    models = [(kind, "validation", TypeAdapter(kind)) for kind in EVENT_TYPES.values()]
    return _fields(TypeAdapter.json_schemas(models)[1]["$defs"])


def commands():
    return _fields(TypeAdapter(Command).json_schema()["$defs"])


def python():
    for module in (hoofprint, hoofprint.testing):
        for name in module.__all__:
            yield from _members(f"{module.__name__}.{name}", getattr(module, name))


def flags(command=cli.hoofprint, path="hoofprint"):
    yield path
    for position, parameter in enumerate(command.params):
        is_option = isinstance(parameter, click.Option)
        for spelling in parameter.opts if is_option else [f"argument {position}"]:
            yield f"{path} {spelling}{' required' * parameter.required}"
            yield from (f"{path} {spelling}={c}" for c in getattr(parameter.type, "choices", ()))
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{path} {name}")


def json_fields():
    """The keys that each command prints about the demo, at any depth."""
    with TemporaryDirectory() as folder, chdir(folder):
        Path("tick.jsonl").write_text('{"op": "tick"}')
        Path("jobs.csv").write_text("job,user,submit,runtime,cores\na,ana,0,10,1\n")
        facts = []
        for call in CALLS.strip().splitlines():
            if call.startswith("config check"):
                Path("queues.yaml").write_text(output("config", "show"))
            found = documents(*shlex.split(call))
            facts += [f"{call}: {key}" for key in _keys(found)]
    return facts


def routes():
    with TemporaryDirectory() as folder, Server(f"{folder}/log.db") as server:
        spec = server.http.get("/openapi.json").json()
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            yield (route := f"{method.upper()} {path}")
            for parameter in operation.get("parameters", ()):
                yield f"{route} {parameter['name']}{' required' * parameter['required']}"
    for name, schema in spec["components"]["schemas"].items():
        yield from (f"{name}.{field}" for field in schema.get("properties", ()))


SURFACES = (events, commands, python, flags, json_fields, routes)


def pinned(surface):
    path = PINS / f"{surface.__name__}.txt"
    return set(path.read_text().splitlines()) if path.exists() else set()


def _fields(schemas):
    for name, schema in schemas.items():
        yield f"{name} requires {', '.join(sorted(schema.get('required', ()))) or 'nothing'}"
        for field, kind in schema.get("properties", {}).items():
            kind = {key: kind[key] for key in kind.keys() - {"title", "description"}}
            # A wider choice breaks nobody, so each value is a fact of its own.
            yield from (f"{name}.{field} may be {value}" for value in kind.pop("enum", ()))
            yield f"{name}.{field} {json.dumps(kind, sort_keys=True)}"


def _members(path, thing):
    yield path
    if inspect.isclass(thing):
        names = {*vars(thing), *inspect.get_annotations(thing)} - {"model_config"}
        for name in names:
            if not name.startswith("_"):
                yield from _members(f"{path}.{name}", getattr(thing, name, None))
    elif inspect.isfunction(thing) or inspect.ismethod(thing):
        for position, parameter in enumerate(inspect.signature(thing).parameters.values()):
            place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
            need = "required" if parameter.default is parameter.empty else "optional"
            yield f"{path}({parameter.name}) {place} {need}"


def _keys(document):
    if isinstance(document, dict):
        yield from document
        document = list(document.values())
    for part in document if isinstance(document, list) else ():
        yield from _keys(part)


if __name__ == "__main__":
    PINS.mkdir(exist_ok=True)
    for surface in SURFACES:
        facts = sorted(pinned(surface) | set(surface()))
        (PINS / f"{surface.__name__}.txt").write_text("\n".join(facts) + "\n")
