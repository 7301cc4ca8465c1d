"""The state and the events at any moment. See docs/history.md."""
