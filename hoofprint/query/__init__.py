"""Finding a moment, a name or a set of events."""
