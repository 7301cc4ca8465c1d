"""Starts the `hoofprint` command from a checkout: `python cli.py --help`."""

from hoofprint.cli import main

if __name__ == "__main__":
    main()
