import pytest

from tests.server.yunikorn.history import COMMANDS, Site


@pytest.fixture(scope="module")
def site():
    return Site(COMMANDS)
