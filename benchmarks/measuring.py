"""Times whole `hoofprint` processes."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HOOFPRINT = [sys.executable, "-m", "cli"]


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of resident memory
    output: str


def measure(*arguments):
    started = time.perf_counter()
    command = [*HOOFPRINT, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}\n{output}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - started, usage.ru_maxrss * unit / 1e6, output)


def yardstick():
    """The seconds that a fixed loop takes: a unit that carries over between machines."""
    loop = (
        "import time\n"
        "def loop():\n"
        "    started, totals = time.perf_counter(), {}\n"
        "    for n in range(2_000_000):\n"
        "        totals[n % 50_000] = {'vcore': n, 'memory': n + 1}\n"
        "    return time.perf_counter() - started\n"
        "print(loop())"
    )
    # In a process of its own, because a child's peak memory starts from its parent's.
    return float(subprocess.check_output([sys.executable, "-c", loop]))


def write_commands(path, commands):
    with Path(path).open("w") as file:
        file.writelines(json.dumps(command) + "\n" for command in commands)
    return path
