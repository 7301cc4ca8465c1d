"""Checks `hoofprint record` against plain arithmetic over public traces.

    python benchmarks/check_recording.py FOLDER [phillips] [openb] [hpc2n] [--rows N] [--keep DIR]

FOLDER holds the files named in `TRACES`; docs/recording.md says where they are published. Nothing
here imports hoofprint, so that a fault in its readers cannot cancel out.
"""

import argparse
import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from measuring import HOOFPRINT, measure


class Job(NamedTuple):
    name: str
    user: str
    submit: int
    start: int | None
    end: int
    resources: dict
    result: str | None
    held: int = 0


def seconds(text):
    moment = datetime.fromisoformat(text)
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def iso(instant):
    return datetime.fromtimestamp(instant, UTC).isoformat()


def phillips(lines):
    results = {
        "COMPLETED": "succeeded",
        "FAILED": "failed",
        "CANCELLED": "cancelled",
        "TIMEOUT": "timeout",
    }
    for line in lines:
        row = line.split("|")
        submit, eligible, start, end = map(seconds, row[10:14])
        tres = dict(pair.split("=") for pair in row[22].split(","))
        memory = float(tres["mem"][:-1]) * {"M": 2**20, "G": 2**30}[tres["mem"][-1]]
        size = {
            "vcore": int(row[18]) * 1000,
            "memory": round(memory),
            "gpu": int(tres.get("gres/gpu", 0)),
        }
        start = None if row[24] == "None assigned" else start
        yield Job(
            row[0], row[8], submit, start, end, size, results[row[16].split()[0]], eligible - submit
        )


def openb(lines):
    for row in csv.DictReader(lines):
        size = {
            "vcore": int(row["cpu_milli"]),
            "memory": int(row["memory_mib"]) * 2**20,
            "gpu-milli": int(row["num_gpu"]) * int(row["gpu_milli"]),
        }
        start = int(row["scheduled_time"]) if row["scheduled_time"] else None
        result = {"Succeeded": "succeeded", "Failed": "failed"}.get(row["pod_phase"])
        submit, end = int(row["creation_time"]), int(row["deletion_time"])
        yield Job(row["name"], row["qos"], submit, start, end, size, result)


def swf(lines):
    origin = next(int(line.split()[-1]) for line in lines if "UnixStartTime" in line)
    for row in (line.split() for line in lines if line.strip() and not line.startswith(";")):
        submit = origin + int(row[1])
        start = submit + max(int(row[2]), 0)
        result = {"1": "succeeded", "0": "failed", "5": "cancelled"}.get(row[10])
        size = {"vcore": int(row[4]) * 1000}
        yield Job(row[0], f"user{row[11]}", submit, start, start + int(row[3]), size, result)


TRACES = {
    "phillips": ("phillips.log.gz", phillips),
    "openb": ("openb_pod_list_default.csv", openb),
    "hpc2n": ("HPC2N-2002-2.1-cln.swf.gz", swf),
}


def months(jobs):
    first = datetime.fromtimestamp(min(job.submit for job in jobs), UTC)
    year, month, last = first.year, first.month, max(job.end for job in jobs)
    while (start := seconds(f"{year}-{month:02}-01")) < last:
        year, month = year + month // 12, month % 12 + 1
        yield start, min(seconds(f"{year}-{month:02}-01"), last)


def documents(*arguments):
    return [json.loads(line) for line in measure(*arguments, "--json").output.splitlines()]


def usage_differences(jobs, db):
    """Gives the number of figures compared, and those that differ."""
    compared, wrong = 0, []
    for start, end in months(jobs):
        expected = Counter()
        for job in jobs:
            if job.start is not None and (held := min(job.end, end) - max(job.start, start)) > 0:
                expected.update({(job.user, k): n * held for k, n in job.resources.items() if n})
        (answer,) = documents(
            "usage", "--by", "user", "--from", iso(start), "--to", iso(end), "--db", db
        )
        found = {(user, k): n for user, row in answer["rows"].items() for k, n in row.items()}
        for key in expected.keys() | found.keys():
            compared += 1
            if expected[key] != found.get(key, 0):
                wrong.append((iso(start), key, expected[key], found.get(key)))
    return compared, wrong


