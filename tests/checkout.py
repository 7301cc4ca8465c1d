"""Where the checkout is, and how to start its command line as a process of its own."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
CLI = str(ROOT / "cli.py")
HOOFPRINT = [sys.executable, CLI]
