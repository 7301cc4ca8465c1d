"""Parsed, a value of two bytes can take hundreds. So a long text's values are counted first."""

import re
from itertools import islice

from hoofprint.domain.errors import InputError

# Up to the next comma or opening bracket outside a string. It cannot fail, so it never backtracks.
_VALUE = re.compile(rb'(?:"(?:[^"\\]++|\\.?)*+"?|[^,\[{"]++)*+.?', re.DOTALL)
# The same, but closing brackets count too.
_MARK = re.compile(rb'(?:"(?:[^"\\]++|\\.?)*+"?|[^,\[\]{}"]++)*+(.?)', re.DOTALL)
_DEPTH = {b"[": 1, b"{": 1, b"]": -1, b"}": -1}


def has_more_items(array: bytes, most: int) -> bool:
    """Whether a JSON array has over `most` items, not counting what is inside them."""
    if array.count(b",") < most:
        return False
    depth = commas = 0
    for match in _MARK.finditer(array):
        depth += _DEPTH.get(mark := match[1], 0)
        if depth == 1 and mark == b"," and (commas := commas + 1) >= most:
            return True
    return False


def limit_values(text: bytes, most: int) -> None:
    if len(text) > most and any(islice(_VALUE.finditer(text), most + 1, None)):
        raise InputError(f"the JSON holds more than {most:,} values")
