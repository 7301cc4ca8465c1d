"""How two sets of records differ."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hoofprint.output.answers import Answer

Value = bool | int | str | Sequence[str] | Mapping[str, int | str] | None
Fields = dict[str, Any]  # each a `Value`


class Change(Answer, frozen=True):
    """A side on which the record is absent is None. Otherwise both hold just what differs."""

    before: Mapping[str, Value] | None
    after: Mapping[str, Value] | None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.before, self.after))


def compare(before: Fields | None, after: Fields | None) -> Change:
    if before is None or after is None:
        return Change(before, after)
    differing = [field for field in before | after if before.get(field) != after.get(field)]
    return Change({f: before.get(f) for f in differing}, {f: after.get(f) for f in differing})


def compare_all(before: Mapping[str, Fields], after: Mapping[str, Fields]) -> dict[str, Change]:
    """By name, without those that stayed the same."""
    return {
        name: compare(before.get(name), after.get(name))
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name)
    }
