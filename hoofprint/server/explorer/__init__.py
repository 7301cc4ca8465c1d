"""The explorer: any moment of a log, in a browser. See docs/explorer.md."""

PAGE_PATH = "/"
FILES_PATH = "/explorer/files/"
"""The page and its files are the same for every log."""

PARTS_PATH = "/explorer/parts/"
"""What the page's script fetches: HTML that shows the log."""
