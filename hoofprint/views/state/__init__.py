"""The state as JSON and as tables."""
