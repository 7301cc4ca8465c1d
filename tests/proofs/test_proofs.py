"""Keys, signed checkpoints and proofs, as their users meet them."""

import io
import json
import os
import shutil
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from hoofprint.audit.checkpoints import gather_checkpoints
from hoofprint.eventstore import EventStore, open_store
from hoofprint.proofs import cache, tree
from hoofprint.proofs.inclusion import read_proof, verify
from hoofprint.proofs.keys import read_signing_key
from hoofprint.proofs.notes import parse_notes, sign_note
from hoofprint.proofs.proving import prove
from hoofprint.proofs.signing import sign_checkpoint
from tests.audit.forging import EVENTS, changing, forge, unguard, write_log
from tests.audit.splitting import split_audits
from tests.programs import find_program
from tests.running import apply, documents, output, run


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_log(tmp_path_factory.mktemp("original") / "log.db")


@pytest.fixture
def key(original, tmp_path, monkeypatch):
    """The verifier key. The folder has the log, `secret`, and `note`, which it signed."""
    monkeypatch.chdir(tmp_path)
    for module in (cache, tree):
        monkeypatch.setattr(module, "SMALLEST_SUBTREE", 2)
    shutil.copy(original, "hoofprint.db")
    key = output("keygen", "example.org/lög", "-o", "secret").strip()
    Path("note").write_text(output("checkpoint", "--sign", "secret"))
    return key


def proof_of(seq):
    return output("prove", seq, "--checkpoint", "note")


def notes_of_every_size(store):
    secret = read_signing_key(Path("secret"))
    texts = (sign_checkpoint(store, secret, size).note for size in range(EVENTS + 1))
    return parse_notes("notes", "".join(texts))


def test_a_key_is_private_and_never_replaced(key):
    secret = Path("secret").read_text()
    assert Path("secret").stat().st_mode & 0o777 == 0o600
    assert run("keygen", "other", "-o", "secret").exit_code == 2
    assert Path("secret").read_text() == secret
    for name in ("", "a b", "a+b", "a\u00a0b", "a\nb"):
        assert run("keygen", name, "-o", "new").exit_code == 2
    mistake = run("verify", "note", "--key", secret)
    assert mistake.exit_code == 2 and secret.strip()[-20:] not in mistake.output


def test_a_proof_gives_its_event_without_the_log(key):
    with open_store("hoofprint.db") as store:
        payload = store.row(16).payload.decode()
    apply("hoofprint.db", {"op": "tick", "at": 200})
    proof = proof_of(16)
    Path("hoofprint.db").unlink()
    saved = "\ufeff" + proof.replace("\n", "\r\n")
    for data in (proof, proof.strip(), saved, saved[1:].encode("utf-16")):
        assert output("verify", "-", "--key", key, input=data) == payload + "\n"
    [found] = documents("verify", "-", "--key", key, input=proof)
    assert (found["seq"], found["size"], found["payload"]) == (16, EVENTS, payload)


def test_no_line_of_a_proof_can_be_changed_or_dropped(key):
    lines, others = proof_of(16).split("\n"), proof_of(3).split("\n")
    for n, line in enumerate(lines[:-1]):
        changed = line[:-9] + line[-9:].swapcase().replace("5", "4")
        for new in ([], [changed], [others[n]], [line, line + "x"]):
            if new != [line]:
                text = "\n".join([*lines[:n], *new, *lines[n + 1 :]])
                result = run("verify", "-", "--key", key, input=text)
                assert (result.exit_code, result.stdout) == (1, ""), text


def test_only_the_key_of_that_log_counts(key):
    other = output("keygen", "example.org/lög", "-o", "other").strip()
    assert run("verify", "-", "--key", other, input=proof_of(1)).exit_code == 1
    refused = run("audit", "--checkpoint", "note", "--key", other)
    assert refused.exit_code == 1 and "not signed by the given key" in refused.stdout
    assert (
        run("audit", "--checkpoint", "-", "--key", key, input=output("checkpoint")).exit_code == 1
    )
    assert run("audit", "--checkpoint", "note").exit_code == 2
    assert run("audit", "--key", key).exit_code == 2
    [note] = parse_notes("note", Path("note").read_text())
    cosigned = note.text + sign_note(read_signing_key(Path("other")), 1, note.root).signatures
    text = output("audit", "--checkpoint", "-", "--key", key, input=cosigned)
    assert "matches the signed checkpoint at event 25" in text
    shrunk = note.text.replace("\n25\n", "\n19\n")
    assert run("audit", "--checkpoint", "-", "--key", key, input=shrunk).exit_code == 1