def job_differences(jobs, answers):
    found = {answer["app"]: answer for answer in answers}
    wrong = [] if len(answers) == len(jobs) else [("count", len(jobs), len(answers))]
    for job in jobs:
        expected = {
            "user": job.user,
            "wait_s": (job.end if job.start is None else job.start) - job.submit,
            "run_s": 0 if job.start is None else job.end - job.start,
            "allocations": job.start is not None,
            "result": job.result,
            "held_s": job.held,
        }
        answer = found.get(job.name, {})
        answer = {
            **answer,
            "allocations": bool(answer.get("allocations")),
            "held_s": answer.get("held_s") or 0,
        }
        wrong += [
            (job.name, k, n, answer.get(k)) for k, n in expected.items() if answer.get(k) != n
        ]
    return len(jobs), wrong


def check(name, source, folder, rows):
    with (gzip.open if source.suffix == ".gz" else open)(source, "rt") as file:
        lines = file.readlines()[:rows]
    trace, whole, parts = (folder / f"{name}{end}" for end in (".txt", "-recorded.db", "-parts.db"))
    if whole.exists() or parts.exists():
        sys.exit(f"{folder} has logs of {name} already")
    trace.write_text("".join(lines))
    jobs = list(TRACES[name][1](lines))
    before = sum(os.times()[2:4])
    run = measure("record", trace, "--db", whole, "--json")
    cpu, events = sum(os.times()[2:4]) - before, json.loads(run.output)["events"]
    print(
        f"{name}: {len(jobs):,} jobs, {events:,} events, {cpu:.1f} CPU s, "
        f"{run.megabytes:.0f} MB of memory, {whole.stat().st_size / 1e6:.0f} MB of log"
    )
    answers = documents("jobs", "--db", whole)
    yield "jobs", job_differences(jobs, answers)
    yield "usage by user and month", usage_differences(jobs, whole)
    yield (
        "events from the same file again",
        (1, [d["events"] for d in documents("record", trace, "--db", whole) if d["events"]]),
    )

    submits = sorted(job.submit for job in jobs)
    for cut in (submits[len(jobs) // 3], submits[2 * len(jobs) // 3] + 1):
        measure("record", trace, "--db", parts, "--until", iso(cut), "--json")
    measure("record", trace, "--db", parts, "--json")
    in_parts = {answer["app"]: answer | {"seq": 0} for answer in documents("jobs", "--db", parts)}
    differing = [a["app"] for a in answers if in_parts.pop(a["app"], None) != a | {"seq": 0}]
    yield "jobs, in three parts", (len(answers), differing + list(in_parts))
    yield "usage, in three parts", usage_differences(jobs, parts)
    audit = subprocess.run(
        [*HOOFPRINT, "audit", "--redecide", "--db", parts],
        capture_output=True,
        text=True,
        check=False,
    )
    yield (
        "audit --redecide of the three parts",
        (1, [audit.stdout + audit.stderr] * bool(audit.returncode)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("traces", nargs="*", help=f"of {', '.join(TRACES)}; by default all")
    parser.add_argument("--rows", type=int, help="read only this many lines of each file")
    parser.add_argument("--keep", type=Path, help="leave the logs in this folder")
    options, failed = parser.parse_args(), False
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.traces or TRACES:
            source = options.folder / TRACES[name][0]
            for what, (compared, wrong) in check(
                name, source, options.keep or Path(scratch), options.rows
            ):
                print(f"  {what}: {compared:,} compared, {len(wrong):,} wrong", *wrong[:3])
                failed |= bool(wrong)
    sys.exit(failed)


if __name__ == "__main__":
    main()
