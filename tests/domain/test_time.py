import pytest

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import (
    DAY,
    HOUR,
    LATEST_INSTANT,
    LONGEST_DURATION,
    SECOND,
    format_duration,
    format_instant,
    parse_instant,
    parse_seconds,
)


@pytest.mark.parametrize(
    "value",
    [86400.5, "86400.5", "1970-01-02T00:00:00.5Z", "1970-01-02t01:00:00.5+01:00"],
)
def test_spellings_of_one_instant(value):
    assert parse_instant(value) == DAY + SECOND // 2


def test_time_without_a_zone_is_utc():
    assert parse_instant("1970-01-02 00:00") == DAY


@pytest.mark.parametrize("value", [-1, 1.7e12, "soon", "01/02/2026", "1969-12-31", True, "nan"])
def test_unreadable_instant(value):
    with pytest.raises(InputError):
        parse_instant(value)


def test_latest_deadline_is_still_a_date():
    assert format_instant(LATEST_INSTANT + LONGEST_DURATION) == "9299-10-20T00:00:00Z"


def test_seconds_round_up_and_are_bounded():
    assert parse_seconds("0.0000001") == 1
    assert parse_seconds(0.1) == SECOND // 10
    with pytest.raises(InputError, match="300 years"):
        parse_seconds(10**10)


@pytest.mark.parametrize(
    ("duration", "text"),
    [(0, "0s"), (SECOND // 2, "0.5s"), (-150 * SECOND, "-2m30s"), (3 * DAY + 4 * HOUR, "3d4h")],
)
def test_duration_for_people(duration, text):
    assert format_duration(duration) == text
