import pytest

from hoofprint.eventstore import open_store
from hoofprint.server.app import reading_app
from tests import eventful
from tests.remote.serving import Switch, serving
from tests.server.servers import Server

TOKENS = "olga read-write olga-0123456789abcdef\nrita read-only rita-0123456789abcdef\n"


@pytest.fixture(scope="session")
def switch():
    app = Switch()
    with serving(app) as app.url:
        yield app


@pytest.fixture(scope="session")
def db(tmp_path_factory):
    return eventful.write(tmp_path_factory.mktemp("remote"))


@pytest.fixture(scope="session")
def routes(db):
    with open_store(db) as store:
        yield reading_app(store)


@pytest.fixture
def url(switch, routes):
    return switch.to(routes)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real one, with tokens."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "tokens").write_text(TOKENS)
    with Server(str(eventful.write(folder)), "--tokens", str(folder / "tokens")) as running:
        yield running
