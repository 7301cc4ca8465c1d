"""Where a log lives: a file or a server. No message here may quote a password."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

from hoofprint.eventstore.errors import StoreError

MALFORMED_URL = (
    "cannot read the PostgreSQL URL; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, and "
    "percent-encode any @ / ? & or % inside a part"
)

_SCHEME = re.compile(r"([a-z][a-z0-9]+)(?:\+\w+)?:(//?)(.*)", re.IGNORECASE | re.DOTALL)
_HOST = r"(?:\[[^\]@/?]*\]|[^:@/?,\[]*)(?::\d*)?"
_SERVER = re.compile(
    r"(?:(?P<user>[^:@/?]*)(?::[^@/]*)?@)?"
    rf"(?P<address>{_HOST}(?:,{_HOST})*(?:/[^@?]*)?)"
    r"(?:\?(?P<query>[^@]*))?"
)
_PUBLIC_PARAMETERS = ("host=", "port=", "dbname=", "user=", "service=")


class Server(NamedTuple):
    url: str
    location: str  # safe to print


class HttpServer(Server):
    """A running `hoofprint serve`."""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_remote(location: str | Path) -> bool:
    return isinstance(parse_location(location), HttpServer)


def parse_location(location: str | Path) -> Path | Server:
    text = str(location)
    if url := _SCHEME.fullmatch(text.strip()):
        scheme, slashes, rest = url.groups()
        match scheme.lower(), slashes:
            case "postgresql" | "postgres", "//":
                return _server(rest)
            case "http" | "https", "//":
                return _http_server(f"{scheme.lower()}://{rest.rstrip('/')}")
            case "sqlite", "//" if rest.startswith("/"):
                text = rest[1:]
            case _:
                raise StoreError("a log is a path, a sqlite:///PATH or a postgresql:// URL")
    if re.search(r"(^|\s)password\s*=", text):
        raise StoreError(MALFORMED_URL)
    if not text or "\0" in text:
        raise StoreError(f"{text!r} cannot be the name of a log")
    return Path(text)


def _http_server(url: str) -> HttpServer:
    if not re.fullmatch(r"\w+://[^/@?#\s][^@?#\s]*", url):
        raise StoreError("write a server as https://HOST:PORT, with its token in HOOFPRINT_TOKEN")
    return HttpServer(url, url)


def _server(rest: str) -> Server:
    parts = _SERVER.fullmatch(rest)
    if parts is None or re.search(r"\?.*password=.*@", rest):
        raise StoreError(MALFORMED_URL)
    user = f"{parts['user']}@" if parts["user"] else ""
    public = [p for p in (parts["query"] or "").split("&") if p.startswith(_PUBLIC_PARAMETERS)]
    query = "?" + "&".join(public) if public else ""
    return Server(f"postgresql://{rest}", f"postgresql://{user}{parts['address']}{query}")
