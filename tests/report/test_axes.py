import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofprint.domain.time import LATEST_INSTANT, parse_instant
from hoofprint.output.units import fitting_unit
from hoofprint.report.render.axes import amount_axis, time_axis

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
any_size = st.integers(0, 57).flatmap(lambda bits: st.integers(2**bits, 2 ** (bits + 1)))


@pytest.mark.parametrize(
    ("start", "end", "title", "labels"),
    [
        ("03-01T09:00:05", "03-01T09:00:05.6", "seconds (UTC), from 2026-03-01 09:00:05",
         "05.000|05.200|05.400|05.600"),
        ("03-01T09:00:05", "03-01T09:01:30", "time (UTC), from 2026-03-01",
         "09:00:30|09:01:00|09:01:30"),
        ("03-01T17:10", "03-02T06:00", "time (UTC), from 2026-03-01",
         "18:00|21:00|Mar 02|03:00|06:00"),
        ("03-01T17:10", "03-04T06:00", "time (UTC), from 2026-03-01", "Mar 02|Mar 03|Mar 04"),
        ("01-15", "05-01", "time (UTC)", "Feb 2026|Mar 2026|Apr 2026|May 2026"),
    ],
)  # fmt: skip
def test_times_are_round(start, end, title, labels):
    axis = time_axis(parse_instant(f"2026-{start}"), parse_instant(f"2026-{end}"))
    assert (axis.title, "|".join(tick.label for tick in axis.ticks)) == (title, labels)


@seeded
@given(st.integers(0, LATEST_INSTANT - 10**4), any_size)
def test_any_period_has_a_few_distinct_ticks(start, span):
    ticks = time_axis(start, min(start + span + 10**3, LATEST_INSTANT)).ticks
    assert 1 <= len({tick.label for tick in ticks}) <= len(ticks) <= 5
    assert all(0 <= tick.percent <= 100 for tick in ticks)


@pytest.mark.parametrize(
    ("kind", "highest", "unit", "labels"),
    [
        ("vcore", 48_000, "cores", "0 20 40 60"),
        ("vcore", 300, "cores", "0 0.1 0.2 0.3"),
        ("vcore", 4_008_000, "cores", "0 2k 4k 6k"),
        ("memory", 512 * 2**20, "MiB", "0 200 400 600"),
        ("memory", 3, "bytes", "0 1 2 3"),
        ("nvidia.com/gpu", 1, "nvidia.com/gpu", "0 1"),
    ],
)
def test_amounts_are_round(kind, highest, unit, labels):
    fitted = fitting_unit(kind, highest)
    ticks = amount_axis(highest, fitted).ticks
    assert (fitted.name, " ".join(tick.label for tick in ticks)) == (unit, labels)


@seeded
@given(st.sampled_from(["vcore", "memory", "gpu"]), any_size)
def test_any_amount_fits_its_axis(kind, highest):
    axis = amount_axis(highest, fitting_unit(kind, highest))
    assert highest * (1 - 1e-9) <= axis.top <= 2 * highest
    assert 2 <= len({tick.label for tick in axis.ticks}) == len(axis.ticks) <= 5
