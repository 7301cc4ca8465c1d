"""From text to a function of the state. No text is ever run as code.

either     = both {"or" both}
both       = term {"and" term}
term       = "not" term | "(" either ")" | value COMPARISON (value | constant)
value      = SUBJECT [NAME] ["in" QUEUE] FIELD [TYPE]
"""

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import MILLI, VCORE, parse_quantity
from hoofprint.domain.settings import ROOT
from hoofprint.projections.state import Cluster
from hoofprint.timetravel.conditions.fields import SUBJECTS, Field, Reading, pod_subject, reader
from hoofprint.timetravel.conditions.tokens import Tokens

MAX_DEPTH = 32
CORES = "cores"
EXAMPLE = "queue root.a pending cores > 100"

_EQUALITIES = {"=": operator.eq, "==": operator.eq, "is": operator.eq, "!=": operator.ne}
_ORDERS = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "above": operator.gt,
    "below": operator.lt,
}
Read = Callable[[Cluster], Reading]


class Expression(NamedTuple):
    text: str
    read: Read
    is_condition: bool
    kind: str  # the resource type, if it is an amount
    mentions: list[tuple[str, str]]  # each name, after its subject or `type`
    pods: dict[str, list[str]]  # the keys behind each NAMESPACE/NAME; `check_mentions` finds them


class _Value(NamedTuple):
    read: Read
    field: Field
    kind: str


def parse_condition(text: str) -> Expression:
    return _parse(text, bare_value=False)


def parse_expression(text: str) -> Expression:
    """A condition, or just a value."""
    return _parse(text, bare_value=True)


def _parse(text: str, *, bare_value: bool) -> Expression:
    return Parser(Tokens(text), bare_value=bare_value).whole(" ".join(text.split()))


class Parser:
    def __init__(self, tokens: Tokens, *, bare_value: bool) -> None:
        self._tokens = tokens
        self._may_be_bare = bare_value
        self._bare: _Value | None = None
        self._mentions: list[tuple[str, str]] = []
        self._pods: dict[str, list[str]] = {}

    def whole(self, text: str) -> Expression:
        read = self._either(0)
        if self._tokens.peek():
            self._tokens.refuse("and, or, or the end", ("and", "or"))
        kind = self._bare.kind if self._bare else ""
        return Expression(text, read, self._bare is None, kind, self._mentions, self._pods)

    def _either(self, depth: int) -> Read:
        return self._joined("or", any, lambda: self._joined("and", all, lambda: self._term(depth)))

    def _joined(self, word: str, combine: Callable[[Any], bool], part: Callable[[], Read]) -> Read:
        parts = [part()]
        while not self._bare and self._tokens.accept([word]):
            parts.append(part())
        if len(parts) == 1:
            return parts[0]
        return lambda cluster: combine(read(cluster) for read in parts)

    def _term(self, depth: int) -> Read:
        tokens = self._tokens
        if depth > MAX_DEPTH:
            raise InputError(f"the condition is nested more than {MAX_DEPTH} deep")
        may_be_bare, self._may_be_bare = self._may_be_bare, False
        if tokens.accept(["not"]):
            negated = self._term(depth + 1)
            return lambda cluster: not negated(cluster)
        if tokens.accept(["("]):
            inner = self._either(depth + 1)
            if not tokens.accept([")"]):
                tokens.refuse("and, or, or )", ("and", "or"))
            return inner
        subject = tokens.accept(SUBJECTS) or tokens.refuse(
            f"one of {', '.join(SUBJECTS)} (as in: {EXAMPLE})", SUBJECTS
        )
        left = self._value(subject)
        comparisons = _EQUALITIES if left.field.sort == "word" else _ORDERS | _EQUALITIES
        word = tokens.accept(comparisons)
        if word is None and may_be_bare and not tokens.peek():
            self._bare = left
            return left.read
        if word is None:
            hint = "" if tokens.peek() else " (a shell takes > and < unless they are quoted)"
            tokens.refuse(f"one of {' '.join(comparisons)}{hint}", comparisons)
        compare = operator.ne if word == "is" and tokens.accept(["not"]) else comparisons[word]
        return self._comparison(left, compare)

    def _comparison(self, left: _Value, compare: Callable[[Any, Any], Any]) -> Read:
        read = left.read
        if left.field.sort == "word":
            constant: object = self._word(left.field)
        elif subject := self._tokens.accept(SUBJECTS):
            right = self._value(subject)
            if (right.field.sort, right.kind) != (left.field.sort, left.kind):
                raise InputError(f"{_noun(left)} cannot be compared with {_noun(right)}")
            return lambda cluster: compare(read(cluster), right.read(cluster))
        else:
            constant = self._number(left.kind)
        return lambda cluster: compare(read(cluster), constant)

    def _value(self, word: str) -> _Value:
        subject, name, queue, kind = SUBJECTS[word], "", ROOT, ""
        if subject.known:
            name = self._name(word)
        if word == "ask" and "/" in name:
            subject = pod_subject(self._pods.setdefault(name, [name]))
        if subject.per_queue and self._tokens.accept(["in"]):
            queue = self._name("queue")
        field = subject.fields[self._tokens.expect(subject.fields)]
        if field.sort == "amount":
            kind = self._resource_type()
        return _Value(reader(subject, name, queue, field, kind), field, kind)

    def _name(self, subject: str) -> str:
        name = self._tokens.name(f"the name of the {subject}", of=subject)
        name = name.lower() if subject == "queue" else name
        self._mentions.append((subject, name))
        return name

    def _resource_type(self) -> str:
        if usual := self._tokens.accept([CORES, VCORE, "memory"]):
            return VCORE if usual == CORES else usual
        expected, token = "a resource type such as cores or memory", self._tokens.peek()
        if token and not token.quoted and token.text.lower() in _ORDERS | _EQUALITIES:
            self._tokens.refuse(expected)
        kind = self._tokens.name(expected, of="type")
        self._mentions.append(("type", kind))
        return kind

    def _word(self, field: Field) -> str:
        if not field.names:
            return self._tokens.expect(field.choices)
        return self._tokens.accept(field.choices) or self._name(field.names)

    def _number(self, kind: str) -> int | Fraction:
        expected = "an amount such as 8, 500m or 2Gi" if kind else "a number"
        text = self._tokens.name(expected)
        try:
            # In thousandths, so that `> 0.5` is not rounded to `> 1`. GiB and GB are Gi and G.
            thousandths = parse_quantity(VCORE, text.removesuffix("B"))
        except InputError:
            self._tokens.refuse(f"{expected}, below 9P", SUBJECTS, taken=True)
        if kind == VCORE:
            return thousandths
        return Fraction(thousandths, MILLI) if thousandths % MILLI else thousandths // MILLI


def _noun(value: _Value) -> str:
    return f"an amount of {value.kind}" if value.kind else f"a {value.field.sort}"
