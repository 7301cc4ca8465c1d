"""Each case against a plain one of the same size, in CPU seconds of a whole `hoofprint apply`.

    python -m benchmarks.cliffs [--scale N] [CASE...]

A case may take twice as long as the plain one. With `--scale N` it is timed against itself at N
times the size instead, which may take 1.5 N times as long. The exit code is 1 if one takes longer.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.against_release import cost
from benchmarks.cliff_cases import backlogs, contention, filters
from benchmarks.measuring import write_commands

CASES = {case.__name__: case for case in (*backlogs.CASES, *filters.CASES, *contention.CASES)}


def seconds(commands):
    with TemporaryDirectory() as folder:
        file = write_commands(Path(folder, "commands.jsonl"), commands)
        return cost(Path(__file__).parents[1], "apply", file, "--db", Path(folder, "log.db")).cpu_s


def meets_target(name, scale):
    case = CASES[name]
    base, hard = seconds(case(1, hard=scale > 1)), seconds(case(scale, hard=True))
    target = 1.5 * scale if scale > 1 else 2
    met = hard / base <= target
    verdict = "" if met else f", more than {target:g}x"
    print(f"{name}: {hard:.2f} s against {base:.2f} s, {hard / base:.1f}x{verdict}", flush=True)
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--scale", type=int, default=1)
    given = parser.parse_args()
    if unknown := sorted(set(given.cases) - CASES.keys()):
        parser.error(f"no such case: {', '.join(unknown)}")
    results = [meets_target(name, given.scale) for name in given.cases or CASES]
    sys.exit(not all(results))
