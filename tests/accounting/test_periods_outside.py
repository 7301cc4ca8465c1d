"""A period that the log does not reach is unknown, not idle."""

import pytest

from tests.running import apply, run


@pytest.mark.parametrize(
    ("question", "is_covered"),
    [
        ("bill --month 2026-02", False),
        ("bill --month 2026-03", True),
        ("bill --month 2026-04", False),
        ("usage --from 2026-04-01", False),
        ("usage --from 2026-03-01", True),
    ],
)
def test_only_a_period_in_the_log_is_called_idle(tmp_path, question, is_covered):
    db = tmp_path / "log.db"
    config = "partitions: [{name: default, queues: [{name: root}]}]"
    apply(
        db,
        {"op": "configure", "config": config, "at": "2026-03-02T09:00:00Z"},
        {"op": "tick", "at": "2026-03-03T09:00:00Z"},
    )
    text = run(*question.split(), "--db", db).stdout
    assert ("Nothing was used" in text) is is_covered
    assert ("The log covers no time" in text) is not is_covered
