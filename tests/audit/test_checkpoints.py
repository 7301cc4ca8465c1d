import io
import json

import pytest

from hoofprint.audit.checkpoints import Checkpoint, gather_checkpoints
from hoofprint.domain.errors import InputError
from hoofprint.proofs.notes import MAX_FILE_BYTES

DOCUMENTS = [{"seq": 3, "at": "x", "hash": "ab" * 32}, {"seq": 9, "hash": "CD" * 32}]
ONE, TWO = map(json.dumps, DOCUMENTS)


@pytest.mark.parametrize(
    "data",
    [
        f"{ONE}\n{TWO}\n".encode(),
        f"\ufeff{ONE}\r\n\r\n\ufeff{TWO}".encode(),
        f"{ONE}\r\n{TWO}\r\n".encode("utf-16"),
        f"{ONE}{json.dumps(DOCUMENTS[1], indent=2)}".encode(),
        json.dumps(DOCUMENTS).encode(),
    ],
)
def test_checkpoints_however_they_were_saved(data):
    expected = [Checkpoint(3, b"\xab" * 32), Checkpoint(9, b"\xcd" * 32)]
    assert gather_checkpoints([io.BytesIO(data)], []) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "no checkpoint"),
        ("[]", "no checkpoint"),
        (f"{ONE}\n{TWO[:-9]}", ":2: .* is not JSON"),
        (f"{ONE}\n\nError: no log\n", ":3: 'Error: no log"),
        (ONE.replace("3", "true"), ":1: `seq`"),
        (ONE.replace("abab", "", 1), ":1: `hash`"),
        ("[" * 100_000, "is not JSON"),
        (" " * (MAX_FILE_BYTES + 1), "at most 16 MiB"),
    ],
    ids=range(8),
)
def test_a_file_that_proves_nothing_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        gather_checkpoints([io.BytesIO(text.encode())], [])
