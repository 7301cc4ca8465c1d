"""Taking room back: for a guarantee, for a required node, and after a quota change."""
