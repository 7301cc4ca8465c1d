"""The file of tokens, and a server that has one."""

import pytest

from hoofprint.domain.errors import InputError
from hoofprint.server.tokens import MAX_FILE_BYTES, Holder, Tokens
from tests.running import documents
from tests.server.servers import Server, cluster

WRITER, READER = "w-0123456789abcdef", "r-0123456789abcdef=="
FILE = f"slurm read-write {WRITER}\ngrafana read-only {READER}\n"


def read(tmp_path, content):
    (path := tmp_path / "tokens").write_bytes(content)
    return Tokens(path)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        "\ufeff" + FILE.replace("\n", "\r\n"),
        "# who may ask\n\n" + FILE.replace("\n", "  # until May\n"),
        "Name;Access;Token\n" + FILE.replace(" ", ";").replace("read-only", "Read-Only"),
        FILE.replace(" ", "\t").replace("slurm", '"slurm"'),
    ],
)
def test_the_file_as_people_save_it(tmp_path, text):
    tokens = read(tmp_path, text.encode())
    assert tokens.holder_of(WRITER) == Holder("slurm", may_write=True)
    assert tokens.holder_of(READER) == Holder("grafana", may_write=False)
    assert [tokens.holder_of(wrong) for wrong in ("", WRITER[:-1], "slurm", "é")] == [None] * 4


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (f"{WRITER}\n".encode(), ":1: expected NAME ACCESS TOKEN"),
        (f"\nslurm {WRITER} read-write".encode(), ":2: the second field"),
        (f"{WRITER} read-write slurm".encode(), ":1: the third field"),
        (f"{FILE}other read-only {WRITER}".encode(), ":3: an earlier line has the same token"),
        (f"{WRITER} read-write {WRITER}".encode(), "a token is also a name"),
        (f"a\0 read-write {WRITER}".encode(), "all printable"),
        (FILE.encode("utf-16"), "save it as UTF-8"),
        (b"# nobody\n", "there are no tokens"),
        pytest.param(b" " * (MAX_FILE_BYTES + 1), "larger than 1 MiB", id="large"),
    ],
)
def test_a_bad_file_is_refused_without_quoting_it(tmp_path, content, words):
    with pytest.raises(InputError, match=words) as error:
        read(tmp_path, content)
    assert WRITER not in str(error.value)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    (folder / "tokens").write_text(FILE)
    with Server(str(folder / "log.db"), "--tokens", folder / "tokens") as server:
        server.send(*cluster(), headers=bearer(WRITER))
        yield server


def test_every_route_but_health_needs_a_token(guarded):
    spec, open_paths = guarded.get("/openapi.json"), set()
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            headers = ({}, bearer(WRITER + "x"), {"Authorization": f"Basic {WRITER}"})
            statuses = {guarded.http.request(method, path, headers=h).status_code for h in headers}
            if operation.get("security", spec["security"]):
                assert statuses == {401}, path
            else:
                open_paths.add(path)
                assert statuses == {200}, path
    assert open_paths == {"/healthz", "/readyz"}
    assert "/metrics" in spec["paths"]
    assert guarded.http.get("/docs/files/swagger-ui.css").status_code == 200
    assert guarded.http.get("/docs/%2E%2E/v1/state").status_code == 404


def test_a_read_only_token_only_reads(guarded):
    headers = bearer(READER) | {"Host": "scheduler.example"}
    assert guarded.http.get("/v1/state", headers=headers).status_code == 200
    response = guarded.post({"op": "tick"}, headers=headers)
    assert (response.status_code, response.json()["detail"]) == (403, "this token is read-only")


def test_the_tokens_name_is_the_actor(guarded):
    forged = [{"op": "tick", "actor": "boss"}, {"op": "remove_app", "app": "x", "actor": "boss"}]
    guarded.send(*forged, headers=bearer(WRITER))
    events = documents("log", "--db", guarded.db)
    assert {event["actor"] for event in events if "actor" in event} == {"slurm"}
    assert "boss" not in str(events)


def test_no_token_is_repeated(guarded):
    answers = [
        guarded.http.get(f"/v1/state?access_token={WRITER}"),
        guarded.http.get("/v1/state", headers=bearer(WRITER + "x")),
        guarded.post({"op": "tick"}, headers=bearer(WRITER)),
    ]
    texts = [*(a.text for a in answers), guarded.errors(), documents("log", "--db", guarded.db)]
    assert WRITER not in str(texts)
