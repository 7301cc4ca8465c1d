import pytest

from hoofprint.eventstore import memory_store, open_store


def _location(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "log.db")


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    return _location(request, tmp_path)


@pytest.fixture
def writer(location):
    with open_store(location, write=True) as store:
        yield store


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def store(request, tmp_path):
    if request.param == "memory":
        opened = memory_store()
    else:
        opened = open_store(_location(request, tmp_path), write=True)
    with opened:
        yield opened
