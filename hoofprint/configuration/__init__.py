"""Checking, setting and looking back at queues.yaml. See docs/configuration.md."""
