import pytest

from tests.compatibility.surface import SURFACES, pinned


@pytest.mark.parametrize("surface", SURFACES, ids=lambda surface: surface.__name__)
def test_what_was_promised_is_still_there(surface):
    facts, pins = set(surface()), pinned(surface)
    assert not pins - facts, "this would break a caller or a stored log"
    assert not facts - pins, "to promise these too, run `python -m tests.compatibility.surface`"
