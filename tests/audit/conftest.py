import shutil

import pytest

from tests.audit.forging import write_log


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_log(tmp_path_factory.mktemp("original") / "log.db")


@pytest.fixture
def db(original, tmp_path):
    return shutil.copy(original, tmp_path / "log.db")
