"""`whatif` from words alone, for the callers that may name no file."""

from collections.abc import Sequence
from typing import NoReturn

from hoofprint.domain.errors import InputError
from hoofprint.query.scope import Scope
from hoofprint.whatif.answers import Comparison
from hoofprint.whatif.changes import read_changes
from hoofprint.whatif.comparison import what_if


def find_whatif(
    scope: Scope,
    settings: Sequence[str],
    add_nodes: Sequence[str],
    remove_nodes: Sequence[str],
    app: str | None,
    config: str | None = None,
) -> Comparison:
    changes = read_changes(config, settings, add_nodes, remove_nodes, _refuse_file)
    return what_if(scope, changes, app=app)


def _refuse_file(text: str) -> NoReturn:
    raise InputError(f"add_nodes: {text!r:.60} is not N or N:NODE, such as 2:gpu-1")
