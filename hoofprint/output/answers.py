"""The base of every question's typed result."""

from decimal import Decimal

from msgspec import Struct

Exact = int | Decimal
"""A figure that JSON shows as a number with all its digits."""


class Answer(Struct, frozen=True):
    """Its fields are its JSON, in order, and it can be decoded from that JSON again.

    Times are aware `datetime`s. A field that only some answers have defaults to `msgspec.UNSET`.
    Text for people is rendered from the answer alone, without the log.
    """
