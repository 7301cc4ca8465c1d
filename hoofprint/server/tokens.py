"""Named bearer tokens, and their file. No message here may quote any part of that file."""

import hashlib
import hmac
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hoofprint.domain.commands import MAX_NAME_LENGTH
from hoofprint.domain.errors import InputError
from hoofprint.output.text import count

MAX_FILE_BYTES = 2**20
MIN_TOKEN_LENGTH = 16

_FIELD = re.compile(r"""[^\s,;"']+""")
_TOKEN = re.compile(r"[A-Za-z0-9._~+/-]+=*")  # RFC 6750
_MAY_WRITE = {"read-only": False, "read-write": True}
_HEADER = ["name", "access", "token"]


class Holder(NamedTuple):
    name: str
    may_write: bool


class Tokens:
    """Keeps only digests, which also have one length to compare."""

    def __init__(self, path: Path) -> None:
        self._holders: dict[bytes, Holder] = {}
        for number, fields in _rows(path):
            try:
                self._add(fields)
            except InputError as error:
                raise InputError(f"{path}:{number}: {error}") from None
        if not self._holders:
            raise InputError(f"{path}: there are no tokens; each line is NAME ACCESS TOKEN")
        if any(_digest(holder.name) in self._holders for holder in self._holders.values()):
            raise InputError(f"{path}: a token is also a name, and names go into the log")

    def holder_of(self, token: str) -> Holder | None:
        """Takes the same time wherever a wrong token differs."""
        offered, found = _digest(token), None
        for digest, holder in self._holders.items():
            if hmac.compare_digest(digest, offered):
                found = holder
        return found

    def _add(self, fields: list[str]) -> None:
        if len(fields) != len(_HEADER):
            raise InputError(
                f"expected NAME ACCESS TOKEN, but the line has {count(len(fields), 'field')}; "
                "a name holds no space, and a comment starts with #"
            )
        name, access, token = fields
        if len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(f"a name has at most {MAX_NAME_LENGTH} characters, all printable")
        if access.lower() not in _MAY_WRITE:
            raise InputError("the second field must be read-only or read-write")
        if len(token) < MIN_TOKEN_LENGTH or not _TOKEN.fullmatch(token):
            raise InputError(
                f"the third field must be a token of at least {MIN_TOKEN_LENGTH} letters, digits "
                "or any of - . _ ~ + /"
            )
        if _digest(token) in self._holders:
            raise InputError("an earlier line has the same token")
        self._holders[_digest(token)] = Holder(name, _MAY_WRITE[access.lower()])


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:  # without the path, which may be a token that was given in its place
        raise InputError(f"cannot read the file of tokens: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8; save it as UTF-8") from None
    for number, line in enumerate(text.splitlines(), 1):
        fields = _FIELD.findall(re.sub(r"(^|\s)#.*", "", line))
        if fields and [field.lower() for field in fields] != _HEADER:
            yield number, fields
