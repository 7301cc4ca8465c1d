"""Deciding and committing, replaying, and the live writer."""
