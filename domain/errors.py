"""Failures that a user can act on. Anything else is a bug."""


class HoofprintError(Exception):
    """Its message is written for the user, and needs no traceback."""


class InputError(HoofprintError, ValueError):
    """A file, command or argument cannot be read."""
