"""ACLs, and the lists of users and groups in them."""

from collections.abc import Iterable
from typing import Literal

from hoofprint.domain.config.problems import Findings, quoted
from hoofprint.domain.names import is_group_name, is_user_name
from hoofprint.domain.settings import WILDCARD, Acl

Who = Literal["user", "group"]
IS_LEGAL = {"user": is_user_name, "group": is_group_name}


def read_acl(text: str | None, line: int, findings: Findings) -> Acl:
    if not text:
        return Acl()
    if text.count(" ") > 1:
        findings.error(
            line, f"the ACL {quoted(text)} has more than one space; write it like 'ana,bo dev,ops'"
        )
        return Acl()
    users, _, groups = text.partition(" ")
    if WILDCARD in (users, groups):
        return Acl(everyone=True)
    if users.endswith(",") and groups:
        findings.warn(line, f"{quoted(groups)} follows a space, so it names groups and not users")
    return Acl(
        users=legal_names("user", ((name, line) for name in users.split(",") if name), findings),
        groups=legal_names("group", ((name, line) for name in groups.split(",") if name), findings),
    )


def legal_names(who: Who, names: Iterable[tuple[str, int]], findings: Findings) -> tuple[str, ...]:
    """Each legal name once, from names with their lines. The others get a warning."""
    legal: dict[str, None] = {}
    for name, line in names:
        if IS_LEGAL[who](name):
            legal[str(name)] = None
        elif findings.takes_warnings:
            findings.warn(line, f"{quoted(name)} is skipped: it is not a legal {who} name")
    return tuple(legal)
