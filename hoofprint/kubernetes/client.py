"""Requests to the API server. Every failure is an `ApiError` that names its cause."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from importlib.metadata import version
from typing import Self

import aiohttp
import msgspec

from hoofprint.domain.errors import HoofprintError
from hoofprint.kubernetes.credentials import Credentials

CONNECT_S = 5
ANSWER_S = 70  # the API server gives up on a request after 60
_LONGEST_RETRY_S = 60


class ApiError(HoofprintError):
    def __init__(
        self, message: str, status: int | None = None, retry_after_s: int = 0, said: str = ""
    ) -> None:
        super().__init__(message)
        self.status = status  # None if there was no answer
        self.retry_after_s = retry_after_s
        self.said = said or message  # the API server's own words

    @property
    def may_pass(self) -> bool:
        """Whether the same request may succeed later. It may even have succeeded."""
        passing = HTTPStatus.UNAUTHORIZED, HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS
        return self.status in (None, *passing) or (self.status or 0) >= 500


class AccessError(ApiError):
    """A wrong certificate or token, or a missing right. Waiting seldom helps."""


class Status(msgspec.Struct):
    code: int = 0
    message: str = ""


class Client:
    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self._session = aiohttp.ClientSession(
            headers={"User-Agent": f"hoofprint/{version('hoofprint')}"},
            connector=aiohttp.TCPConnector(ssl=credentials.tls),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def get(self, path: str, query: Mapping[str, str], patience_s: float = 60) -> bytes:
        """After a 429 it waits as told, while its patience lasts."""
        deadline = time.monotonic() + patience_s
        while True:
            try:
                async with self.request("GET", path, query) as response:
                    return await response.read()
            except ApiError as error:
                wait_s = max(error.retry_after_s, 1)
                throttled = error.status == HTTPStatus.TOO_MANY_REQUESTS
                if not throttled or time.monotonic() + wait_s > deadline:
                    raise
            await asyncio.sleep(wait_s)

    async def send(self, method: str, path: str, body: object = None) -> bytes:
        """One try."""
        async with self.request(method, path, body=body) as response:
            return await response.read()

    @asynccontextmanager
    async def request(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None = None,
        *,
        body: object = None,
        silence_s: float = ANSWER_S,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """One try. A failure while the answer is being read is an `ApiError` too."""
        credentials, server = self.credentials, self.credentials.server
        kind = "strategic-merge-patch+json" if method == "PATCH" else "json"
        content = {} if body is None else {"Content-Type": f"application/{kind}"}
        try:
            async with self._session.request(
                method,
                server + path,
                params=query,
                data=None if body is None else msgspec.json.encode(body),
                headers=credentials.headers() | content,
                proxy=credentials.proxy,
                server_hostname=credentials.tls_server_name,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_S, sock_read=silence_s),
            ) as response:
                if response.status >= HTTPStatus.MULTIPLE_CHOICES:
                    raise await _refusal(response, server, path)
                yield response
        except aiohttp.ClientConnectorCertificateError as error:
            reason = getattr(error.certificate_error, "verify_message", error.certificate_error)
            raise AccessError(
                f"the certificate of {server} is not trusted ({reason}); "
                "check the kubeconfig's certificate-authority"
            ) from None
        except TimeoutError:
            raise ApiError(f"the API server at {server} does not answer") from None
        except aiohttp.ClientConnectorError as error:
            reason = error.os_error.strerror or error.os_error
            raise ApiError(f"cannot reach the API server at {server}: {reason}") from None
        except (aiohttp.ClientError, OSError) as error:
            reason = str(error) or type(error).__name__
            raise ApiError(f"the connection to {server} broke: {reason:.200}") from None


async def _refusal(response: aiohttp.ClientResponse, server: str, path: str) -> ApiError:
    status = response.status
    try:
        said = msgspec.json.decode(await response.read(), type=Status).message[:500]
    except msgspec.DecodeError:
        said = response.reason or ""
    if status == HTTPStatus.UNAUTHORIZED:
        return AccessError(
            f"{server} does not accept the token or client certificate (401)", status
        )
    if status == HTTPStatus.FORBIDDEN:
        return AccessError(f"a right is missing: {said}", status, said=said)
    delay = response.headers.get("Retry-After", "")
    retry_after_s = min(int(delay[:9]), _LONGEST_RETRY_S) if delay.isdecimal() else 0
    return ApiError(f"{server} answered {status} for {path}: {said}", status, retry_after_s, said)
