"""The timeline, and under it whatever the address selects."""

from functools import cache
from urllib.parse import quote

from jinja2 import Environment
from msgspec.structs import replace

from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import from_datetime
from hoofprint.output.text import plain, shortened
from hoofprint.output.units import percent
from hoofprint.output.zones import zone_name
from hoofprint.query.provenance import gap_spans, provenance
from hoofprint.query.search import NOUNS
from hoofprint.report.overview.loads import find_gaps
from hoofprint.report.overview.names import search_names
from hoofprint.report.render.templates import log_name, make_environment
from hoofprint.server.explorer import panels
from hoofprint.server.explorer.address import Address
from hoofprint.server.explorer.changes import describe_changes
from hoofprint.server.explorer.event_lists import event_line, list_page
from hoofprint.server.explorer.reading import Reader, Scene, find_scene
from hoofprint.server.explorer.subjects import describe_subject
from hoofprint.server.explorer.timeline import draw_timeline

MOST_MATCHES = 50


@cache
def _environment() -> Environment:
    environment = make_environment("hoofprint.server.explorer", "templates")
    environment.filters |= {
        "instant": from_datetime,
        "number": "{:,}".format,
        "percent": percent,
        "quoted": quote,
        "resources": format_resources,
        "short": lambda name, most=48: shortened(plain(name), most),
    }
    environment.globals |= {"nouns": NOUNS, "zone": zone_name}
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.html.jinja").render(values)


def render_screen(reader: Reader, address: Address) -> str:
    store = reader.store
    log = log_name(store.location)
    if not store.head().seq:
        return render("empty", log=log)
    scene = find_scene(reader, address)
    timeline, moment = draw_timeline(scene), scene.moment
    origin = provenance(store, scene.state, moment.at)
    if scene.coverage.is_complete:  # the story of a selection may reach into any gap
        shown = (0, scene.present.at) if address.subject else timeline.steps[:2]
        gaps = find_gaps(scene.overview, min(shown[0], moment.at), max(shown[1], moment.at))
        origin = replace(origin, gaps=gap_spans(gaps))
    template, selection = _selection(scene)
    last = next(store.events(max(moment.seq - 1, 0), moment.seq), None)
    return render(
        template,
        scene=scene,
        address=address,
        coverage=scene.coverage,
        log=log,
        is_live=store.is_led(),
        caveats=origin.caveats(),
        timeline=timeline,
        last=last and event_line(address, last),
        changes=describe_changes(scene) if address.vs else None,
        **selection,
    )


def _selection(scene: Scene) -> tuple[str, dict[str, object]]:
    address = scene.address
    if address.q:
        matches = search_names(scene.overview, address.q.strip(), MOST_MATCHES + 1)
        return "search", {"matches": matches[:MOST_MATCHES], "more": len(matches) > MOST_MATCHES}
    if address.events:
        return "events", {"page": list_page(scene)}
    if address.subject:
        return "subject", {"page": describe_subject(scene, *address.subject)}
    return "moment", {"panels": panels}
