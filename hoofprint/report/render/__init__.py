"""The report as one HTML page that needs no script, network or other file."""