@pytest.mark.parametrize(
    ("damage", "seq"),
    [
        (lambda db: None, None),
        (lambda db: forge(db, changing(16, actor="mallory")), 16),
        (lambda db: unguard(db, "DELETE FROM events WHERE seq > 15"), 16),
    ],
)
def test_a_log_must_extend_the_signed_tree_whatever_the_cache_holds(key, damage, seq):
    with open_store("hoofprint.db") as store:
        text = "".join(note.text for note in notes_of_every_size(store))
    damage("hoofprint.db")
    result = run("audit", "--checkpoint", "-", "--key", key, "--json", input=text)
    assert (result.exit_code, json.loads(result.stdout)["intact"]["seq"]) == (bool(seq), seq)
    checkpoints = gather_checkpoints([io.BytesIO(text.encode())], [key])
    for found in split_audits("hoofprint.db", checkpoints=checkpoints):
        assert (found.intact.seq, found.intact.signed) == (seq, tuple(range(seq or EVENTS + 1)))
    assert run("prove", 16, "--checkpoint", "note").exit_code == (2 if seq else 0)


def test_the_audit_names_the_same_event_whatever_is_in_the_cache(key, cache_home):
    def first_bad():
        result = run("audit", "--checkpoint", "note", "--key", key, "--json")
        return json.loads(result.stdout)["intact"]["seq"]

    [file] = cache_home.glob("hoofprint/*")
    honest = file.read_bytes()
    file.write_bytes(honest[::-1])
    assert first_bad() is None
    # Under an edit that leaves the hashes alone, the cache still holds the signed tree.
    unguard("hoofprint.db", "UPDATE events SET payload = replace(payload, 'bo', 'cy') WHERE seq=14")
    for data in (honest, honest[::-1], b""):
        file.write_bytes(data)
        assert first_bad() == 14


def test_the_cache_changes_no_answer(key, cache_home):
    expected = Path("note").read_text(), proof_of(7)
    [file] = cache_home.glob("hoofprint/*")
    good = file.read_bytes()
    for data in (b"", good[:100], good[::-1], good[128:]):
        file.write_bytes(data)
        assert proof_of(7) == expected[1]
        file.write_bytes(data)
        assert output("checkpoint", "--sign", "secret") == expected[0]
    shutil.rmtree(cache_home)
    cache_home.touch()  # now no folder can be made there
    assert (output("checkpoint", "--sign", "secret"), proof_of(7)) == expected


def test_a_stale_cache_is_not_signed(key, cache_home):
    forge("hoofprint.db", changing(2, actor="mallory"))
    signed = output("checkpoint", "--sign", "secret")
    shutil.rmtree(cache_home)
    assert output("checkpoint", "--sign", "secret") == signed != Path("note").read_text()


def test_a_broken_chain_is_not_signed(key):
    unguard("hoofprint.db", "UPDATE events SET payload = '{}' WHERE seq = 25")
    result = run("checkpoint", "--sign", "secret")
    assert result.exit_code == 2 and "event 25" in result.stderr


def test_with_the_cache_a_proof_reads_few_events(key, monkeypatch):
    read, rows = [], EventStore.rows
    monkeypatch.setattr(EventStore, "rows", lambda s, *span: read.append(span) or rows(s, *span))
    proof_of(7)
    assert read == [(7, 8), (24, 25)]


def test_postgresql_gives_the_same_note_and_proof(key, postgres_url):
    with open_store("hoofprint.db") as source, open_store(postgres_url, write=True) as store:
        store.append_rows(source.rows())
    assert (
        output("checkpoint", "--sign", "secret", "--db", postgres_url) == Path("note").read_text()
    )
    assert output("prove", 7, "--checkpoint", "note", "--db", postgres_url) == proof_of(7)


@pytest.mark.slow
def test_go_accepts_our_keys_notes_and_proofs(key, tmp_path):
    go, secret = find_program("go"), read_signing_key(Path("secret"))
    with open_store("hoofprint.db") as store:
        notes = notes_of_every_size(store)
        texts = [prove(store, n + 1, note).proof for note in notes for n in range(note.size)]
    proofs = [read_proof(io.BytesIO(text.encode())) for text in texts]
    assert all(verify(proof, [secret.verifier]) for proof in proofs)
    texts.append(texts[-1].replace(b64encode(proofs[-1].payload).decode(), "e30="))
    for n, text in enumerate(texts):
        Path(f"{n}.tlog-proof").write_text(text)
    files = [f"{n}.tlog-proof" for n in range(len(texts))]
    # Debian's golang-golang-x-mod-dev puts the library here.
    env = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "GOCACHE": str(tmp_path / "go")}
    command = [go, "run", Path(__file__).with_name("check.go"), "secret", key, *files]
    said = subprocess.check_output(command, env=os.environ | env, text=True)
    assert said.split() == ["true"] * len(proofs) + ["false"]


def test_a_report_says_which_checkpoints_it_checked(key):
    def page(*options, exit_code=0):
        assert run("report", *options).exit_code == exit_code
        return Path("report.html").read_text()

    assert "No checkpoint was matched" in page()
    assert "Checkpoints that match: event 25 (signed)." in page(
        "--checkpoint", "note", "--key", key
    )
    other = output("keygen", "other", "-o", "other").strip()
    assert "not signed by the given key" in page(
        "--checkpoint", "note", "--key", other, exit_code=1
    )
    forge("hoofprint.db", changing(16, actor="mallory"))
    text = page("--checkpoint", "note", "--key", key, exit_code=1)
    assert "FAILED" in text and "No event can be trusted" in text
