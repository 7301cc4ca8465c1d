"""Parsed, a value of two bytes can take hundreds. So a long text's values are counted first."""

import re
from itertools import islice

from hoofprint.domain.errors import InputError

# Up to the next comma or opening bracket outside a string. It cannot fail, so it never backtracks.
_VALUE = re.compile(rb'(?:"(?:[^"\\]++|\\.?)*+"?|[^,\[{"]++)*+.?', re.DOTALL)


def limit_values(text: bytes, most: int) -> None:
    if len(text) > most and any(islice(_VALUE.finditer(text), most + 1, None)):
        raise InputError(f"the JSON holds more than {most:,} values")
