"""The words of a condition, read one at a time."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import NamedTuple, NoReturn

from hoofprint.domain.errors import InputError

MAX_LENGTH = 4000
_TOKEN = re.compile(r""""([^"]*)"|'([^']*)'|([<>=!]+|[()]|[^\s<>=!()"']+)|["']""")
_BARE = re.compile(r"""[^\s<>=!()"']+""")


class Token(NamedTuple):
    text: str
    quoted: bool  # then it is never a keyword


def spell(name: str) -> str:
    """As a condition must have it."""
    if _BARE.fullmatch(name):
        return name
    return f"'{name}'" if '"' in name else f'"{name}"'


class Tokens:
    """It notes what was looked for at the end of the text, which is what could complete it."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"the condition is longer than {MAX_LENGTH:,} characters")
        self._tokens: list[Token] = []
        for match in _TOKEN.finditer(text):
            if match.lastindex is None:
                raise InputError(f"the quote at character {match.start() + 1} is not closed")
            self._tokens.append(Token(match[match.lastindex], quoted=match.lastindex < 3))
        self._next = 0
        self.next_words: list[str] = []
        self.next_names: list[str] = []  # subjects, or `type`

    def peek(self, ahead: int = 0) -> Token | None:
        index = self._next + ahead
        return self._tokens[index] if index < len(self._tokens) else None

    def accept(self, words: Collection[str]) -> str | None:
        """Take the next token if it is one of these words, in any letter case."""
        token = self.peek()
        if token is None:
            self.next_words += words
        elif not token.quoted:
            for word in words:
                if word.lower() == token.text.lower():
                    self._next += 1
                    return word
        return None

    def expect(self, words: Collection[str]) -> str:
        return self.accept(words) or self.refuse(f"one of {', '.join(words)}", words)

    def name(self, what: str, of: str | None = None) -> str:
        token = self.peek()
        if token is None and of:
            self.next_names.append(of)
        if token is None or not (token.text if token.quoted else _BARE.fullmatch(token.text)):
            self.refuse(what)
        self._next += 1
        return token.text

    def refuse(
        self, expected: str, words: Collection[str] = (), *, taken: bool = False
    ) -> NoReturn:
        """`taken` blames the token that was read last, rather than the next."""
        self._next -= taken
        before = " ".join(spell(t.text) if t.quoted else t.text for t in self._tokens[: self._next])
        where = f"after '{before[-60:]}'" if before else "at the start"
        token, found = self.peek(), "the end"
        if token:
            found = f"'{token.text:.60}'"
            spellings = {word.lower(): word for word in words}
            if near := get_close_matches(token.text.lower(), spellings, n=1):
                found += f"; did you mean {spellings[near[0]]}?"
        raise InputError(f"{where}, expected {expected}, but found {found}")
