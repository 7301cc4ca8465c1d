"""Requests to a hoofprint server, over connections that are kept alive."""

import logging
import os
import re
import ssl
from typing import Any, TypeVar
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import msgspec
import urllib3
from urllib3.exceptions import (
    ConnectTimeoutError,
    HTTPError,
    LocationParseError,
    MaxRetryError,
    ProxyError,
    SSLError,
)

from hoofprint.eventstore.errors import StoreError
from hoofprint.eventstore.location import is_loopback
from hoofprint.eventstore.protocol import MEDIA_TYPE

TOKEN_VARIABLE = "HOOFPRINT_TOKEN"

_TIMEOUT = urllib3.Timeout(connect=10, read=600)  # checking a large database takes minutes
_REREADS = urllib3.Retry(
    total=3,
    other=0,
    allowed_methods=None,
    status_forcelist=[503],
    raise_on_status=False,
    backoff_factor=0.2,
    respect_retry_after_header=False,
)
_STRANGER = "what answers here is not a hoofprint server"

_log = logging.getLogger(__name__)

T = TypeVar("T")


class Refused(StoreError):
    """The server said no, or was never reached. So it did nothing."""

    def __init__(self, reason: str, location: str, code: str | None = None) -> None:
        super().__init__(reason, location)
        self.code = code


class _Problem(msgspec.Struct):
    code: str
    detail: str


class Client:
    """It follows no redirect, so the token goes only to the host that was named."""

    def __init__(self, url: str) -> None:
        self.url = url
        try:
            address = urllib3.util.parse_url(url)
        except LocationParseError:
            raise StoreError("this is not a URL such as https://HOST:9080", url) from None
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", self._token):
            raise StoreError(f"{TOKEN_VARIABLE} must hold the token alone, in ASCII")
        self._headers = {"Accept-Encoding": "gzip", "Content-Type": "application/json"}
        if self._token:
            self._headers["Authorization"] = f"Bearer {self._token}"
            if address.scheme == "http" and not is_loopback((address.host or "").strip("[]")):
                _log.warning("Warning: the token goes to %s unencrypted; use https.", url)
        self._pool = _pool_for(address)

    def close(self) -> None:
        self._pool.clear()

    def read(self, path: str, kind: type[T], body: object = None) -> T:
        """It changes nothing, so it is tried again if the server is busy or hangs up."""
        sent = None if body is None else msgspec.json.encode(body)
        return self._request(path, sent, kind, MEDIA_TYPE, _REREADS)

    def write(self, path: str, kind: type[T], body: bytes) -> T:
        """Sent once. After any error but `Refused`, it may have taken effect."""
        return self._request(path, body, kind, "application/json", False)

    def _request(
        self, path: str, body: bytes | None, kind: type[T], media_type: str, retries: Any
    ) -> T:
        try:
            response = self._pool.request(
                "GET" if body is None else "POST",
                self.url + path,
                body=body,
                headers=self._headers,
                timeout=_TIMEOUT,
                retries=retries,
                redirect=False,
            )
        except HTTPError as error:
            cause = error.reason if isinstance(error, MaxRetryError) else error
            raise self._failure(cause or error) from None
        if response.status != 200:
            raise self._refusal(response)
        if response.headers.get("Content-Type") != media_type:
            raise StoreError(_STRANGER, self.url)
        codec = msgspec.msgpack if media_type == MEDIA_TYPE else msgspec.json
        try:
            answer: T = codec.decode(response.data, type=kind)
        except msgspec.DecodeError as error:
            reason = f"its answer cannot be read ({error}); is it a newer hoofprint?"
            raise StoreError(reason, self.url) from None
        return answer

    def _failure(self, error: BaseException) -> StoreError:
        cause = error.__cause__ or next((a for a in error.args if isinstance(a, Exception)), error)
        why = getattr(cause, "strerror", None) or cause
        if isinstance(cause, ssl.SSLCertVerificationError):
            advice = "SSL_CERT_FILE can name the authority that signed it"
            return Refused(
                f"its certificate is refused: {cause.verify_message}; {advice}", self.url
            )
        if isinstance(error, SSLError):
            return StoreError(f"TLS failed; does it serve plain http? ({why})", self.url)
        if isinstance(error, ProxyError):
            return StoreError(f"the proxy cannot reach it: {why}", self.url)
        if isinstance(error, ConnectTimeoutError):
            return Refused(f"cannot connect: {why}", self.url)
        return StoreError(f"it gave no answer: {why!s:.200}", self.url)

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> StoreError:
        if target := response.get_redirect_location():
            reason = f"it redirects to {target:.200}; name the server's own address"
            return Refused(reason, self.url)
        try:
            problem = msgspec.json.decode(response.data, type=_Problem)
        except (msgspec.DecodeError, UnicodeDecodeError):
            what = "the server or its proxy failed" if response.status >= 500 else _STRANGER
            return StoreError(f"{what} (HTTP {response.status})", self.url)
        reason = f"{problem.detail:.500}"
        if problem.code == "unauthorized":
            reason = f"it does not know the token in {TOKEN_VARIABLE}"
            if not self._token:
                reason = f"it needs a token; put yours in {TOKEN_VARIABLE}"
        if problem.code in ("commit_failed", "unavailable"):  # a commit may have gone through
            return StoreError(reason, self.url)
        return Refused(reason, self.url, problem.code)


def _pool_for(address: urllib3.util.Url) -> urllib3.PoolManager:
    """OpenSSL itself reads SSL_CERT_FILE and SSL_CERT_DIR."""
    authorities = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        authorities = None
    proxy, host = getproxies().get(address.scheme or ""), (address.host or "").strip("[]")
    if not proxy or is_loopback(host) or proxy_bypass(address.netloc or ""):
        return urllib3.PoolManager(ca_certs=authorities, maxsize=4)
    try:
        through = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=through.auth and unquote(through.auth))
        return urllib3.ProxyManager(
            through.url, proxy_headers=login, ca_certs=authorities, maxsize=4
        )
    except HTTPError:
        raise StoreError(f"{address.scheme}_proxy must be an http or https URL") from None
