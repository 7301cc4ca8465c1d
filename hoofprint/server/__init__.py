"""The engine as an HTTP service. See docs/server.md."""
