"""`--tz` and HOOFPRINT_TZ. Berlin's clocks went forward on 2026-03-29, and back on 10-25."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from hoofprint.output.units import clock
from hoofprint.output.zones import in_zone, zone_name
from tests.running import apply, documents, output, run


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("zones") / "log.db"
    apply(path, *({"op": "tick", "at": f"{year}-01-01"} for year in (2025, 2026)))
    apply(path, {"op": "tick", "at": "2026-12-01"})
    return path


@pytest.mark.parametrize(
    ("zone", "typed", "instant"),
    [
        ("Europe/Berlin", "2026-02-01", "2026-01-31T23:00:00Z"),
        ("europe/berlin", "2026-07-01 12:00", "2026-07-01T10:00:00Z"),
        ("Europe/Berlin", "2026-07-01T12:00Z", "2026-07-01T12:00:00Z"),
        ("Europe/Berlin", "2026-10-25T02:30+01:00", "2026-10-25T01:30:00Z"),
        ("+05:30", "2026-02-01", "2026-01-31T18:30:00Z"),
        ("UTC-03:00", "2026-02-01", "2026-02-01T03:00:00Z"),
    ],
)
def test_times_are_read_in_the_zone_and_json_stays_in_utc(db, zone, typed, instant):
    assert documents("usage", "--db", db, "--from", typed, "--tz", zone)[0]["from"] == instant


def test_text_is_in_the_zone_of_the_variable_unless_the_option_differs(db):
    env = {"HOOFPRINT_TZ": "Asia/Tokyo"}
    assert "2026-12-01 09:00:00 Asia/Tokyo" in output("usage", "--db", db, env=env)
    assert "2026-12-01 00:00:00 UTC" in output("usage", "--db", db, "--tz", "utc", env=env)
    assert run("usage", "--by", "nothing", env=env).exit_code == 2
    assert zone_name() == "UTC"


@pytest.mark.parametrize(
    ("zone", "typed", "message"),
    [
        ("Europe/Berlin", "2026-03-29T02:30", "does not exist in Europe/Berlin"),
        ("Europe/Berlin", "2026-10-25T02:30", "02:30:00+02:00 or 2026-10-25T02:30:00+01:00"),
        ("Berlin", "2026-02-01", "did you mean Europe/Berlin?"),
        ("Europe", "2026-02-01", "there is no time zone"),
        ("../x", "2026-02-01", "there is no time zone"),
        ("+25:00", "2026-02-01", "there is no time zone"),
    ],
)
def test_what_names_no_one_instant_is_refused(db, zone, typed, message):
    result = run("state", "--db", db, "--at", typed, "--tz", zone)
    assert result.exit_code == 2
    assert message in result.stderr


def test_threads_keep_their_own_zones():
    both = Barrier(2)

    def show(zone):
        with in_zone(zone):
            both.wait()
            shown = clock(0)
            both.wait()
        return shown

    with ThreadPoolExecutor(2) as pool:
        shown = list(pool.map(show, ["Asia/Tokyo", "America/Lima"]))
    assert shown == ["1970-01-01 09:00:00", "1969-12-31 19:00:00"]
