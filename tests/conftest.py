import pytest

pytest_plugins = ["tests.postgres", "tests.programs"]


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "log.db")


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
