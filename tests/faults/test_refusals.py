"""Faults and limits at the real command line, in 1 GB: one clear message, and nothing written."""

import gzip
import json
import shutil
import subprocess
import sys
from hashlib import sha256

import pytest

from tests.checkout import ROOT
from tests.running import output

MILLION = 10**6
ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)
)
SMALL_DISK = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m none disk && "$@"', "-"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")


def capped(script, folder, wrapper=()):
    """A shell script, in which `hoofprint` is this checkout's."""
    prelude = 'ulimit -v 1000000; py=$0 cli=$1; hoofprint() { "$py" "$cli" "$@"; }'
    command = [*wrapper, "sh", "-c", f"{prelude}\n{script}", sys.executable, ROOT / "cli.py"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def assert_refused(script, folder, words):
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    result = capped(script, folder)
    assert result.returncode == 2, result.stderr
    assert words in result.stderr and "Traceback" not in result.stderr
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before


def node(**fields):
    return json.dumps({"op": "add_node", "node": "n", "resources": {}, **fields})


def wide_export():
    payload = '{"seq":1,"at":0,"type":"configured","partitions":[' + "[]," * 20 * MILLION + "0]}"
    digest = sha256(bytes(32) + payload.encode()).hexdigest()
    return json.dumps({"seq": 1, "hash": digest, "payload": payload})


@pytest.mark.parametrize(
    ("command", "content", "words"),
    [
        ("apply", lambda: node(node="x" * 1025), "at most 1024 characters"),
        ("apply", lambda: node(resources={"memory": 2**63}), "2^63"),
        ("apply", lambda: '{"x":' + "[" * 1000, "recursion limit"),
        ("apply", lambda: node(x=[[[[0]]]] * MILLION), "more than 100,000 values"),
        ("apply", lambda: node(**{str(n): 0 for n in range(MILLION)}), "more than 100,000 values"),
        ("import", wide_export, "more than 4,000,000 values"),
        ("simulate trace --config", lambda: "#" * 5 * MILLION, "longer than 4,194,304"),
        ("simulate trace --config", lambda: "[" * MILLION, "more than 160 levels"),
        ("simulate trace --config", lambda: ALIASES, "with aliases written out"),
        ("simulate", lambda: "submit_s,runtime,memory\n" + "1,5,7Ei\n" * 2, "below 2^63"),
    ],
)
def test_input_past_a_limit(tmp_path, command, content, words):
    (tmp_path / "input").write_text(content())
    assert_refused(f"hoofprint {command} input", tmp_path, words)


def test_a_gzip_bomb(tmp_path):
    (tmp_path / "input").write_bytes(gzip.compress(b"; MaxProcs: 8\n" * MILLION) * 200)
    assert_refused("hoofprint simulate input", tmp_path, "expands more than 200 times")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("apply -", "longer than 16 MiB"),
        ("import -", "longer than 128 MiB"),
        ("audit --checkpoint -", "at most 16 MiB"),
        ("simulate /dev/stdin", "longer than the limit"),
    ],
)
def test_an_endless_line(tmp_path, command, words):
    assert_refused(f"tr '\\0' x < /dev/zero | hoofprint {command}", tmp_path, words)


def test_commas_in_a_string_are_not_values(tmp_path):
    config = '# "[{,\\\\" \\"\n' * 100_000 + "partitions: [{queues: [{name: root}]}]"
    (tmp_path / "input").write_text(json.dumps({"op": "configure", "config": config}))
    assert capped("hoofprint apply input", tmp_path).returncode == 0


@pytest.mark.parametrize("command", ["audit", "rebuild"])
@pytest.mark.parametrize(
    ("span", "words"), [(slice(50_000), "cut short"), (slice(1, None), "not a hoofprint log")]
)
def test_a_log_that_lost_a_part(tmp_path, command, span, words):
    output("demo", "--db", log := tmp_path / "hoofprint.db")
    log.write_bytes(log.read_bytes()[span])
    assert_refused(f"hoofprint {command}", tmp_path, words)


def test_the_audit_names_the_event_at_which_a_damaged_file_stops(tmp_path):
    output("demo", "--db", log := tmp_path / "hoofprint.db")
    data, page = bytearray(log.read_bytes()), 16_384
    start = data.rindex(b'{"seq":100,') // page * page
    first = min(n for n in range(1, 101) if b'{"seq":%d,' % n in data[start : start + page])
    data[start : start + page] = bytes(page)
    log.write_bytes(data)
    result = capped("hoofprint audit", tmp_path)
    assert result.returncode == 1 and first > 1
    assert f"The first bad event is {first}." in result.stdout


def test_a_full_disk_and_then_a_read_only_one(tmp_path):
    (tmp_path / "disk").mkdir()
    if not shutil.which("unshare") or capped("", tmp_path, SMALL_DISK).returncode:
        pytest.skip("this account cannot mount a disk in a private namespace")
    script = """
        exec 2>&1; cd disk
        hoofprint demo >/dev/null && hoofprint backup copy.db >/dev/null
        cat /dev/zero >filler 2>/dev/null
        echo '{"op": "tick"}' | hoofprint apply -
        hoofprint export log.jsonl
        hoofprint audit | tail -n 1
        mount -o remount,ro "$PWD"
        hoofprint rebuild --db copy.db
        hoofprint audit --redecide --db copy.db | tail -n 1
    """
    due = "disk is full", "no space left", "events passed", "is read-only", "events passed"
    lines = capped(script, tmp_path, SMALL_DISK).stdout.splitlines()
    assert all(words in line for words, line in zip(due, lines, strict=True)), lines
