"""Which names YuniKorn allows."""

import re

_QUEUE = re.compile(r"[a-zA-Z0-9_:#/@-]{1,64}")
_USER = re.compile(r"[_a-zA-Z][a-zA-Z0-9:#/_.@-]*\$?")
_GROUP = re.compile(r"[_a-zA-Z][a-zA-Z0-9:_.-]*")

MAX_QUEUE_DEPTH = 64


def is_queue_name(name: str) -> bool:
    return _QUEUE.fullmatch(name) is not None


def is_user_name(name: str) -> bool:
    return _USER.fullmatch(name) is not None


def is_group_name(name: str) -> bool:
    return _GROUP.fullmatch(name) is not None
