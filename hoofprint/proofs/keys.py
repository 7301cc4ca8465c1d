"""Ed25519 keys for signed notes, spelled as Go's `sumdb/note` spells them."""

import os
import secrets
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from hoofprint.domain.errors import InputError
from hoofprint.output.answers import Answer

if TYPE_CHECKING:  # most audits meet no key, and need not wait for `cryptography`
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_ED25519 = b"\1"
_PRIVATE = "PRIVATE+KEY+"
_KEY_BYTES = 32
_MAX_NAME = 255
_MAX_FILE_BYTES = 4096


class GeneratedKey(Answer, frozen=True):
    file: str
    verifier_key: str


@dataclass(frozen=True)
class VerifierKey:
    name: str
    public: bytes

    @property
    def id(self) -> bytes:
        return sha256(f"{self.name}\n".encode() + _ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return _spell(self, self.public)

    def accepts(self, signature: bytes, text: str) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, text.encode())
        except InvalidSignature:
            return False
        return True


@dataclass(frozen=True)
class SigningKey:
    name: str
    seed: bytes = field(repr=False)

    @property
    def verifier(self) -> VerifierKey:
        return VerifierKey(self.name, self._private().public_key().public_bytes_raw())

    def sign(self, text: str) -> bytes:
        return self._private().sign(text.encode())

    def _private(self) -> "Ed25519PrivateKey":
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return Ed25519PrivateKey.from_private_bytes(self.seed)


def generate_key(name: str, path: Path) -> GeneratedKey:
    if not _is_name(name):
        raise InputError(
            f"a key's name is 1 to {_MAX_NAME} characters without spaces or +, "
            "such as example.org/cluster"
        )
    key = SigningKey(name, secrets.token_bytes(_KEY_BYTES))  # any 32 bytes are a key
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise InputError(f"{path}: that file already exists, and a key is never replaced") from None
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        print(_PRIVATE + _spell(key.verifier, key.seed), file=file, flush=True)
        os.fsync(descriptor)
    return GeneratedKey(str(path), str(key.verifier))


def read_signing_key(path: Path) -> SigningKey:
    with path.open("rb") as file:
        text = file.read(_MAX_FILE_BYTES).decode("utf-8-sig", errors="replace").strip()
    if text.startswith(_PRIVATE) and (parts := _parts(text.removeprefix(_PRIVATE))):
        name, key_id, seed = parts
        if (key := SigningKey(name, seed)).verifier.id == key_id:
            return key
    raise InputError(f"{path}: this is no signing key; `hoofprint keygen NAME -o FILE` writes one")


def parse_verifier_key(text: str) -> VerifierKey:
    """No message quotes the text, which may be the secret key by mistake."""
    if parts := _parts(text.strip("\ufeff \t\r\n")):
        name, key_id, public = parts
        if (key := VerifierKey(name, public)).id == key_id:
            return key
    raise InputError(
        "--key takes the verifier key itself, NAME+ID+KEY, exactly as `hoofprint keygen` printed it"
    )


def _is_name(name: str) -> bool:
    return 0 < len(name) <= _MAX_NAME and name.isprintable() and not {" ", "+"} & set(name)


def _spell(verifier: VerifierKey, key: bytes) -> str:
    return f"{verifier.name}+{verifier.id.hex()}+{b64encode(_ED25519 + key).decode()}"


def _parts(text: str) -> tuple[str, bytes, bytes] | None:
    try:
        name, hex_id, encoded = text.split("+", 2)
        key_id, key = bytes.fromhex(hex_id), b64decode(encoded, validate=True)
    except ValueError:
        return None
    is_key = _is_name(name) and key[:1] == _ED25519 and len(key) == 1 + _KEY_BYTES
    return (name, key_id, key[1:]) if is_key else None
