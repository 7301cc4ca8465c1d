import pytest

from hoofprint.eventstore import Row, StoreError
from hoofprint.eventstore.chain import EMPTY, head_of, seal, verify
from tests.eventstore.logs import ticks


def rows_at(*times):
    events = [event for seq, at in enumerate(times, 1) for event in ticks(seq, 1, at=at)]
    return [Row(*values) for values in seal(events, EMPTY)]


def test_time_may_stand_still():
    rows = rows_at(5, 5, 6)
    assert list(verify(rows, EMPTY)) == rows


def test_time_never_goes_back_even_under_good_hashes():
    first, second = rows_at(5, 4)
    for rows, after in [([first, second], EMPTY), ([second], head_of(first))]:
        with pytest.raises(StoreError, match="the time of event 2 is out of order"):
            list(verify(rows, after))
