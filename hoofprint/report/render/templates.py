"""How text gets onto a page: the report's, or the explorer's."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hoofprint.output.text import count, plain
from hoofprint.output.units import clock, elapsed

_LONGEST_TEXT = 600


def make_environment(package: str, folder: str = "") -> Environment:
    environment = Environment(
        loader=PackageLoader(package, folder),
        autoescape=True,
        finalize=legible,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"clock": clock, "count": count, "elapsed": elapsed}
    return environment


def log_name(location: str) -> str:
    """Without its folder or server, since a page may be passed on."""
    return location.partition("?")[0].rpartition("/")[2]


def legible(value: object) -> object:
    """Every text on the page has its control characters spelled out, and a bounded length."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return plain(value[:_LONGEST_TEXT]) + "…" * (len(value) > _LONGEST_TEXT)
