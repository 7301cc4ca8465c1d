"""States, stories, differences and periods for a terminal."""
