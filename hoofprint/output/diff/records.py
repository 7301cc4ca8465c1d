"""How two sets of records differ."""

from collections.abc import Iterator, Mapping
from typing import Any

from hoofprint.output.answers import Answer

Fields = dict[str, object]
"""A record's fields, as JSON values."""


class Change(Answer, frozen=True):
    """A side on which the record is absent is None. Otherwise both hold just what differs."""

    before: Mapping[str, object] | None
    after: Mapping[str, object] | None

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
