"""Usage and jobs as tables and CSV."""
