"""What the page's address holds: everything that decides what is shown."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self
from urllib.parse import quote, urlencode

import msgspec
from markupsafe import Markup, escape
from msgspec.structs import asdict, replace

from hoofprint.domain.errors import InputError
from hoofprint.query.search import NOUNS, Kind
from hoofprint.server.viewpoint import with_zone

Listing = Literal["queues", "waiting", "nodes", "users"]
EventGroup = Literal["all", "use", "waiting", "applications", "nodes", "preemptions"]
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
_MOMENTS = ("at", "vs", "from", "to")


class Address(msgspec.Struct, frozen=True, rename={"start": "from", "end": "to"}):
    at: str | None = None  # the moment; without it, the page follows the present
    vs: str | None = None  # a second moment, to compare it with
    start: str | None = None  # of the timeline
    end: str | None = None
    resource: str | None = None
    partition: str | None = None
    tz: str | None = None
    # The selection, which decides what is under the timeline.
    app: str | None = None
    ask: str | None = None
    node: str | None = None
    queue: str | None = None
    user: str | None = None
    q: str | None = None
    list: Listing | None = None
    events: EventGroup | None = None
    before: _Count | None = None  # the events end here, and not at the moment
    skip: _Count = 0  # rows

    @classmethod
    def parse(cls, query: Mapping[str, str]) -> Self:
        """Other parameters are ignored, since mail and chat programs add their own to links."""
        given = {name: with_zone(v) if name in _MOMENTS else v for name, v in query.items() if v}
        try:
            return msgspec.convert(given, cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"this address cannot be read: {error}") from None

    @property
    def subject(self) -> tuple[Kind, str] | None:
        for kind in NOUNS:
            if (name := getattr(self, kind)) is not None:
                return kind, name.lower() if kind == "queue" else name
        return None

    def link(self, **changes: object) -> Markup:
        """To the same selection."""
        fields = asdict(replace(self, **changes))
        fields["from"], fields["to"] = fields.pop("start"), fields.pop("end")
        given = {
            name: value for name, value in fields.items() if value or (name, value) == ("at", 0)
        }
        return escape("?" + urlencode(given, safe=":/", quote_via=quote))

    def select(self, **selection: object) -> Markup:
        """To another selection, at the same moment."""
        kept = Address(self.at, None, self.start, self.end, self.resource, self.partition, self.tz)
        return kept.link(**selection)

    def move(self, at: object, **changes: object) -> Markup:
        return self.link(at=at, before=None, **changes)
