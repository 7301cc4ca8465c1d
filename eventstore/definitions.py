"""Recognising the SQL that the migrations ran, without the cost of importing Alembic."""

import re
from hashlib import sha256


def fingerprint(sql: str) -> str:
    """The same for two statements that differ only in layout."""
    return sha256(" ".join(re.findall(r"\w+|\S", sql, re.ASCII)).encode()).hexdigest()[:32]
