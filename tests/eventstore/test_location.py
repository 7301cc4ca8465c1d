from pathlib import Path

import pytest

from hoofprint.eventstore import StoreError
from hoofprint.eventstore.location import parse_location


@pytest.mark.parametrize(
    ("location", "path"),
    [
        ("a.db", "a.db"),
        ("sqlite:///a.db", "a.db"),
        ("sqlite:////x/a.db", "/x/a.db"),
        ("a:b", "a:b"),
    ],
)
def test_files(location, path):
    assert parse_location(location) == Path(path)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgres://ana:secret@db:5432/log", "postgresql://ana@db:5432/log"),
        ("postgresql+psycopg://ana:sec:r?et@db/log", "postgresql://ana@db/log"),
        ("postgresql://a:1,[::1]:2/log?password=secret", "postgresql://a:1,[::1]:2/log"),
        ("postgresql:///log?sslpassword=secret&host=/tmp", "postgresql:///log?host=/tmp"),
    ],
)
def test_a_server_is_shown_without_its_password(url, shown):
    assert parse_location(url).location == shown


@pytest.mark.parametrize(
    "location",
    [
        "postgresql://ana:p@secret@db/log",
        "postgresql://ana:p/secret@db/log",
        "postgresql://ana:secret/log",
        "postgresql://db:5432?password=p@secret",
        "mysql://ana:secret@db/log",
        "host=db password=secret",
        Path("postgresql://ana:secret@db/log"),
        "",
    ],
)
def test_a_malformed_location_is_not_quoted(location):
    with pytest.raises(StoreError) as caught:
        parse_location(location)
    assert "secret" not in str(caught.value)
