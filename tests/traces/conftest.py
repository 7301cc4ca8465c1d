from pathlib import Path

import pytest


@pytest.fixture
def sample():
    return lambda name: (Path(__file__).parent / "samples" / name).read_text(encoding="utf-8")


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
