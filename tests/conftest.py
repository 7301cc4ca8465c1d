import pytest

pytest_plugins = ["tests.postgres", "tests.programs"]


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "log.db")
