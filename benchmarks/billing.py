"""`bill` of a month and `usage` of a day, against `state --at`, each from a cold start.

    python -m benchmarks.billing LOG [--runs N]

LOG is a SQLite log of several months, such as HPC2N's. It times the month with the most events and
the median one. The exit code is 1 if either bill takes over 5 times as long as `state --at`.
"""

import argparse
import sqlite3
import statistics
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import measure

MOST_TIMES = 5
MONTHS = """
SELECT strftime('%Y-%m', at / 1000000, 'unixepoch'), count(*) FROM events GROUP BY 1 ORDER BY 2
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with closing(sqlite3.connect(f"{options.log.resolve().as_uri()}?mode=ro", uri=True)) as log:
        months = log.execute(MONTHS).fetchall()
    worst = 0
    with TemporaryDirectory() as folder:
        rates = Path(folder, "rates.yaml")
        rates.write_text("{currency: EUR, rates: {vcore: 0.04, memory: 0.005}}")
        for month, events in (months[len(months) // 2], months[-1]):
            calls = [
                ["state", "--at", f"{month}-15"],
                ["bill", "--month", month, "--rates", rates],
                ["usage", "--from", f"{month}-15", "--to", f"{month}-16"],
            ]
            rounds = [
                [measure(*call, "--db", options.log, "--json").seconds for call in calls]
                for _ in range(options.runs)
            ]
            state, bill, usage = map(statistics.median, zip(*rounds, strict=True))
            worst = max(worst, bill / state)
            print(
                f"{month}, {events:,} events: state {state:.2f} s, "
                f"bill {bill:.2f} s ({bill / state:.1f}x), usage of a day {usage:.2f} s"
            )
    sys.exit(worst > MOST_TIMES)


if __name__ == "__main__":
    main()
