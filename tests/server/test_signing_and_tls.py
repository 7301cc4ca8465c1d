"""A server that signs checkpoints, over TLS."""

import ssl
import subprocess

import httpx
import pytest

from tests.programs import find_program
from tests.running import output, run
from tests.server.servers import PATIENCE_S, Server, ask, cluster


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for name in ("tls", "other"):
        files = f"-keyout {name}.key -out {name}.crt"
        subprocess.run([find_program("openssl"), *f"{request} {files}".split()], check=True)
    return tmp_path / "tls.crt"


def test_the_checkpoint_follows_the_log(certificate, tmp_path):
    key, db = output("keygen", "example.org/live", "-o", "secret").strip(), tmp_path / "live.db"
    options = "--tls-cert", certificate, "--tls-key", tmp_path / "tls.key"
    trust = ssl.create_default_context(cafile=certificate)
    with (
        Server(db, *options, "--sign", tmp_path / "secret") as server,
        httpx.Client(base_url=server.url, verify=trust, timeout=PATIENCE_S, trust_env=False) as web,
    ):
        assert server.url.startswith("https://")
        notes = []
        for commands in (cluster(), [ask("one")]):
            assert web.post("/v1/commands", json=commands).status_code == 200
            notes.append(web.get("/v1/checkpoint").text)
        assert "/v1/checkpoint" in web.get("/openapi.json").json()["paths"]
        assert server.stop() == 0
    assert notes[0] != notes[1] == output("checkpoint", "--sign", "secret", "--db", db)
    text = output("audit", "--db", db, "--checkpoint", "-", "--key", key, input="".join(notes))
    assert "signed checkpoint" in text and "1 earlier one" in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--tls-cert tls.crt --tls-key other.key", "not that of the certificate"),
        ("--tls-cert tls.key --tls-key tls.crt", "expected a PEM certificate"),
        ("--tls-key tls.key", "needs --tls-cert"),
        ("--sign tls.key", "no signing key"),
    ],
)
def test_a_wrong_file_is_refused_before_a_log_is_made(certificate, tmp_path, options, words):
    result = run("serve", "--port=0", *options.split())
    assert result.exit_code == 2 and words in result.stderr
    assert not (tmp_path / "hoofprint.db").exists()
