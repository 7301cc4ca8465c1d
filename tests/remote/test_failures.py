"""What `--server` says when it gets no answer, and where its token goes."""

import datetime
import ipaddress
import socket

import msgspec
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519
from starlette.responses import HTMLResponse, RedirectResponse, Response

from hoofprint.eventstore import client, open_store
from hoofprint.eventstore.protocol import MEDIA_TYPE
from hoofprint.server.problems import Refusal
from tests.remote.serving import serving
from tests.running import output, run


def refused(*args, **options):
    result = run(*args, **options)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(client, "_REREADS", client._REREADS.new(backoff_factor=0))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("state --server URL --db a.db", "choose --server or --db, not both"),
        ("state --server localhost:9080", "--server takes a URL such as"),
        ("state --server http://ana:secret@127.0.0.1", "with its token in HOOFPRINT_TOKEN"),
        ("state --server http://127.0.0.1:port", "this is not a URL"),
        ("state --server URL/elsewhere", "an older hoofprint, or the path is wrong"),
        ("rebuild --db URL", "this needs the database itself"),
        ("backup copy.db --db URL", "a backup needs the database itself"),
    ],
)
def test_a_wrong_call_is_refused(arguments, message, url):
    said = refused(*arguments.replace("URL", url).split())
    assert message in said
    assert "secret" not in said


def test_the_option_wins_over_the_environment(url):
    assert output("checkpoint", "--server", f"{url}/", env={"HOOFPRINT_DB": "absent.db"})


def test_nothing_listens():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert f"{url}: cannot connect: Connection refused" in refused("state", "--server", url)


@pytest.mark.parametrize(
    ("app", "message", "requests"),
    [
        (HTMLResponse("<p>Welcome"), "not a hoofprint server", 1),
        (HTMLResponse("<p>No", 404), "not a hoofprint server (HTTP 404)", 1),
        (HTMLResponse("<p>Bad gateway", 502), "the server or its proxy failed (HTTP 502)", 1),
        (Response(b"\x01", media_type=MEDIA_TYPE), "its answer cannot be read", 1),
        (RedirectResponse("/login"), "it redirects to /login", 1),
        (Refusal("busy", "64 reads are open \x1b[2J"), "64 reads are open", 4),
    ],
)
def test_a_strange_answer_is_named(app, message, requests, switch):
    said = refused("state", "--server", switch.to(app))
    assert message in said
    assert "\x1b" not in said
    assert len(switch.requests) == requests


@pytest.mark.parametrize(
    "news",
    [
        {"protocol": 2},
        {"rules": 99},
        {"event_fields": {"teleported": ["seq"]}},
        {"event_fields": {"configured": ["colour"]}},
    ],
)
def test_a_newer_server_is_not_taken_for_a_damaged_log(news, url, switch):
    with open_store(url) as store:
        greeting = msgspec.structs.replace(store.greeting, version="9.0", **news)
    switch.to(Response(msgspec.msgpack.encode(greeting), media_type=MEDIA_TYPE))
    assert "it runs a newer hoofprint (9.0); upgrade" in refused("audit", "--server", url)


def test_a_token_that_no_header_can_hold_is_not_quoted(url):
    said = refused("state", "--server", url, env={"HOOFPRINT_TOKEN": "top\nsecret"})
    assert "must hold the token alone" in said
    assert "secret" not in said


@pytest.mark.parametrize(
    ("url", "warned"),
    [("http://far.invalid", True), ("https://far.invalid", False), ("http://[::1]:1", False)],
)
def test_a_token_in_the_clear_is_warned_of(url, warned, monkeypatch, caplog):
    monkeypatch.setenv("HOOFPRINT_TOKEN", "token")
    client.Client(url).close()  # it makes no request
    assert ("unencrypted" in caplog.text) == warned


def self_signed(path):
    key, now = ed25519.Ed25519PrivateKey.generate(), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = draft.add_extension(loopback, critical=False).sign(key, None)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(secret + certificate.public_bytes(pem))
    return str(path)


def test_tls_trusts_only_the_named_authorities(url, switch, tmp_path):
    pem = self_signed(tmp_path / "server.pem")
    unset = dict.fromkeys(["SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
    with serving(switch, ssl_certfile=pem) as secure:
        assert "its certificate is refused" in refused("state", "--server", secure, env=unset)
        for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            assert output("checkpoint", "--server", secure, env=unset | {variable: pem})
    assert "TLS failed" in refused("state", "--server", url.replace("http", "https"), env=unset)


@pytest.mark.parametrize("body", [b"[", b"\xff", b'{"after": 0}'])
def test_a_malformed_search_is_refused(body, url):
    with open_store(url) as store, pytest.raises(client.Refused, match="this is not a search"):
        store.client.write("/v1/log/rows", int, body)
