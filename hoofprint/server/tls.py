"""The server's certificate."""

import ssl
from pathlib import Path

from hoofprint.domain.errors import InputError


def tls_context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")  # or OpenSSL would ask for one
    except ssl.SSLError as error:
        cause = (
            "the key is not that of the certificate"
            if error.reason == "KEY_VALUES_MISMATCH"
            else "expected a PEM certificate, and its PEM key without a passphrase"
        )
        raise InputError(f"{certificate} and {key or 'the key in it'}: {cause}") from None
    return context
