"""The same file saved another way, and files that no one meant to save."""

import gzip
import os
import random

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import as_quantities
from hoofprint.domain.time import format_instant
from hoofprint.traces import open_trace, read_nodes

FILES = ["small.swf", "sacct.txt", "xdmod.txt", "openb_pods.csv", "jobs.csv"]
WAYS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "title": lambda text: "Jobs of March, by submit\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n"),
    "upper-case header": lambda text: text if text[0].isdigit() else upper_first_line(text),
    "semicolons": lambda text: text.replace("|" if text.count("|") > 9 else ",", ";"),
}


def upper_first_line(text):
    first, rest = text.split("\n", 1)
    return f"{first.upper()}\n{rest}"


def contents(path):
    trace = open_trace(path)
    return trace.format, trace.machine, trace.skipped, list(trace.jobs())


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("way", WAYS)
def test_saved_another_way(sample, saved, file, way):
    assert contents(saved(WAYS[way](sample(file)))) == contents(saved(sample(file)))


def test_a_pipe(sample, saved):
    reading, writing = os.pipe()
    os.write(writing, gzip.compress(sample("sacct.txt").encode()))
    os.close(writing)
    assert contents(f"/dev/fd/{reading}") == contents(saved(sample("sacct.txt")))
    os.close(reading)


def submit_times(saved, *dates, title="submit"):
    path = saved(f"{title};runtime;cpus\n" + "".join(f"{date};1;1\n" for date in dates))
    return [format_instant(job.submit) for job in open_trace(path).jobs()]


@pytest.mark.parametrize(
    "date",
    [
        "2026-03-14 17:05",
        "2026-03-14t18:05:00+01:00",
        "2026/3/14 17:05:00 UTC",
        "14.03.2026 17:05",
        "3/14/2026 5:05 pm",
        "14-Mar-2026 17:05",
        "March 14, 2026 5:05 PM",
        "Sat Mar 14 17:05:00 2026",
        "1773507900",
    ],
)
def test_date_spellings(saved, date):
    assert submit_times(saved, date) == ["2026-03-14T17:05:00Z"]


def test_a_later_date_settles_day_and_month(saved):
    assert submit_times(saved, "01/02/2026", "25/02/2026")[0] == "2026-02-01T00:00:00Z"
    assert submit_times(saved, "01/02/2026", "02/25/2026")[0] == "2026-01-02T00:00:00Z"


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/02/2026"], "line 2: .* the day or the month may come first"),
        (["25/02/2026", "02/25/2026"], "line 3: .* not a date with the day first"),
        (["01/02/26"], "only two digits"),
        (["46083.4", "46084"], "may be seconds or dates"),
        (["20260301"], "may be seconds or dates"),
        (["2026-03-01 10:00 CET"], "not a date"),
        (["1969-03-01"], "outside the years"),
    ],
)
def test_unclear_dates(saved, dates, message):
    with pytest.raises(InputError, match=message):
        submit_times(saved, *dates)


def test_a_unit_in_the_title_settles_a_number(saved):
    assert submit_times(saved, "46800", title="submit_s") == ["1970-01-01T13:00:00Z"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda start: start + b"x" * 2**21, "line 2: longer than the limit"),
        (lambda start: gzip.compress(start + (b" " * 999 + b"\n") * 20_000), "expands more than"),
        (lambda start: start + b'"\n",' * 2**19, "line 2: a stray quote"),
        (lambda start: gzip.compress(start)[:-5], "damaged or cut short"),
        (lambda start: start.decode().encode("utf-16"), "line 1: this is not UTF-8"),
    ],
)
def test_refusals(saved, make, message):
    with pytest.raises(InputError, match=message):
        open_trace(saved(make(b"submit,runtime,cpus\n")))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        open_trace(tmp_path / "absent")


def commands_from(path, file):
    if "nodes" in file:
        for node in read_nodes(path):
            resources = as_quantities(node.resources)
            yield {"op": "add_node", "node": node.name, "resources": resources}
        return
    for job in open_trace(path).jobs():
        end = format_instant(job.submit + job.run_time)
        yield {"op": "add_app", "app": job.name, "user": job.user, "queue": job.queue, "at": end}
        yield {"op": "ask", "app": "a", "key": job.name, "resources": as_quantities(job.resources)}


@pytest.mark.parametrize("file", [*FILES, "nodes.csv", "openb_nodes.csv"])
def test_damage_gives_valid_commands_or_a_clean_error(sample, saved, file):
    rng, refused = random.Random(1), 0
    for _ in range(100):
        data = bytearray(sample(file).encode())
        at = rng.randrange(len(data))
        data[at : at + rng.randrange(3)] = rng.choice([*b'- . " | , e99 \xff'.split(), b"9" * 25])
        try:
            commands = list(commands_from(saved(bytes(data)), file))
        except InputError:
            refused += 1
            continue
        for command in commands:
            parse_command(command)
    assert 0 < refused < 100
