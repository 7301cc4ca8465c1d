"""A trace's users, groups and queues, under names that a queues.yaml can mention."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import chain, count

from hoofprint.domain.names import is_group_name, is_queue_name, is_user_name

_LONGEST_STEM = 56  # a queue's name has at most 64 characters


def user_queue(user: str) -> str:
    """The queue that the `user` rule gives."""
    return user.replace(".", "_dot_").lower()


def legal_users(names: Iterable[str]) -> dict[str, str]:
    """Each can name a queue too."""
    return _legal(
        names, lambda name: is_user_name(name) and is_queue_name(user_queue(name)), "user"
    )


def legal_groups(names: Iterable[str]) -> dict[str, str]:
    return _legal(names, is_group_name, "group")


def legal_queues(names: Iterable[str]) -> dict[str, str]:
    return _legal(names, _is_queue, "")


def _is_queue(name: str) -> bool:
    levels = name.split(".") if name.startswith("root.") else [user_queue(name)]
    return all(map(is_queue_name, levels))


def _legal(names: Iterable[str], is_legal: Callable[[str], bool], prefix: str) -> dict[str, str]:
    """Legal names stay, and no two names become one."""
    ordered = sorted(names)
    spellings = {name: name for name in ordered if is_legal(name)}
    taken = {name.lower() for name in spellings}
    numbers = count(2)
    for name in ordered:
        if name not in spellings:
            stem = _stem(name, prefix)
            candidates = chain([stem], (f"{stem}-{number}" for number in numbers))
            spellings[name] = next(free for free in candidates if free.lower() not in taken)
            taken.add(spellings[name].lower())
    return spellings


def _stem(name: str, prefix: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", "".join(letters))
    return (stem if re.match(r"[A-Za-z_]", stem) else f"{prefix}{stem}" or "_")[:_LONGEST_STEM]
