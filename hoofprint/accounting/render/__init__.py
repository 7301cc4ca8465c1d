"""Usage and jobs as tables, CSV and JSON."""
