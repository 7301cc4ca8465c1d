"""Moving a log in and out of files, and remaking its snapshots. See docs/archive.md."""
