"""A summary of a whole log, cached outside it: its load over time, and where each name occurs."""
