"""A cluster scheduler that decides as Apache YuniKorn does, and never forgets.

These names and those of `hoofprint.testing` are the public API. See docs/python.md.
"""

from typing import TYPE_CHECKING

__all__ = [
    "Effect",
    "Event",
    "HoofprintError",
    "Log",
    "Outcome",
    "Result",
    "State",
    "check_invariants",
    "fold",
    "open_log",
]

if TYPE_CHECKING:
    from hoofprint.api import (
        Effect,
        Event,
        HoofprintError,
        Log,
        Outcome,
        Result,
        State,
        check_invariants,
        fold,
        open_log,
    )
else:

    def __getattr__(name):
        """Loads the API on first use, since every command line imports this package."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from hoofprint import api

        return getattr(api, name)

    def __dir__():
        return __all__
