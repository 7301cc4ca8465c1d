"""How two sets of records differ, and how two texts do."""
