"""`whatif` from words alone, for the callers that may name no file."""

from collections.abc import Sequence

from hoofprint.domain.errors import InputError
from hoofprint.query.scope import Scope
from hoofprint.whatif.answers import Comparison
from hoofprint.whatif.changes import Changes, Copies
from hoofprint.whatif.command import COPIES
from hoofprint.whatif.comparison import what_if


def find_whatif(
    scope: Scope,
    settings: Sequence[str],
    add_nodes: Sequence[str],
    remove_nodes: Sequence[str],
    app: str | None,
    config: str | None = None,
) -> Comparison:
    changes = Changes(
        config=config,
        settings=tuple(settings),
        copy_nodes=tuple(map(_copies, add_nodes)),
        remove_nodes=tuple(name.strip() for names in remove_nodes for name in names.split(",")),
    )
    return what_if(scope, changes, app=app)


def _copies(text: str) -> Copies:
    if not (match := COPIES.fullmatch(text)):
        raise InputError(f"add_nodes: {text!r:.60} is not N or N:NODE, such as 2:gpu-1")
    return Copies(int(match[1]), match[2])
