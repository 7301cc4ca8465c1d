"""`apply` and `config set` through a server."""

import json

import httpx
import pytest

from hoofprint.engine.writer import Writer, WriteRefused
from hoofprint.eventstore import open_store
from hoofprint.output.options import account
from hoofprint.server import log_pages, writes
from hoofprint.server.app import reading_app
from tests import eventful
from tests.running import documents, run

WRITER, READER = ({"HOOFPRINT_TOKEN": f"{name}-0123456789abcdef"} for name in ("olga", "rita"))


def send(url, *commands, env=WRITER):
    lines = "\n\n".join(map(json.dumps, commands))  # so command N is on line 2N - 1
    return run("apply", "-", "--json", "--server", url, input=lines, env=env)


def node(name, **more):
    return {"op": "add_node", "node": name, "resources": {"vcore": "1500m"}, **more}


def test_apply_reports_rejections_repeats_and_conflicts(server):
    result = send(server.url, node("a", id="1"), node("a"), node("a", id="1"), node("b", id="1"))
    applied = json.loads(result.stdout)
    first, second = documents("log", "-n", 2, "--to", applied["seq"], "--db", server.db)
    assert (first["actor"], first["resources"]) == ("olga", {"vcore": 1500})
    assert result.exit_code == 3
    assert applied == {
        "commands": 4,
        "repeated": 2,
        "events": 2,
        "seq": first["seq"] + 1,
        "rejected": [{"line": 3, "seq": second["seq"], "reason": second["reason"]}],
        "conflicts": [{"line": 7, "seq": first["seq"]}],
    }
    assert ":7: warning: conflict" in result.stderr


def test_config_set_keeps_its_reason(server):
    arguments = "config", "set", "-", "--reason", "audit season", "--server", server.url
    (done,) = documents(*arguments, input=eventful.config(eventful.WEB), env=WRITER)
    kept = documents("config", "history", "--server", server.url, env=READER)[-1]
    assert (kept["actor"], kept["stated_reason"]) == ("olga", "audit season")
    assert done.items() > kept.items()
    assert run(*arguments, input="partitions: 3", env=WRITER).exit_code == 3


@pytest.mark.parametrize(
    ("env", "more", "message"),
    [
        ({"HOOFPRINT_TOKEN": None}, {}, "it needs a token; put yours in HOOFPRINT_TOKEN"),
        ({"HOOFPRINT_TOKEN": "wrong"}, {}, "it does not know the token in HOOFPRINT_TOKEN"),
        (READER, {}, "this token is read-only. Nothing was written."),
        (WRITER, {"at": 5}, ":3: at: the server keeps the time"),
    ],
)
def test_a_refused_file_writes_nothing(env, more, message, server):
    result = send(server.url, node("never"), node("nor", **more), env=env)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "never" not in documents("state", "--db", server.db)[0]["nodes"]


def test_a_real_server_gives_the_same_answers(server):
    for question in (["state", "--at", 20], ["audit"], ["story", "etl-2"]):
        far = documents(*question, "--server", server.url, env=READER)
        assert far == documents(*question, "--db", server.db)
    token = {"Authorization": f"Bearer {READER['HOOFPRINT_TOKEN']}"}
    usage = server.http.get("/v1/usage?to=30", headers=token).json()
    assert [usage] == documents("usage", "--to", 30, "--db", server.db)


def test_effects_refuses_a_parameter_that_it_would_ignore(server):
    token = {"Authorization": f"Bearer {READER['HOOFPRINT_TOKEN']}"}
    answer = server.http.get("/v1/effects?since=5", headers=token)
    assert answer.status_code == httpx.codes.BAD_REQUEST
    assert answer.json()["detail"] == "there is no parameter since; this route takes after"


@pytest.fixture
def small(switch, tmp_path, monkeypatch):
    """A writer whose server takes two commands, or 300 bytes, at a time."""
    monkeypatch.setattr(log_pages, "MAX_COMMANDS", 2)
    monkeypatch.setattr(log_pages, "MAX_BODY_BYTES", 300)
    with open_store(eventful.write(tmp_path), write=True) as store, Writer(store, "me") as writer:
        app = reading_app(store)
        app.include_router(writes.router(writer))

        async def without_tokens(scope, receive, send):
            await app(scope | {"auth": None}, receive, send)

        switch.to(without_tokens)
        yield writer


def added(writer):
    return sorted({*writer.current_state().partitions["default"].nodes} - {"n1"})


def test_a_long_file_goes_in_parts(small, switch):
    wide = node("d", attributes={"note": "x" * 150})
    result = send(switch.url, node("a"), node("b"), node("c"), wide, node("e", actor="kim"))
    assert (result.exit_code, added(small)) == (0, list("abcde"))
    assert sum(request["path"] == "/v1/commands" for request in switch.requests) == 4
    assert json.loads(result.stdout)["events"] == 5
    actors = [event["actor"] for event in documents("log", "-n", 2, "--server", switch.url)]
    assert actors == [account(), "kim"]


def test_a_line_that_is_too_long_stops_the_file_before_its_first_part(small, switch):
    result = send(switch.url, node("a"), node("b"), node("c"), node("d" * 300))
    assert (result.exit_code, added(small)) == (2, [])
    assert ":7: the server takes at most 300 bytes" in result.stderr


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("not_leader", "were applied. Nothing else was written."),
        ("commit_failed", "Lines 5 to 7 may or may not have been applied"),
    ],
)
def test_a_later_part_that_fails_says_what_was_written(code, message, small, switch, monkeypatch):
    submit = small.submit

    def once(commands):
        if added(small):
            raise WriteRefused(code, "trouble")
        return submit(commands)

    monkeypatch.setattr(small, "submit", once)
    result = send(switch.url, *map(node, "aacde"))
    assert (result.exit_code, added(small)) == (2, ["a"])
    assert [each["line"] for each in json.loads(result.stdout)["rejected"]] == [3]
    assert "trouble. The lines before line 5 of" in result.stderr
    assert message in result.stderr
    assert sum(request["path"] == "/v1/commands" for request in switch.requests) == 2
