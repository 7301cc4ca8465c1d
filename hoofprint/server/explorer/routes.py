"""The page holds nothing of the log, so it needs no token. Its script sends one for the parts."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, Request, Response

from hoofprint.domain.errors import HoofprintError
from hoofprint.server.explorer import FILES_PATH, PAGE_PATH, PARTS_PATH
from hoofprint.server.explorer.address import Address
from hoofprint.server.explorer.reading import Reader
from hoofprint.server.explorer.screen import render, render_screen
from hoofprint.server.problems import as_refusal

_SLICE_S = 0.4
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

page = APIRouter(include_in_schema=False)
parts = APIRouter(include_in_schema=False)


def _respond(text: str, media_type: str = "text/html", status: int = 200) -> Response:
    return Response(text, status, _HEADERS, media_type)


@cache
def _file(name: str, package: str = "hoofprint.server.explorer") -> str:
    return files(package).joinpath(name).read_text("utf-8")


@page.get(PAGE_PATH)
def get_page() -> Response:
    return _respond(render("page"))


@page.get(f"{FILES_PATH}style.css")
def get_style() -> Response:
    shared = _file("style.css.jinja", "hoofprint.report.render")
    return _respond(shared + _file("style.css"), "text/css")


@page.get(f"{FILES_PATH}script.js")
def get_script() -> Response:
    return _respond(_file("script.js"), "text/javascript")


def _part(request: Request, make: Callable[[Reader, Address], str]) -> Response:
    reader: Reader = request.app.state.explorer
    try:
        address = Address.parse(request.query_params)
        with reader.turn(address.tz):
            return _respond(make(reader, address))
    except HoofprintError as error:
        refusal = as_refusal(error)
        return _respond(render("problem", reason=refusal.detail), status=refusal.status_code)


@parts.get(f"{PARTS_PATH}screen")
def get_screen(request: Request) -> Response:
    return _part(request, render_screen)


@parts.get(f"{PARTS_PATH}progress")
def get_progress(request: Request) -> Response:
    """Each call builds a little more of the overview, so building ends when nobody looks."""
    return _part(request, lambda r, _: render("progress", coverage=r.overview.extend(_SLICE_S)))
