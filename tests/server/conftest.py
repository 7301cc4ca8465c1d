import pytest

from tests.server.servers import Server, cluster


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "log.db")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Shared by a module's tests, each of which uses names of its own."""
    with Server(str(tmp_path_factory.mktemp("server") / "log.db")) as running:
        running.send(*cluster(vcore=100_000))
        yield running
